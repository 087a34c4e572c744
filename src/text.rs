//! Small helpers for text. Most keep untrusted text from flooding a message or sending commands to
//! a terminal.

use std::borrow::Cow;

use itertools::Itertools;

/// `bytes` without the byte order mark that Windows tools put before UTF-8.
pub fn strip_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

/// At most `limit` characters of `text`, with an ellipsis where it was cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Whether `c` is a control character, a line or paragraph separator, or a character that overrides
/// the direction of text.
pub fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Whether a person would overlook `c`, or mistake it for a plain space.
pub fn is_invisible(c: char) -> bool {
    c != ' ' && (is_control(c) || c.is_whitespace() || draws_nothing(c))
}

/// Whether `c` is drawn as nothing or as a blank. The list is Unicode's default ignorable code
/// points, its interlinear annotation marks and the blank Braille pattern. It leaves out U+202A to
/// U+202E, which [`is_control`] covers.
fn draws_nothing(c: char) -> bool {
    matches!(u32::from(c),
        0xad | 0x34f | 0x61c | 0x115f..=0x1160 | 0x17b4..=0x17b5 | 0x180b..=0x180f
        | 0x200b..=0x200f | 0x2060..=0x206f | 0x2800 | 0x3164 | 0xfe00..=0xfe0f | 0xfeff | 0xffa0
        | 0xfff0..=0xfffb | 0x1bca0..=0x1bca3 | 0x1d173..=0x1d17a | 0xe0000..=0xe0fff)
}

pub fn escape_controls(text: &str) -> Cow<'_, str> {
    escape(text, is_control)
}

/// Returns `text` with each character for which `needs_escape` is true replaced by its Rust escape,
/// such as `\t` or `\u{200b}`.
pub fn escape(text: &str, needs_escape: fn(char) -> bool) -> Cow<'_, str> {
    replace_each(text, needs_escape, |c| c.escape_default().collect())
}

/// Like [`escape`] for JSON text, whose escapes are UTF-16 units such as `\u200b`.
pub fn escape_in_json(json: &str, needs_escape: fn(char) -> bool) -> Cow<'_, str> {
    let unit = |unit: &u16| format!("\\u{unit:04x}");
    replace_each(json, needs_escape, |c| c.encode_utf16(&mut [0; 2]).iter().map(unit).collect())
}

fn replace_each(
    text: &str,
    is_replaced: fn(char) -> bool,
    replacement: impl Fn(char) -> String,
) -> Cow<'_, str> {
    if !text.contains(is_replaced) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if is_replaced(c) {
            shown += &replacement(c);
        } else {
            shown.push(c);
        }
    }
    shown.into()
}

/// A name as messages show it: cut to 100 characters, with its control characters escaped.
pub fn display_name(text: &str) -> String {
    escape_controls(&clip(text, 100)).into_owned()
}

/// A count with its noun, such as `1 call` or `2 calls`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Joins the first `limit` items and counts the rest, as in `a, b and 3 more`.
pub fn list(items: impl IntoIterator<Item = String>, limit: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(limit).join(", ");
    match items.count() {
        0 => shown,
        rest => format!("{shown} and {rest} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_counts_characters() {
        assert_eq!(clip("技能技能", 4), "技能技能");
        assert_eq!(clip("技能技能", 3), "技能技…");
    }

    #[test]
    fn escapes_and_reordering_are_disarmed() {
        assert_eq!(escape_controls("é\n\x1b[2J\u{9b}\u{202e}"), r"é\n\u{1b}[2J\u{9b}\u{202e}");
    }
}
