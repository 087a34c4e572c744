//! Each host is described by a [`Host`]. Other code reads its fields, and never tests its name.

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

pub use claude::DENY_LIST;
pub use description::*;
pub use variables::VariableSyntax;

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

/// Reads the value of `--host`.
impl FromStr for &'static Host {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let host = ALL.into_iter().find(|host| host.name == name);
        host.ok_or_else(|| format!("expected one of: {}", host_names()))
    }
}

pub fn host_names() -> String {
    ALL.map(|host| host.name).join(", ")
}
