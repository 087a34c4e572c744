//! Where audit records go, and in which form. This layer knows nothing of the child or its pipes.

mod file;
mod format;
mod json;
mod repository;
mod stderr;
mod subscriber;

use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex};

use tracing_subscriber::layer::SubscriberExt;

use file::AuditFile;
pub use json::write_json;
pub use stderr::Stderr;
pub use subscriber::{write, write_soon};

pub use crate::gate::record::{self, Record, fields};
use crate::os;
use crate::settings::{self, LogFormat};

/// Sends this process's records to stderr if there is a `format`, and to `file` if there is one.
pub fn start(format: Option<LogFormat>, file: Option<&Path>) -> io::Result<Arc<Stderr>> {
    // Under Node.js hosts stderr is a socket, which cannot be opened by its name.
    let (format, file) = match file {
        Some(path) if settings::is_stderr(path) => (Some(LogFormat::Json), None),
        _ => (format, file),
    };
    os::survive_file_size_limit()?;
    let stderr = Stderr::start(file.is_none())?;
    let file = file.map(|path| AuditFile::open(path, stderr.clone())).transpose()?;
    let subscriber = tracing_subscriber::registry()
        .with(file.map(|file| subscriber::layer(LogFormat::Json, Mutex::new(file))))
        .with(format.map(|format| subscriber::layer(format, stderr.clone())));
    tracing::subscriber::set_global_default(subscriber).map_err(io::Error::other)?;
    Ok(stderr)
}
