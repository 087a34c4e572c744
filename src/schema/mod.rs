//! Checks a call's parameters against a tool's JSON Schema. It finds what a server would drop
//! silently or is certain to reject, and leaves everything else to the server.
//!
//! A schema's text is compiled once into nodes, one for each subschema. A check then makes up to
//! two walks over the parameters: [`values`] looks for wrong values and missing keys, and [`keys`]
//! looks for unknown keys. [`signature`] describes the same nodes as text for an agent to read.

mod budget;
mod compare;
mod compile;
mod conditions;
mod explain;
mod keys;
mod node;
mod positional;
mod problem;
mod reader;
mod result;
mod shape;
mod signature;
#[cfg(test)]
mod tests;
mod values;
mod walk;

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

pub use budget::Budget;
use node::{Node, NodeId};
use problem::Location;
use reader::Reader;
pub use result::{CheckResult, Fit, ParameterFault};
use shape::Shape;
pub use signature::one_line_description;
pub use walk::Mode;
use walk::{Origin, Walk};

use crate::nearest;
use crate::slop::script::Call;
use crate::wire::json::Json;

/// A tool's input schema. Most tools are never called, so a schema is compiled on first use.
pub struct Schema {
    text: Box<str>,
    nodes: OnceLock<Vec<Node>>,
}

impl Schema {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), nodes: OnceLock::new() }
    }

    /// The schema that stands in when a tool publishes none. It declares no key and accepts any.
    pub fn absent() -> &'static Self {
        static ABSENT: LazyLock<Schema> = LazyLock::new(|| Schema::new("{}"));
        &ABSENT
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn check_call(&self, parameters: Json<'_>, mode: Mode, budget: &mut Budget) -> CheckResult {
        self.walk(parameters, mode, Origin::ExecuteTool, budget)
    }

    /// Checks the arguments of a tool call in a script, as far as the script's text shows them. A
    /// value that the script computes when it runs cannot be checked.
    pub fn check_script_call(
        &self,
        call: &Call<'_>,
        mode: Mode,
        budget: &mut Budget,
    ) -> CheckResult {
        if !call.arguments.has_positional() || mode == Mode::KeysOnly {
            return self.walk(parse_arguments(call.arguments.named), mode, Origin::Script, budget);
        }
        let mut reader = Reader::new(self.nodes(), budget.clone());
        reader.budget.grant_steps_for(call.arguments.positional);
        let root = reader.shape(NodeId::ROOT);
        *budget = reader.budget;
        let parameters = positional::parameters(&call.arguments, &root);
        let mut result = self.walk(parse_arguments(&parameters), mode, Origin::Script, budget);
        positional::advise(&mut result, call, &root);
        result
    }

    /// The keys with their types, defaults and descriptions, one per line and indented.
    pub fn signature(&self) -> String {
        signature::write(self.nodes(), &self.text)
    }

    /// Returns the top-level keys, and the number of required keys.
    pub fn keys(&self) -> (Vec<&str>, usize) {
        let root = self.root();
        (root.keys(), root.required_keys().len())
    }

    /// The top-level keys on one line, with a mark on the optional ones: `path, lines?`.
    pub fn key_list(&self) -> String {
        signature::key_list(self.nodes())
    }

    pub fn declares(&self, key: &str) -> bool {
        self.root().declares(key)
    }

    /// Finds the first key in `written` that matches a declared top-level key, ignoring case and
    /// separators. Returns both spellings, such as `("dry_run", "dryRun")`.
    pub fn first_matching_key<'w>(
        &self,
        written: impl Iterator<Item = &'w str>,
    ) -> Option<(&'w str, &str)> {
        let mut written = written.peekable();
        written.peek()?;
        let keys = self.root().keys().into_iter();
        let declared: HashMap<String, &str> =
            keys.map(|key| (nearest::skeleton(key), key)).collect();
        written.find_map(|key| Some((key, *declared.get(&nearest::skeleton(key))?)))
    }

    fn nodes(&self) -> &[Node] {
        self.nodes.get_or_init(|| compile::compile(&self.text))
    }

    fn root(&self) -> Shape<'_> {
        Reader::new(self.nodes(), Budget::default()).shape(NodeId::ROOT)
    }

    fn walk(
        &self,
        value: Json<'_>,
        mode: Mode,
        origin: Origin,
        budget: &mut Budget,
    ) -> CheckResult {
        budget.grant_steps_for(value.text());
        let mut walk = Walk::new(Reader::new(self.nodes(), budget.clone()), mode, origin);
        if mode != Mode::KeysOnly {
            values::check(&mut walk, NodeId::ROOT, value, Location::ROOT);
        }
        if !walk.are_all_keys_checked {
            // The problems with values are set aside, so that unknown keys are reported first.
            let of_values = std::mem::take(&mut walk.problems);
            // The walk over keys gets more steps, in case the walk over values used them all.
            walk.reader.budget.grant_steps_for(value.text());
            let root = walk.reader.shape(NodeId::ROOT);
            keys::check(&mut walk, &root, value, Location::ROOT);
            walk.problems.append(of_values);
        }
        let mut result = CheckResult::default();
        let incomplete = walk.reader.is_incomplete;
        if walk.problems.count > 0 {
            walk.reader.budget.grant_steps_for_explanation();
            result = explain::to_check_result(&walk.problems, &mut walk.reader);
        }
        *budget = walk.reader.budget;
        result.incomplete = incomplete;
        result.undeclared.extend(walk.undeclared.iter().map(|path| explain::exact_path(path)));
        result
    }
}

fn parse_arguments(text: &str) -> Json<'_> {
    Json::parse(text).unwrap_or(Json::EMPTY_OBJECT)
}
