//! A refusal: what is wrong, what to call next, and the reply that says so.

use jsonrpsee_types::ErrorCode;
use serde_json::{Value, json};

use super::memory::attempts::Attempt;
use super::settings::Settings;
use crate::slop::Target;
use crate::slop::suggestion::Suggestion;
use crate::text;
use crate::wire::compose;
use crate::wire::id::Id;
use crate::wire::protocol::Protocol;

/// The key in a refusal's `_meta` under which programs find the rule and the suggested calls.
pub const REFUSAL_KEY: &str = "slop-mcp-guard/refusal";

/// Why a call is refused. If a call breaks several rules, the refusal names the one that comes
/// first in this enum.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantNames,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    WrongField,
    Denied,
    ToolChanged,
    ScriptUnverifiable,
    ServerUnverified,
    ToolUnverified,
    SchemaUnverified,
    UnknownParameter,
    InvalidParameter,
    NotApproved,
}

impl Rule {
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    /// The name that refusals and records use, such as `wrong-field`.
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_about_discovery(self) -> bool {
        matches!(self, Self::ServerUnverified | Self::ToolUnverified | Self::SchemaUnverified)
    }

    /// Whether breaking this rule means that the agent made a mistake. The other rules, such as
    /// `Denied`, stop even a correct call.
    pub fn is_agents_mistake(self) -> bool {
        self == Self::WrongField || self.is_about_discovery() || self.is_about_parameters()
    }

    fn is_about_parameters(self) -> bool {
        matches!(self, Self::UnknownParameter | Self::InvalidParameter)
    }
}

#[derive(Clone, Debug)]
pub struct Refusal {
    pub rule: Rule,
    /// What is wrong, in whole sentences.
    pub why: String,
    /// The signatures that are printed in the refusal, one for each tool that it describes.
    pub signatures: Vec<String>,
    /// The calls that the agent is advised to make.
    pub next: Vec<Suggestion>,
    /// The closing instruction, such as to retry once the calls in `next` have been made.
    pub then: Box<str>,
    pub to_remember: Vec<Told>,
}

/// Something that a refusal tells the agent. The gate remembers it once the refusal is sent.
#[derive(Clone, Debug)]
pub enum Told {
    Schema(Target),
    /// The refusal corrects a wrong name or wrong keys, or offers the tool that was probably meant.
    /// A later refusal can then give different advice if the agent tries the same again.
    Attempt(Attempt),
    /// The refusal tells the agent to ask the user for help, because the step that was advised for
    /// this server, such as a `reconnect`, did not bring it back.
    AskUserForHelp {
        server: String,
    },
}

impl Refusal {
    pub fn new(rule: Rule, why: impl Into<String>, then: impl Into<Box<str>>) -> Self {
        Self {
            rule,
            why: why.into(),
            signatures: Vec::new(),
            next: Vec::new(),
            then: then.into(),
            to_remember: Vec::new(),
        }
    }

    pub fn with_next(self, next: impl IntoIterator<Item = Suggestion>) -> Self {
        Self { next: next.into_iter().collect(), ..self }
    }

    /// Makes this refusal cover a second mistake too, such as a blind call that also has a wrong
    /// field. `later` is the refusal that the agent would get after it fixed the first mistake.
    ///
    /// The signatures and suggested calls are replaced by those of `later`. If `later` is about a
    /// wrong name, its explanation is appended too.
    pub fn with_advice_of(mut self, later: Self) -> Self {
        if later.is_about_a_wrong_name() {
            self.why += &format!("\n{}", later.why);
        }
        Self {
            signatures: later.signatures,
            next: later.next,
            to_remember: later.to_remember,
            ..self
        }
    }

    pub fn shows_schema(&self) -> bool {
        self.to_remember.iter().any(|told| matches!(told, Told::Schema(_)))
    }

    pub fn is_about_a_wrong_name(&self) -> bool {
        self.to_remember.iter().any(|told| matches!(told, Told::Attempt(Attempt::Misnamed(_))))
    }

    pub fn remembering(mut self, told: Told) -> Self {
        self.to_remember.push(told);
        self
    }

    /// Names the place in a script that caused the refusal.
    pub fn at(self, place: &str) -> Self {
        Self { why: format!("{place}: {}", self.why), ..self }
    }

    /// The refusal as text. Most hosts show the model nothing else, so the text has to be complete.
    fn text(&self, subject: &str) -> String {
        let calls: String = self
            .next
            .iter()
            .map(|call| format!("\n  {}", text::clip(&call.to_string(), 400)))
            .collect();
        let way_out = match &self.next[..] {
            [] => self.then.to_string(),
            _ if self.rule.is_about_parameters() => {
                format!("{} If the schema may have changed, see it again:{calls}", self.then)
            }
            _ => format!("Next, call:{calls}\n{}", self.then),
        };
        let head = format!(
            "slop-mcp-guard: {subject} was not executed [{}].\n{}",
            self.rule.name(),
            self.why
        );
        [&[head], &self.signatures[..], &[way_out]].concat().join("\n\n")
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
        let facts = json!({"rule": self.rule.name(), "next": next});
        if settings.rpc_errors {
            return compose::error(id, ErrorCode::InvalidParams, &text, Some(facts));
        }
        // The result has no `structuredContent`, since Codex would show that in place of the text.
        let content = json!([{"type": "text", "text": text}]);
        compose::result(
            id,
            protocol,
            json!({"isError": true, "content": content, "_meta": {REFUSAL_KEY: facts}}),
        )
    }
}
