//! The part of the user's settings that the gate uses.

use std::sync::Arc;

use super::policy::Policy;
use crate::lock::Lock;

#[derive(Debug, Default)]
pub struct Settings {
    /// Whether a call that breaks a rule is recorded and forwarded, instead of being refused.
    pub observe: bool,
    /// Whether a refusal is sent as a JSON-RPC error, instead of an `isError` result.
    pub rpc_errors: bool,
    pub discovery: Discovery,
    /// Whether the guard adds instructions to the reply to `initialize` or `server/discover`. They
    /// tell the agent what it has to discover before it calls a tool.
    pub announce: bool,
    /// Whether discovery replies leave out the tools that are denied or differ from the lock.
    pub hide: bool,
    pub policy: Policy,
    pub lock: Option<Arc<Lock>>,
}

/// What happens to a call whose schema the conversation has not been shown.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    serde::Serialize,
    serde::Deserialize,
    argh::FromArgValue,
    strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Discovery {
    /// The call is refused, and the refusal names the call that shows the schema.
    #[default]
    Strict,
    /// The guard looks the schema up, and puts it into the refusal.
    Assist,
    /// The guard looks the schema up, and a call that fits it runs at once.
    Auto,
}
