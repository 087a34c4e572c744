//! Tells from its text whether shell code goes around slop-mcp. Nothing is ever run.
//!
//! A wrong denial costs more than a missed one, so whatever cannot be told is allowed.

mod denial;
mod launch;
mod launchers;
mod names;
mod servers;
mod syntax;
#[cfg(test)]
mod tests;
mod trace;
mod word;

pub use denial::Denial;
pub use launch::runs;
pub use names::program as program_name;
pub use servers::{Exemption, Surroundings, is_slop_mcp};
pub use trace::find_denial;
