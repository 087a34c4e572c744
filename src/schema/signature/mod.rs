//! A schema as an agent reads it best: one line for each key.
//!
//! ```text
//!   path: string, required — The file to edit
//!   edits: array of object, required
//!     oldText: string, required
//!     mode: "first" | "every", default "first"
//! ```
//!
//! A server wrote the schema's text, so it is escaped: it cannot start a line of its own that poses
//! as the guard's advice, or send control codes to a terminal.

mod forms;
mod lines;
mod phrases;

use lines::Writer;

use super::budget::Budget;
use super::node::Node;
use super::reader::Reader;
use super::shape::Shape;
use crate::text;

/// Once a signature is this long, no optional key and no further form is added.
const MAX_BYTES: usize = 8_000;
const MAX_DESCRIPTION_LENGTH: usize = 1_000;
/// How many keys [`key_list`] names. If more are required it names those, up to the second limit.
const KEYS_ON_A_LINE: usize = 8;
const MAX_KEYS_ON_A_LINE: usize = 24;

/// The signature with as much detail as there is room for.
pub fn write(nodes: &[Node], text: &str) -> String {
    let mut signature = String::new();
    for detail in lines::DETAILS {
        let mut budget = Budget::default();
        budget.allow_for(text);
        signature = Writer::new(Reader::new(nodes, budget), detail).write();
        if signature.len() < MAX_BYTES {
            break;
        }
    }
    signature
}

pub fn key_list(root: &Shape<'_>) -> String {
    let (mut keys, required) = (root.keys(), root.required_keys());
    keys.sort_by_key(|key| !required.contains(key));
    let marked = |key: &str| phrases::key(key) + if required.contains(key) { "" } else { "?" };
    let limit = required.len().clamp(KEYS_ON_A_LINE, MAX_KEYS_ON_A_LINE);
    text::list(keys.into_iter().map(marked), limit)
}

/// A tool's description on one line, escaped and cut to a bounded length.
pub fn describe(description: &str) -> String {
    phrases::one_line(description, MAX_DESCRIPTION_LENGTH)
}
