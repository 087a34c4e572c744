//! The values of records' fields. Other programs read them, so their serialized names never change.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use serde::{Deserialize, Serialize, Serializer};
use strum::IntoStaticStr;

pub use crate::gate::refusal::Rule;
use crate::slop::Target;
use crate::text;
use crate::wire::id::Id;
use crate::wire::json::Json;

/// A longer `Name` is clipped, so that a record fits in one write. That keeps guard processes that
/// share an audit file from interleaving their lines.
const MAX_NAME_CHARACTERS: usize = 256;

/// Any string in a record: a name, a path, a timestamp or a reason. It is clipped when written.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Name<'a>(Cow<'a, str>);

impl<'a, T: Into<Cow<'a, str>>> From<T> for Name<'a> {
    fn from(text: T) -> Self {
        Self(text.into())
    }
}

impl Deref for Name<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Serialize for Name<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&text::clip(self, MAX_NAME_CHARACTERS))
    }
}

pub fn server_and_tool(target: Target) -> (Name<'static>, Name<'static>) {
    (target.server.into(), target.tool.into())
}

/// A request's id, with its JSON type kept. All records of one call carry the same id.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RequestId<'a> {
    Integer(i64),
    Text(Name<'a>),
    Float(f64),
}

impl From<&Id> for RequestId<'static> {
    fn from(id: &Id) -> Self {
        let written = id.text();
        if let Ok(integer) = written.parse() {
            Self::Integer(integer)
        } else if let Ok(float) = written.parse() {
            Self::Float(float)
        } else {
            let text = Json::parse(written).and_then(Json::string).unwrap_or_default();
            Self::Text(text.into_owned().into())
        }
    }
}

impl Hash for RequestId<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::mem::discriminant(self).hash(state);
        match self {
            Self::Integer(integer) => integer.hash(state),
            Self::Text(text) => text.hash(state),
            Self::Float(float) => float.to_bits().hash(state),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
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
    /// The user gave no answer: they could not be asked, or the question was withdrawn.
    Unavailable,
}

/// The meta-tool through which a call was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Via {
    #[default]
    ExecuteTool,
    RunSlop,
    CustomizeTools,
    ManageMcps,
    AuthMcp,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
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

/// What would happen to a call if `--observe` were off.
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
        self.into()
    }
}

impl Outcome {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Via {
    /// The meta-tool of an action: `ManageMcps` for `manage_mcps/register`.
    pub fn of_action(action: &Target) -> Self {
        let named =
            [Self::ManageMcps, Self::AuthMcp].into_iter().find(|via| via.name() == action.server);
        named.unwrap_or(Self::CustomizeTools)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Enforce,
    Observe,
}

/// What a `forgot` record covers: all of a conversation's schemas, one server's, or one tool's. The
/// agent has to discover them again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    Conversation,
    Server,
    Tool,
}

/// What made the guard begin to shut down.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The child exited, or closed one of its streams.
    Child,
    Signal,
    EndOfInput,
    /// The host closed its end of the guard's stdout.
    HostGone,
    /// One of the guard's threads panicked.
    GuardFault,
}

/// What became of a changed settings file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SettingsOutcome {
    Applied,
    /// The file has a mistake or cannot be read, so the last good settings still hold.
    Invalid,
}
