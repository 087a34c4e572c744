//! Flags and files, as one typed value with its sources.

mod error;
mod file;
mod flags;
mod layer;
mod log_format;
mod merged;
mod paths;

pub use error::Error;
pub use flags::{Flags, separate_values};
pub use log_format::LogFormat;
pub use merged::{Chosen, HookSettings, Merged, load, load_for_hook};
pub use paths::{NULL_DEVICE, expand_home, make_audit_folder};
