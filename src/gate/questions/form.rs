//! The form that the user is shown, and what their answer to it means.

use serde_json::{Value, json};

use crate::gate::event::Approval;
use crate::wire::json::Json;

/// Codex accepts a form without fields unasked, so there is a required one, and it has to be true.
const FIELD: &str = "approve";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    /// The form was accepted, and its field was not true.
    Unticked,
    Dismissed,
    /// The host did not declare elicitation.
    CannotAsk,
    /// The host answered with an error, or ended, or the guard could hold no more calls.
    NotReached,
}

/// The `params` of an `elicitation/create`.
pub fn params(message: &str) -> Value {
    // Without a default Codex preselects true, and a stray Enter would approve.
    let hint = "Set this to yes to approve this one call";
    let field =
        json!({"type": "boolean", "title": "Run it", "description": hint, "default": false});
    let form = json!({"type": "object", "properties": {FIELD: field}, "required": [FIELD]});
    json!({"message": message, "requestedSchema": form})
}

impl Answer {
    /// `result` is `None` for an error.
    pub fn read(result: Option<Json<'_>>) -> Self {
        let Some(result) = result else { return Self::NotReached };
        let is_ticked = || {
            result.get("content").and_then(|content| content.get(FIELD)).is_some_and(Json::is_true)
        };
        match result.get("action").and_then(Json::string).as_deref() {
            Some("accept") if is_ticked() => Self::Yes,
            Some("accept") => Self::Unticked,
            Some("decline") => Self::No,
            _ => Self::Dismissed,
        }
    }

    pub fn approval(self) -> Approval {
        match self {
            Self::Yes => Approval::Approved,
            Self::No | Self::Unticked | Self::Dismissed => Approval::Declined,
            Self::CannotAsk | Self::NotReached => Approval::Unavailable,
        }
    }

    /// What the agent is told, unless the call may run.
    pub fn why_not(self) -> Option<&'static str> {
        Some(match self {
            Self::Yes => return None,
            Self::No => "It was declined, by the user or by a host that is set never to ask.",
            Self::Unticked => "The user answered without approving it.",
            Self::Dismissed => {
                "The question was cancelled: the user dismissed it, or this host runs without one."
            }
            Self::CannotAsk => {
                "This host cannot ask them, because it did not declare MCP elicitation."
            }
            Self::NotReached => "The host could not ask them.",
        })
    }
}
