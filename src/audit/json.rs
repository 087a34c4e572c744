//! Writes JSON with every character escaped that a terminal would act on.

use std::borrow::Cow;

use serde::Serialize;

use crate::text::{escape_in_json, is_control};

/// Appends `value` to `out`, on one line.
pub fn write_json(out: &mut Vec<u8>, value: &impl Serialize) -> serde_json::Result<()> {
    let start = out.len();
    serde_json::to_writer(&mut *out, value)?;
    // Nearly every record is plain ASCII, and one check of that is quicker than escaping.
    if out[start..].iter().fold(0, |highest, byte| highest.max(*byte)) > b'~' {
        let json = out.split_off(start);
        out.extend(for_terminal(&String::from_utf8_lossy(&json)).bytes());
    }
    Ok(())
}

/// Escapes the characters that JSON allows but a terminal acts on, such as U+009B and U+202E.
pub fn for_terminal(json: &str) -> Cow<'_, str> {
    // JSON escapes line breaks within strings, so any that remain are formatting and are kept.
    escape_in_json(json, |character| character != '\n' && is_control(character))
}
