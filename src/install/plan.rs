//! What a pass over a host's files did in memory, and what it could not do.

use super::files::FileId;
use super::output::Finding;

#[derive(Default)]
pub struct Plan {
    pub changes: Vec<Change>,
    pub findings: Vec<Finding>,
}

/// One edit, as `install` reports it and as `doctor` reports the need for it.
pub struct Change {
    pub file: FileId,
    pub server: Option<String>,
    pub done: String,
    /// What is wrong without the edit. `None` if it only tidies up.
    pub fault: Option<String>,
}

impl Change {
    pub fn new(file: FileId, done: impl Into<String>) -> Self {
        Self { file, server: None, done: done.into(), fault: None }
    }

    pub fn mending(self, fault: impl Into<String>) -> Self {
        Self { fault: Some(fault.into()), ..self }
    }

    pub fn of_server(self, name: &str) -> Self {
        Self { server: Some(name.into()), ..self }
    }
}
