//! The values that the fields of records take.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use serde::{Deserialize, Serialize, Serializer};

pub use crate::gate::event::{Approval, Decision, Enforced, Outcome, Rule, Side, Via};
use crate::text;
use crate::wire::id::Id;
use crate::wire::json::Json;

/// Longer names are cut, which keeps each record small enough for one write.
const MAX_NAME_CHARACTERS: usize = 256;

/// A text in a record. It is borrowed where it can be, and clipped when it is written.
#[derive(Debug, PartialEq, Eq, Hash, Deserialize)]
pub struct Name<'a>(#[serde(borrow)] Cow<'a, str>);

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

/// A request's id, which keeps its JSON type and joins the records of one call.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RequestId<'a> {
    Integer(i64),
    Text(#[serde(borrow)] Name<'a>),
    Float(f64),
}

impl<'a> From<&'a Id> for RequestId<'a> {
    fn from(id: &'a Id) -> Self {
        let written = id.text();
        if let Ok(integer) = written.parse() {
            Self::Integer(integer)
        } else if let Ok(float) = written.parse() {
            Self::Float(float)
        } else {
            Self::Text(Json::parse(written).and_then(Json::string).unwrap_or_default().into())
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    Enforce,
    Observe,
}

/// How much was forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    Conversation,
    Server,
    Tool,
}

/// What began the guard's end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    /// The child exited, or closed one of its streams.
    Child,
    Signal,
    EndOfInput,
    /// The host closed the stream that it reads the guard from.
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
