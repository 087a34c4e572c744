//! Linux and macOS.

mod files;
mod group;
mod signals;
mod streams;

pub use files::{copy_owner, open_log, open_without_waiting};
pub use group::{Group, command, exit_code};
pub use signals::{Signals, survive_file_size_limit};
pub use streams::{
    duplicate, unread_bytes, wait_for_hangup, wait_for_room, wait_until_ready, widen,
};
