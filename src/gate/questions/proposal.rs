//! What the user is asked to approve.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::message::MAX_DEPTH;
use crate::gate::Gate;
use crate::gate::held::PendingCall;
use crate::gate::input::call::Intent;
use crate::gate::input::files::ParsedScript;
use crate::gate::judge::{Assessment, Operation};
use crate::slop::Target;
use crate::wire::json::{Json, Kind, SharedJson};

/// The parts of a call that a question shows, and that an approval covers.
pub struct Proposal<'a> {
    pub operation: &'a Operation,
    /// The tools that match `ask`, except those approved in advance with the `--approve` flag.
    pub tools: Vec<&'a Target>,
    /// For `execute_tool`, the target's parameters. For any other meta-tool, its own arguments.
    pub arguments: Json<'a>,
    /// Code that will run but is not among the arguments, as pairs of a title and the code. Each is
    /// the text of a script file, or the body of a custom tool.
    pub scripts: Vec<(String, &'a str)>,
}

/// A hash of a whole proposal, including the parts that the question cuts or masks. A stateless
/// host delivers the user's answer by sending the call again, and the hash shows whether that is
/// still the call that the user was asked about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Digest(u64);

impl<'a> Proposal<'a> {
    pub fn new(gate: &'a Gate, pending: &'a PendingCall, assessment: &'a Assessment) -> Self {
        let call = &pending.call;
        let arguments = match &call.intent {
            Intent::Execute(execution) => execution.parameters(),
            _ => call.arguments.as_ref().map_or(Json::EMPTY_OBJECT, SharedJson::json),
        };
        let file = match &pending.script_file {
            Some(ParsedScript::Read { file_text, .. }) => file_text.as_deref(),
            _ => None,
        };
        let file = file.map(|text| ("The text of the file".into(), text));
        let asking = assessment.tools.iter().filter(|tool| !tool.needing_approval.is_empty());
        let bodies = asking.filter_map(|tool| {
            let body = gate.catalog.definition(&tool.target)?.body.as_deref()?;
            Some((format!("The body of {}", tool.target), body))
        });
        let (operation, tools) = (&assessment.operation, gate.tools_to_ask_about(assessment));
        Self { operation, tools, arguments, scripts: file.into_iter().chain(bodies).collect() }
    }

    pub fn digest(&self) -> Digest {
        let mut hasher = DefaultHasher::new();
        (self.operation.to_string(), &self.tools, &self.scripts).hash(&mut hasher);
        hash_json(self.arguments, MAX_DEPTH, &mut hasher);
        Digest(hasher.finish())
    }
}

/// Hashes a value, ignoring the order of its keys, because a host may change that order when it
/// sends a call again. Numbers are hashed as text, so long ones are not rounded.
fn hash_json(value: Json<'_>, levels_left: usize, hasher: &mut DefaultHasher) {
    if levels_left == 0 || !matches!(value.kind(), Kind::Object | Kind::Array) {
        return value.string().ok_or(value.text()).hash(hasher);
    }
    let members = BTreeMap::from_iter(value.members());
    (value.kind() as u8, Vec::from_iter(members.keys()), value.items().count()).hash(hasher);
    for child in members.into_values().chain(value.items()) {
        hash_json(child, levels_left - 1, hasher);
    }
}
