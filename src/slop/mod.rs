//! Reads slop-mcp's calls, replies, scripts and KDL files into types, on which the gate decides.

pub mod call;
pub mod config;
pub mod discovery;
pub mod script;
pub mod suggestion;
mod target;

pub use target::{CLI, CUSTOM, Target, is_builtin_server};
