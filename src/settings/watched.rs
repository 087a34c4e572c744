//! A file that a running guard reads again, to see whether it has changed.

use std::path::PathBuf;

use crate::os::{self, ReadError};

/// Contents are compared, since a quick edit can leave both the length and the time as they were.
#[derive(Debug)]
pub struct WatchedFile {
    pub path: PathBuf,
    max_mib: u64,
    /// The content, or the reason why there was none, when the file was last read.
    seen: Option<Result<Vec<u8>, String>>,
}

impl WatchedFile {
    pub fn new(path: PathBuf, max_mib: u64) -> Self {
        Self { path, max_mib, seen: None }
    }

    /// Reads the file, and remembers what it held.
    pub fn read(&mut self) -> Result<Vec<u8>, ReadError> {
        let content = os::read_file(&self.path, self.max_mib);
        self.seen = Some(content.as_ref().cloned().map_err(ReadError::to_string));
        content
    }

    /// Gives `None` if the file holds what it held at the last read, or fails in the same way.
    pub fn read_if_changed(&mut self) -> Option<Result<Vec<u8>, ReadError>> {
        let before = self.seen.take();
        let content = self.read();
        (self.seen != before).then_some(content)
    }
}
