//! slop-mcp's calls, replies, scripts and KDL files as typed facts. Decides nothing.

pub mod call;
pub mod config;
pub mod discovery;
pub mod script;
pub mod suggestion;
mod target;

pub use target::{CLI, CUSTOM, Target, is_builtin_server};
