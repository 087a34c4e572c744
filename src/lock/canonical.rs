//! The canonical text of a JSON value, which is used both to write the lock and to compare tools.
//!
//! Values that differ only in layout or in the order of keys get the same text, so a server that
//! only reorders its keys changes no line of the file.

use std::collections::BTreeMap;

use crate::text::{escape_in_json, is_invisible};
use crate::wire::json::{Json, Kind, quote};

/// The JSON Schema keywords whose arrays are sets, in which order does not matter. An array under
/// such a key is sorted wherever it is, even inside the value of a `default` or `const`.
const SETS: [&str; 3] = ["required", "enum", "type"];
/// A value that is nested deeper than this is copied unsorted, which bounds the recursion.
const MAX_DEPTH: usize = 64;

/// Formats `value` with sorted keys and one item on each line, indented for nesting level `depth`.
/// `key` is the value's key in its parent object. An array is sorted if that key is in `SETS`.
pub fn text(key: &str, value: Json<'_>, depth: usize) -> String {
    match value.kind() {
        Kind::String => string(&value.string().unwrap_or_default()),
        Kind::Object if depth < MAX_DEPTH => {
            let sorted = BTreeMap::from_iter(value.members());
            let members = sorted
                .into_iter()
                .map(|(key, value)| format!("{}: {}", string(&key), text(&key, value, depth + 1)));
            format!("{{{}}}", indented(members.collect(), depth))
        }
        Kind::Array if depth < MAX_DEPTH => {
            let mut items = Vec::from_iter(value.items().map(|item| text("", item, depth + 1)));
            if SETS.contains(&key) {
                items.sort();
            }
            format!("[{}]", indented(items, depth))
        }
        // Numbers, and values beyond `MAX_DEPTH`, are copied as written, except that invisible
        // characters are escaped. Parsing a number as a float could change its last digits.
        _ => escape_in_json(value.text(), |c| is_invisible(c) && !c.is_ascii_whitespace()).into(),
    }
}

fn indented(parts: Vec<String>, depth: usize) -> String {
    if parts.is_empty() {
        return String::new();
    }
    let line_break = format!("\n{}", "  ".repeat(depth));
    format!("{line_break}  {}{line_break}", parts.join(&format!(",{line_break}  ")))
}

/// Quotes `text`, and escapes invisible characters so that a reviewer sees all that a model would.
fn string(text: &str) -> String {
    escape_in_json(&quote(text), is_invisible).into_owned()
}
