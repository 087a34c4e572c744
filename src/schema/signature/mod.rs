//! Writes a schema as a signature, which has one line for each key so that an agent can read it:
//!
//! ```text
//!   path: string, required — The file to edit
//!   edits: array of object, required
//!     oldText: string, required
//!     mode: "first" | "every", default "first"
//! ```
//!
//! Text from the schema is escaped, because a server wrote it. Otherwise it could start a new line
//! that poses as the guard's advice, or send control codes to a terminal.

mod forms;
mod lines;
mod phrases;

use lines::Writer;
pub use phrases::TypeWriter;

use super::budget::Budget;
use super::node::{Node, NodeId};
use super::reader::Reader;
use super::shape::Shape;
use crate::text;

/// The size that a signature should stay under. Past this size, optional keys and further
/// alternatives of an `anyOf` or `oneOf` are left out.
const MAX_BYTES: usize = 8_000;
const MAX_DESCRIPTION_LENGTH: usize = 1_000;
/// How many keys of one object [`key_list`] names.
const KEYS_ON_A_LINE: usize = 24;

/// The most detailed signature that fits in `MAX_BYTES`, or the least detailed one if none fits.
/// Only the length of `schema_json` is used: a longer schema gets a larger [`Budget`].
pub fn write(nodes: &[Node], schema_json: &str) -> String {
    let mut signature = String::new();
    for detail in lines::DETAILS {
        let mut budget = Budget::default();
        budget.grant_steps_for(schema_json);
        signature = Writer::new(Reader::new(nodes, budget), detail).write();
        if signature.len() < MAX_BYTES {
            break;
        }
    }
    signature
}

/// The top-level keys on one line, with `?` after an optional one. If a required key holds objects,
/// their required keys are named too, since a call cannot be written without them:
/// `path, edits: [{oldText, newText}], dryRun?`.
pub fn key_list(nodes: &[Node]) -> String {
    let mut reader = Reader::new(nodes, Budget::default());
    let root = reader.shape(NodeId::ROOT);
    let (mut keys, required) = (root.keys(), root.required_keys());
    keys.sort_by_key(|key| !required.contains(key));
    let phrase = |key: &str| {
        if !required.contains(key) {
            return phrases::key(key) + "?";
        }
        let (name, value) = (phrases::key(key), reader.member(&root, key));
        match (required_list(&value), required_list(&reader.item(&value, 0))) {
            (Some(inner), _) => format!("{name}: {{{inner}}}"),
            (None, Some(inner)) => format!("{name}: [{{{inner}}}]"),
            (None, None) => name,
        }
    };
    text::list(keys.into_iter().map(phrase), KEYS_ON_A_LINE)
}

fn required_list(object: &Shape<'_>) -> Option<String> {
    let required = object.required_keys();
    let keys = object.keys().into_iter().filter(|key| required.contains(key));
    Some(text::list(keys.map(phrases::key), KEYS_ON_A_LINE)).filter(|list| !list.is_empty())
}

/// A tool's description on one line, escaped and cut to a bounded length.
pub fn one_line_description(description: &str) -> String {
    phrases::one_line(description, MAX_DESCRIPTION_LENGTH)
}
