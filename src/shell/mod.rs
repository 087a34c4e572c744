//! The pre-shell hook, which keeps an agent from going around slop-mcp. It never runs a command.
//!
//! A wrong denial costs more than a missed one, so whatever cannot be told is allowed.

pub mod hook;
mod launch;
mod launchers;
mod names;
mod servers;
mod syntax;
#[cfg(test)]
mod tests;
mod trace;
mod word;

pub use launch::runs;
pub use names::program as program_name;
pub use servers::{Exemption, Surroundings, is_slop_mcp};
pub use trace::{Denial, find_denial};
