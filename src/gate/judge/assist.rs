//! Chooses the refusal for each `Situation`. Under `assist` and `auto`, the refusal of a blind call
//! shows the tool's signature, so that the agent can retry at once.

use super::situation::Situation;
use super::{Judge, ToolFinding};
use crate::gate::held::LookupOutcome;
use crate::gate::memory::definition::Definition;
use crate::gate::refusal::{Refusal, Told};
use crate::gate::settings::Discovery;
use crate::schema::{CheckResult, one_line_description};
use crate::slop::{CLI, Target, is_builtin_server};
use crate::text::display_name;
use crate::wire::json::Json;

/// Once a refusal's signatures total this length, no more are added, since hosts cut long texts.
const MAX_TOTAL_SIGNATURE_BYTES: usize = 16_000;
/// If the user's rewording of a tool is out of date, its signature also lists what the server now
/// says of each key. This limits the length of that list.
const MAX_KEY_DESCRIPTIONS: usize = 24;

pub const RETRY_NOW: &str = "Retry now, with the names and keys above. No other call is needed.";
const SEND_AGAIN: &str =
    "If the call does what you meant, send it again unchanged. No other call is needed.";

impl Judge<'_> {
    /// Refuses a tool for the reason in `situation`, and stores that reason for the audit. If the
    /// name is wrong, the keys in `parameters` help to rank the tools that the agent may have
    /// meant.
    pub(super) fn refuse(
        &mut self,
        tool: &mut ToolFinding,
        situation: Situation<'_>,
        parameters: Json<'_>,
    ) -> Refusal {
        tool.reason = situation.reason();
        let target = &tool.target;
        match situation {
            Situation::Available if self.discovery == Discovery::Strict => {
                self.with_builtin_signature(self.blind_call_refusal(target), target)
            }
            Situation::Available => self.with_signature(self.blind_call_refusal(target), target),
            Situation::NoSuchServer => self.no_such_server(target, parameters),
            Situation::NoSuchTool => self.no_such_tool(target, parameters),
            Situation::MaybeMissing => self.maybe_missing(target),
            Situation::Outage(server) => self.outage(target, server),
        }
    }

    /// Refuses a blind call. If the refusal can show the tool's signature, it also says whether the
    /// call fits the schema.
    pub(super) fn refuse_blind_call(&mut self, target: &Target, result: &CheckResult) -> Refusal {
        let mut refusal = self.with_signature(self.blind_call_refusal(target), target);
        if !refusal.signatures.is_empty() {
            refusal.why += &format!(" {}", result.explain_faults());
            if result.faults.is_empty() {
                refusal.then = SEND_AGAIN.into();
            }
        }
        refusal
    }

    /// Adds the tool's signature if it is on a built-in server, `cli` or `_custom`. Discovery does
    /// not show such a tool's keys, so the agent can learn them only from a refusal.
    pub(super) fn with_builtin_signature(
        &mut self,
        mut refusal: Refusal,
        target: &Target,
    ) -> Refusal {
        if is_builtin_server(&target.server) {
            refusal.signatures.extend(self.signature(target));
        }
        refusal
    }

    /// Adds the tool's signature to `refusal`, and drops the suggested calls, which the agent then
    /// no longer needs. If the guard has no signature, the refusal is returned unchanged.
    pub(super) fn with_signature(&mut self, refusal: Refusal, target: &Target) -> Refusal {
        let is_current = self.catalog.current_definition(target).is_some();
        if is_current || self.look_up_tool(target) == LookupOutcome::Answered {
            // The signature should show the user's rewording, which only `get_metadata` gives.
            self.request_refresh(&target.server);
        }
        let Some(signature) = self.signature(target) else { return refusal };
        let refusal = Refusal {
            signatures: vec![signature],
            next: Vec::new(),
            then: RETRY_NOW.into(),
            ..refusal
        };
        refusal.remembering(Told::Schema(target.clone()))
    }

    fn signature(&mut self, target: &Target) -> Option<String> {
        if !self.signatures.contains_key(target) {
            let length: usize = self.signatures.values().map(String::len).sum();
            let definition =
                self.catalog.definition(target).filter(|_| length < MAX_TOTAL_SIGNATURE_BYTES)?;
            self.signatures.insert(target.clone(), signature(target, definition));
        }
        self.signatures.get(target).cloned()
    }
}

fn signature(target: &Target, definition: &Definition) -> String {
    let description = definition.description.as_deref().filter(|text| !text.is_empty());
    let keys = match &definition.schema {
        Some(schema) => schema.signature(),
        None if target.server == CLI => "  (the guard found no file that defines its keys)".into(),
        None => "  (no schema is published)".into(),
    };
    let mut lines = vec![
        description.map_or(format!("{target}:"), |text| {
            format!("{target}: {}", one_line_description(text))
        }),
        keys,
    ];
    if let Some(server_wording) = definition.server_wording.as_deref().and_then(Json::parse) {
        let text = |json: Json<'_>| one_line_description(&json.string().unwrap_or_default());
        let description = server_wording.get("description").map(text).unwrap_or_default();
        lines.push(format!(
            "That wording is an override which is out of date. The server now says: {description}"
        ));
        let keys = server_wording
            .get("params")
            .into_iter()
            .flat_map(Json::members)
            .take(MAX_KEY_DESCRIPTIONS);
        lines.extend(
            keys.map(|(key, description)| {
                format!("  {}: {}", display_name(&key), text(description))
            }),
        );
    }
    lines.join("\n")
}
