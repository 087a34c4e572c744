//! Writes JSON that is safe to show in a terminal, by escaping control characters.

use std::borrow::Cow;

use serde::Serialize;

use crate::text::{escape_in_json, is_control};

/// Appends `value` to `out`, on one line.
pub fn write_json(out: &mut Vec<u8>, value: &impl Serialize) -> serde_json::Result<()> {
    let start = out.len();
    serde_json::to_writer(&mut *out, value)?;
    // Plain ASCII needs no further escaping, and nearly every record is plain ASCII.
    if out[start..].iter().fold(0, |highest, byte| highest.max(*byte)) > b'~' {
        let json = out.split_off(start);
        out.extend(for_terminal(&String::from_utf8_lossy(&json)).bytes());
    }
    Ok(())
}

/// Formats `value` on indented lines, with a final newline, as `--json` prints it.
pub fn indented_json(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(format!("{}\n", for_terminal(&serde_json::to_string_pretty(value)?)))
}

/// Escapes the characters that JSON allows but a terminal acts on, such as U+009B and U+202E.
fn for_terminal(json: &str) -> Cow<'_, str> {
    // A raw newline is kept. It can only be layout, since JSON escapes newlines within strings.
    escape_in_json(json, |character| character != '\n' && is_control(character))
}
