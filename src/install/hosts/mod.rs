//! One description for each host. No other code knows a host by name.

mod claude;
mod claude_desktop;
mod codex;
mod copilot;
mod cursor;
mod description;
mod gemini;
mod opencode;
mod qwen;
mod variables;
mod vscode;

use std::str::FromStr;

pub use description::*;
pub use variables::Variables;

use crate::hook::Dialect;

pub const ALL: [&Host; 9] = [
    &claude::HOST,
    &codex::HOST,
    &gemini::HOST,
    &qwen::HOST,
    &copilot::HOST,
    &opencode::HOST,
    &vscode::HOST,
    &cursor::HOST,
    &claude_desktop::HOST,
];

/// The value of `--host`.
#[derive(Clone, Copy)]
pub struct HostName(pub &'static Host);

impl HostName {
    /// How the hook answers this host.
    pub fn dialect(self) -> Dialect {
        self.0.hooks.as_ref().map_or_else(Dialect::default, |hooks| hooks.dialect)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected one of: {}", host_names())]
pub struct UnknownHost;

impl FromStr for HostName {
    type Err = UnknownHost;

    fn from_str(name: &str) -> Result<Self, UnknownHost> {
        ALL.into_iter().find(|host| host.name == name).map(Self).ok_or(UnknownHost)
    }
}

/// Every value of `--host`, between commas.
pub fn host_names() -> String {
    ALL.map(|host| host.name).join(", ")
}
