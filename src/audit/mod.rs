//! Where audit records go, and in which form. This layer knows nothing of the child or its pipes.

mod file;
mod format;
mod json;
mod repository;
mod stderr;
mod subscriber;

use std::io;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use tracing_subscriber::layer::SubscriberExt;

use file::AuditFile;
pub use format::RECORD_START;
pub use json::{indented_json, write_json};
pub use repository::repository_of;
pub use stderr::Stderr;
use subscriber::Sink;
pub use subscriber::{write, write_or_defer};

pub use crate::gate::record::{self, Record, fields};
use crate::os;
use crate::settings::{self, LogFormat};

/// Sends this process's records to stderr if there is a `format`, and to `file` if there is one.
pub fn start(format: Option<LogFormat>, file: Option<&Path>) -> io::Result<Arc<Stderr>> {
    // `audit-file = "/dev/stderr"` is treated as a request for JSON records on stderr. The path is
    // not opened, because that fails when stderr is a socket, as it is under Node.js hosts.
    let (format, file) = match file {
        Some(path) if settings::is_stderr(path) => (Some(LogFormat::Json), None),
        _ => (format, file),
    };
    os::ignore_file_size_signal()?;
    let stderr = Stderr::start(file.is_none())?;
    let file = file.map(|path| AuditFile::open(path, stderr.clone())).transpose()?.map(Mutex::new);
    let to_file = file.map(|file| Sink(move |line: &str| file.lock().write_record(line)));
    let queue = stderr.clone();
    let to_stderr = format.map(|format| Sink(move |line: &str| queue.write_record(line, format)));
    let subscriber = tracing_subscriber::registry().with(to_file).with(to_stderr);
    tracing::subscriber::set_global_default(subscriber).map_err(io::Error::other)?;
    Ok(stderr)
}
