//! Flags and files, as one typed value with its sources.

mod flags;
mod log_format;

pub use flags::{Flags, separate_values};
pub use log_format::LogFormat;
