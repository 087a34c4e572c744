//! One description for each host.

pub mod claude;
pub mod claude_desktop;
pub mod codex;
pub mod cursor;
pub mod gemini;
