//! Refuses what a server would drop silently or is certain to reject, and leaves it the rest.
//!
//! There are two walks over schema and value. [`keys`] asks whether any branch of the schema
//! declares a key; [`values`] asks whether some branch can accept the value.

mod explain;
mod keys;
mod shape;
#[cfg(test)]
mod tests;
mod values;
mod walk;

use std::cell::OnceCell;
use std::collections::HashMap;

use serde_json::Value;

pub use explain::{Findings, ParameterFault};
use shape::Shape;
use walk::{Node, Path, Walk};

use crate::nearest;
use crate::text;
use crate::wire::json::{Json, Kind};

/// What lies deeper in a schema constrains nothing.
const MAX_SCHEMA_DEPTH: usize = 120;

/// A tool's input schema. Most are never called, so it is parsed on first use.
pub struct Schema {
    text: Box<str>,
    parsed: OnceCell<Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Values,
    /// For a script, where the keys are in the text and the values are not.
    KeysOnly,
}

impl Schema {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), parsed: OnceCell::new() }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    fn root(&self) -> &Value {
        self.parsed.get_or_init(|| {
            let lenient = || Json::parse(&self.text).map(|json| to_value(json, 0));
            serde_json::from_str(&self.text).ok().or_else(lenient).unwrap_or(Value::Bool(true))
        })
    }

    fn shape(&self) -> Shape<'_> {
        Shape::of(self.root(), &mut Walk::new(self.root(), 0, Reading::KeysOnly), 0)
    }

    pub fn check(&self, parameters: Json<'_>, reading: Reading) -> Findings {
        let (root, value) = (self.root(), Node::new(parameters));
        let mut walk = Walk::new(root, parameters.text().len() + self.text.len(), reading);
        let shape = Shape::of(root, &mut walk, 0);
        keys::check(&mut walk, &shape, &value, Path::Root, 0);
        values::check(&mut walk, root, &value, Path::Root, 0);
        Findings::new(walk, &shape)
    }

    pub fn declares(&self, key: &str) -> bool {
        self.shape().declares(key)
    }

    /// The first of `written` that is a top-level key however cased, and that key.
    pub fn first_own_key<'w>(
        &self,
        written: impl Iterator<Item = &'w str>,
    ) -> Option<(&'w str, &str)> {
        let mut written = written.peekable();
        written.peek()?;
        let own: HashMap<String, &str> =
            self.shape().keys().into_iter().map(|key| (nearest::skeleton(key), key)).collect();
        written.find_map(|key| Some((key, *own.get(&nearest::skeleton(key))?)))
    }

    /// The arguments as a script names them: `path: …, content: …`.
    pub fn call_form(&self) -> String {
        text::list(
            self.shape().keys().into_iter().map(|key| format!("{}: …", text::display_name(key))),
            8,
        )
    }
}

/// For a schema that `Value` rejects as a whole. Only the part that it rejects is lost.
fn to_value(json: Json<'_>, depth: usize) -> Value {
    let inner = |json: Json<'_>| to_value(json, depth + 1);
    match json.kind() {
        _ if depth == MAX_SCHEMA_DEPTH => Value::Bool(true),
        Kind::Object => json
            .object()
            .unwrap_or_default()
            .0
            .into_iter()
            .map(|(key, value)| (key, inner(value)))
            .collect(),
        Kind::Array => json.array().unwrap_or_default().into_iter().map(inner).collect(),
        Kind::String => json.string().into(),
        _ => serde_json::from_str(json.text()).unwrap_or(Value::from(f64::MAX)),
    }
}
