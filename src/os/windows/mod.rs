//! The Windows implementation. For what each function does, see its namesake in `unix`. Where
//! Windows has no counterpart, the function does nothing, or returns the value for "cannot tell".

mod program;
mod tree;

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::os::windows::io::AsHandle;
use std::path::Path;
use std::time::Duration;

pub use program::command;
use tokio::signal::windows::{CtrlBreak, CtrlC, CtrlClose, ctrl_break, ctrl_c, ctrl_close};
pub use tree::Tree;

/// Windows cannot poll a non-blocking pipe, so a read or write is retried after this long.
const RETRY_INTERVAL: Duration = Duration::from_millis(1);

/// Listens for the console events that ask the guard to stop.
pub struct Signals(CtrlC, CtrlBreak, CtrlClose);

impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self(ctrl_c()?, ctrl_break()?, ctrl_close()?))
    }

    /// Waits for a console event. The number only tells the three kinds of event apart.
    pub async fn next(&mut self) -> i32 {
        tokio::select! {
            _ = self.0.recv() => 0,
            _ = self.1.recv() => 1,
            _ = self.2.recv() => 2,
        }
    }
}

pub fn duplicate(stream: impl AsHandle) -> io::Result<File> {
    stream.as_handle().try_clone_to_owned().map(File::from)
}

pub fn wait_for_input(_file: &File) {
    std::thread::sleep(RETRY_INTERVAL);
}

pub fn wait_for_room(_file: &File, timeout: Duration) {
    std::thread::sleep(timeout.min(RETRY_INTERVAL));
}

/// Does nothing, since Windows has neither `ulimit -f` nor a signal for exceeding that limit.
pub fn ignore_file_size_signal() -> io::Result<()> {
    Ok(())
}

pub fn wait_for_hangup(_file: &File) -> bool {
    false
}

pub fn unread_bytes(_file: &File) -> u64 {
    0
}

pub fn enlarge_pipe(_pipe: &File, _bytes: usize) {}

pub fn open_log(path: &Path) -> io::Result<File> {
    OpenOptions::new().append(true).create(true).open(path)
}

/// Always returns 1, because stable Rust cannot count a file's links on Windows. So the guard does
/// not notice that a file has hard links, or that an open file was deleted.
pub fn link_count(_: &Metadata) -> u64 {
    1
}

pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    File::open(path)
}

/// Does nothing, because a new file inherits its access rights from its folder.
pub fn copy_owner(_: &Metadata, _: &File) {}

/// Always returns `None`. On Windows, finding the parent needs unsafe code, which this crate
/// forbids.
pub fn parent_id() -> Option<u32> {
    None
}

pub fn parent_and_command_line(_pid: u32) -> Option<(u32, String)> {
    None
}

/// Always false. Callers use this only to detect that a path such as `/dev/stdout` is an open
/// stream, and Windows has no such paths.
pub fn is_same_file(_path: &Path, _file: &File) -> bool {
    false
}
