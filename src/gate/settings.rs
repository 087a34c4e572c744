//! The part of the user's settings that the gate goes by.

use super::policy::Policy;

#[derive(Debug, Default)]
pub struct Settings {
    /// Calls that would be refused are recorded, and forwarded.
    pub observe: bool,
    pub rpc_errors: bool,
    pub discovery: Discovery,
    pub policy: Policy,
}

/// Who finds out about a tool whose schema a conversation has not been shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Discovery {
    /// The agent does, and the refusal names the call to make.
    #[default]
    Strict,
    /// The guard does, and the refusal holds the schema.
    Assist,
}
