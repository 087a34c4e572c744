//! One description for each host. No other code knows a host by name.

mod claude;
mod claude_desktop;
mod codex;
mod copilot;
mod cursor;
mod gemini;
mod opencode;
mod qwen;
mod vscode;

use std::str::FromStr;

use super::host::Host;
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
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct HostName {
    name: &'static str,
    dialect: Dialect,
}

impl HostName {
    pub fn name(self) -> &'static str {
        self.name
    }

    /// How the hook answers this host.
    pub fn dialect(self) -> Dialect {
        self.dialect
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected one of: {}", host_names())]
pub struct UnknownHost;

impl FromStr for HostName {
    type Err = UnknownHost;

    fn from_str(name: &str) -> Result<Self, UnknownHost> {
        let host = ALL.into_iter().find(|host| host.name == name).ok_or(UnknownHost)?;
        let dialect = host.hooks.as_ref().map_or_else(Dialect::default, |hooks| hooks.dialect);
        Ok(Self { name: host.name, dialect })
    }
}

/// Every value of `--host`, between commas.
pub fn host_names() -> String {
    ALL.map(|host| host.name).join(", ")
}
