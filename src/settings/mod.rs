//! Flags and files, as one typed value with its sources.

mod log_format;

pub use log_format::LogFormat;
