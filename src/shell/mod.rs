//! Tells from its text whether shell code goes around slop-mcp. Nothing is ever run.
//!
//! A wrong denial costs more than a missed one, so whatever cannot be told is allowed.

mod denial;
mod launch;
mod rules;
#[cfg(test)]
mod tests;
mod trace;

pub use denial::Denial;
pub use launch::runs;
pub use rules::names::program as program_name;
pub use rules::{Exemption, Surroundings, is_slop_mcp};
pub use trace::find_denial;
