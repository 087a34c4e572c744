//! The part of the user's settings that the gate uses.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use super::policy::Policy;
use crate::lock::Lock;

#[derive(Debug, Default)]
pub struct Settings {
    /// Calls that would be refused are recorded, and forwarded.
    pub observe: bool,
    /// A refusal is a JSON-RPC error, not an `isError` result.
    pub rpc_errors: bool,
    pub discovery: Discovery,
    /// The `initialize` result tells the agent which steps are asked of it.
    pub announce: bool,
    /// Discovery replies leave out the tools that are denied, or differ from the lock.
    pub hide: bool,
    pub policy: Policy,
    pub lock: Option<Arc<Lock>>,
}

/// What happens to a call whose schema the conversation has not been shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Discovery {
    /// The call is refused, and the refusal names the call that shows the schema.
    #[default]
    Strict,
    /// The guard looks the schema up, and puts it into the refusal.
    Assist,
    /// The guard looks the schema up, and a call that fits it runs at once.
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
