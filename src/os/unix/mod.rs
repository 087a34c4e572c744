//! Linux and macOS.

mod files;
mod processes;
mod signals;
mod streams;
mod tree;

pub use files::{copy_owner, is_same_file, link_count, open_log, open_without_waiting};
pub use processes::{parent_and_command_line, parent_id};
pub use signals::{Signals, ignore_file_size_signal};
pub use streams::{
    duplicate, enlarge_pipe, unread_bytes, wait_for_hangup, wait_for_input, wait_for_room,
};
pub use tree::{Tree, command};
