//! Audit records, where they go, and the report on them. Knows nothing of the child or its pipes.

mod file;
mod format;
pub mod record;
mod stderr;

use std::io;
use std::path::Path;
use std::sync::Arc;

use tracing_subscriber::fmt::layer;
use tracing_subscriber::layer::SubscriberExt;

use file::AuditFile;
use format::Lines;
pub use stderr::Stderr;

use crate::settings::LogFormat;

/// The version of the records' format, which the `start` record carries.
pub const FORMAT_VERSION: u64 = 1;

/// Sends this process's records to stderr if there is a `format`, and to `file` if there is one.
pub fn start(format: Option<LogFormat>, file: Option<&Path>) -> io::Result<Arc<Stderr>> {
    let stderr = Stderr::start()?;
    let file = file.map(|path| AuditFile::open(path, stderr.clone())).transpose()?;
    let lines = Lines::new(format.unwrap_or(LogFormat::Json));
    let to_file = file.map(|file| {
        layer().event_format(lines.as_json()).with_writer(Arc::new(file)).log_internal_errors(false)
    });
    let to_stderr = format.map(|_| {
        layer().event_format(lines).with_writer(stderr.clone()).log_internal_errors(false)
    });
    let subscriber = tracing_subscriber::registry().with(to_file).with(to_stderr);
    tracing::subscriber::set_global_default(subscriber).map_err(io::Error::other)?;
    Ok(stderr)
}
