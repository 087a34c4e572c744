//! Reads the settings from flags and files, merges them, and remembers where each value came from.
//!
//! A source is one settings file, or the flags. A layer holds the settings from one source.
//! `keys.rs` declares every setting, and `sources` decides which files apply.

mod declare;
mod error;
mod file;
mod flags;
mod keys;
mod lock_file;
mod paths;
mod sources;
mod values;

pub use error::Error;
pub use flags::split_flags_at_equals;
pub use keys::{Flags, Merged};
pub use lock_file::{LockFile, WatchedLock};
pub use paths::{NULL_DEVICE, expand_home, is_stderr, make_audit_folder, repository_roots};
pub use sources::{Change, Sources, load};
pub use values::{LogFormat, Row, ServerPattern, flag_words};
