//! What the gate reports of its work. Events hold names, and never a value, a script or a frame.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::ids::ConversationId;
pub use super::refusal::Rule;
use crate::schema::ParameterFault;
use crate::slop::Target;
use crate::wire::id::Id;
use crate::wire::message::FrameError;

/// The `reason` of a call whose server had failed, which is no mistake of the agent's.
pub const SERVER_DOWN: &str = "server down";

#[derive(Debug)]
pub enum Event {
    Hello {
        host: Party,
        child: Party,
    },
    Call(CallEvent),
    Fault {
        id: Option<Id>,
        target: Target,
        fault: ParameterFault,
    },
    /// What `--discovery auto` would have decided of a tool that `--observe` let run.
    Review {
        id: Id,
        target: Target,
        decision: Decision,
        rule: Option<Rule>,
        reason: Option<&'static str>,
        enforced: Option<Enforced>,
    },
    Approval {
        id: Option<Id>,
        target: Target,
        approval: Approval,
        reason: Option<&'static str>,
    },
    /// The end of a forwarded call. A script has no one target.
    Result {
        id: Id,
        via: Via,
        target: Option<Target>,
        outcome: Outcome,
        duration: Duration,
    },
    Learned {
        conversation: ConversationId,
        servers: usize,
        tools: usize,
        schemas: usize,
    },
    /// Without a server, a conversation ended.
    Forgot {
        server: Option<String>,
        tool: Option<String>,
    },
    /// A change is made through a meta-tool.
    Manage {
        action: String,
        server: Option<String>,
        tool: Option<String>,
    },
    SchemaChanged(Target),
    Dropped {
        from: Side,
        error: FrameError,
        bytes: usize,
    },
}

/// A decision on one tool, or on a request whose fault is no one tool's.
#[derive(Clone, Debug)]
pub struct CallEvent {
    pub id: Option<Id>,
    pub conversation: ConversationId,
    pub session: Option<String>,
    pub via: Via,
    pub decision: Decision,
    pub target: Option<Target>,
    /// A sound tool in a script that is refused for another tool has none.
    pub rule: Option<Rule>,
    pub reason: Option<&'static str>,
    pub enforced: Option<Enforced>,
    /// The user's glob that decided it.
    pub glob: Option<String>,
    /// Some of the parameters were left to the server.
    pub unchecked: bool,
}

/// The host or the child, as it names itself.
#[derive(Debug)]
pub struct Party {
    pub name: Option<String>,
    pub version: Option<String>,
}

// The audit writes the following values under these names, so they only ever gain members.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    Allowed,
    Refused,
    /// The call ran only because of `--observe`.
    Observed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Approval {
    Approved,
    Declined,
    /// The host cannot ask its user.
    Unavailable,
}

/// The meta-tool through which a call was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Via {
    #[default]
    ExecuteTool,
    RunSlop,
    CustomizeTools,
    ManageMcps,
    AuthMcp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Ok,
    Error,
    Cancelled,
    Unanswered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Side {
    Host,
    Child,
}

/// What the user's settings would do with a call, were it not for `--observe`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Enforced {
    Allowed,
    Ask,
    Refused(Rule),
}

impl Enforced {
    pub fn name(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Ask => "ask",
            Self::Refused(rule) => rule.name(),
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        let passing = [Self::Allowed, Self::Ask].into_iter().find(|known| known.name() == name);
        passing.or_else(|| Rule::named(name).map(Self::Refused))
    }
}

impl Decision {
    pub fn name(self) -> &'static str {
        match self {
            Self::Allowed => "allowed",
            Self::Refused => "refused",
            Self::Observed => "observed",
        }
    }
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Error => "error",
            Self::Cancelled => "cancelled",
            Self::Unanswered => "unanswered",
        }
    }
}

impl Via {
    pub fn of_action(action: &Target) -> Self {
        let named =
            [Self::ManageMcps, Self::AuthMcp].into_iter().find(|via| via.name() == action.server);
        named.unwrap_or(Self::CustomizeTools)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::ExecuteTool => "execute_tool",
            Self::RunSlop => "run_slop",
            Self::CustomizeTools => "customize_tools",
            Self::ManageMcps => "manage_mcps",
            Self::AuthMcp => "auth_mcp",
        }
    }
}
