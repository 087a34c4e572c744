//! The part of the user's settings that the gate goes by.

use std::fmt;
use std::str::FromStr;

use super::policy::Policy;

#[derive(Debug, Default)]
pub struct Settings {
    /// Calls that would be refused are recorded, and forwarded.
    pub observe: bool,
    /// A refusal is a JSON-RPC error, not an `isError` result.
    pub rpc_errors: bool,
    pub discovery: Discovery,
    /// The `initialize` result tells the agent which steps are asked of it.
    pub announce: bool,
    pub policy: Policy,
}

/// Who finds out about a tool whose schema a conversation has not been shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Discovery {
    /// The agent does, and the refusal names the call to make.
    #[default]
    Strict,
    /// The guard does, and the refusal holds the schema.
    Assist,
    /// The guard does, and a call that fits the schema runs at once.
    Auto,
}

#[derive(Debug, thiserror::Error)]
#[error("expected strict, assist or auto")]
pub struct UnknownDiscovery;

impl Discovery {
    /// The mode as users write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Strict => "strict",
            Self::Assist => "assist",
            Self::Auto => "auto",
        }
    }
}

impl FromStr for Discovery {
    type Err = UnknownDiscovery;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let modes = [Self::Strict, Self::Assist, Self::Auto];
        modes.into_iter().find(|mode| mode.name() == text).ok_or(UnknownDiscovery)
    }
}

impl fmt::Display for Discovery {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name())
    }
}
