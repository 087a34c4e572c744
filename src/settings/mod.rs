//! Flags and files, as one typed value with its sources.

mod declare;
mod error;
mod file;
mod flags;
mod keys;
mod log_format;
mod merged;
mod paths;
mod values;

pub use error::Error;
pub use flags::separate_values;
pub use keys::{Flags, Merged};
pub use log_format::LogFormat;
pub use merged::{HookSettings, load, load_for_hook};
pub use paths::{NULL_DEVICE, expand_home, make_audit_folder};
pub use values::Row;
