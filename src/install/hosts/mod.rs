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

use super::host::Host;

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
