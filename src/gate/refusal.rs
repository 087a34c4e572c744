//! A refusal: what is wrong, what to call next, and the reply that says so.

use std::fmt::Write;

use jsonrpsee_types::ErrorCode;
use serde_json::{Value, json};

use super::settings::Settings;
use crate::slop::suggestion::Suggestion;
use crate::text;
use crate::wire::compose;
use crate::wire::id::Id;
use crate::wire::protocol::Protocol;

/// The key in a result's `_meta` under which programs find the rule and the next calls.
pub const REFUSAL_KEY: &str = "slop-mcp-guard/refusal";

/// Where several apply, the first names the refusal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rule {
    WrongField,
    Denied,
    ScriptUnverifiable,
    ServerUnverified,
    ToolUnverified,
    SchemaUnverified,
    UnknownParameter,
    InvalidParameter,
}

impl Rule {
    pub fn name(self) -> &'static str {
        match self {
            Self::WrongField => "wrong-field",
            Self::Denied => "denied",
            Self::ScriptUnverifiable => "script-unverifiable",
            Self::ServerUnverified => "server-unverified",
            Self::ToolUnverified => "tool-unverified",
            Self::SchemaUnverified => "schema-unverified",
            Self::UnknownParameter => "unknown-parameter",
            Self::InvalidParameter => "invalid-parameter",
        }
    }

    pub fn is_about_discovery(self) -> bool {
        matches!(self, Self::ServerUnverified | Self::ToolUnverified | Self::SchemaUnverified)
    }

    fn is_about_parameters(self) -> bool {
        matches!(self, Self::UnknownParameter | Self::InvalidParameter)
    }
}

#[derive(Clone, Debug)]
pub struct Refusal {
    pub rule: Rule,
    pub why: String,
    pub next: Vec<Suggestion>,
    /// What to do after `next`, or without it.
    pub then: String,
}

impl Refusal {
    pub fn new(rule: Rule, why: impl Into<String>, then: impl Into<String>) -> Self {
        Self { rule, why: why.into(), next: Vec::new(), then: then.into() }
    }

    /// Most hosts show the model this text alone, so it has to stand by itself.
    fn text(&self, subject: &str) -> String {
        let mut text = format!(
            "slop-mcp-guard: {subject} was not executed [{}].\n{}\n\n",
            self.rule.name(),
            self.why
        );
        let steps: String = self
            .next
            .iter()
            .map(|step| format!("\n  {}", text::clip(&step.to_string(), 400)))
            .collect();
        let _ = match &self.next[..] {
            [] => write!(text, "{}", self.then),
            _ if self.rule.is_about_parameters() => {
                write!(text, "{} If the schema may have changed, see it again:{steps}", self.then)
            }
            _ => write!(text, "Next, call:{steps}\n{}", self.then),
        };
        text
    }

    pub fn reply(
        &self,
        subject: &str,
        id: &Id,
        protocol: &Protocol,
        settings: &Settings,
    ) -> String {
        let text = self.text(subject);
        let next: Vec<Value> = self.next.iter().map(Suggestion::call).collect();
        let record = json!({"rule": self.rule.name(), "next": next});
        if settings.rpc_errors {
            return compose::error(id, ErrorCode::InvalidParams, &text, Some(record));
        }
        // No `structuredContent`: Codex would show that in place of the text.
        let content = json!([{"type": "text", "text": text}]);
        compose::result(
            id,
            protocol,
            json!({"isError": true, "content": content, "_meta": {REFUSAL_KEY: record}}),
        )
    }
}
