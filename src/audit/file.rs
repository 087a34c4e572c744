//! Appends records to the audit file. Each record is written at once, without a buffer, so a call's
//! record is in the file before the call is forwarded or refused.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::format::Encoder;
use super::record::Record;
use super::stderr::Stderr;
use crate::os;

/// How often the path is reopened, so that a new file is started after a log rotation.
const REOPEN_INTERVAL: Duration = Duration::from_secs(1);
/// How long a write waits for room when the audit file is a full FIFO. After that the record is
/// counted as lost, and the call goes on.
const STALL_TIMEOUT: Duration = Duration::from_secs(1);

pub struct AuditFile {
    file: File,
    path: PathBuf,
    opened_at: Instant,
    /// Whether the file ends in an unfinished line. If so, a newline goes before the next record.
    ends_inside_line: bool,
    /// How many records have been lost since the last one that was written.
    lost: u64,
    stderr: Arc<Stderr>,
    has_warned: bool,
}

impl AuditFile {
    pub fn open(path: &Path, stderr: Arc<Stderr>) -> io::Result<Self> {
        let file = os::open_log(path).map_err(|error| {
            io::Error::other(format!("cannot open the audit file {}: {error}", path.display()))
        })?;
        Ok(Self {
            ends_inside_line: is_regular(&file) && last_byte(path).is_ok_and(|byte| byte != b'\n'),
            file,
            path: path.into(),
            opened_at: Instant::now(),
            lost: 0,
            stderr,
            has_warned: false,
        })
    }

    /// Appends a record's line. A failure does not stop the guard: the record is counted as lost,
    /// and the first failure is reported on stderr.
    pub fn write_record(&mut self, line: &str) {
        if (self.opened_at.elapsed() >= REOPEN_INTERVAL || os::is_deleted(&self.file))
            && let Err(error) = self.reopen()
        {
            // If the path cannot be reopened, the record goes to the file that is already open.
            self.warn_once(&error);
        }
        if let Err(error) = self.append(line.as_bytes()) {
            self.lost += 1;
            self.warn_once(&error);
        }
    }

    fn reopen(&mut self) -> io::Result<()> {
        self.opened_at = Instant::now();
        if is_regular(&self.file) {
            if let Some(folder) = self.path.parent() {
                fs::create_dir_all(folder)?;
            }
        } else if self.lost == 0 || !self.path.exists() {
            // A FIFO or device is not reopened while writes to it succeed. Nor is it reopened if
            // its path is gone, because that would create a regular file there.
            return Ok(());
        }
        self.file = os::open_log(&self.path)?;
        // An empty regular file, such as the new one after a log rotation, has no unfinished line.
        self.ends_inside_line &= !is_regular(&self.file) || self.file.metadata()?.len() > 0;
        Ok(())
    }

    fn append(&mut self, record: &[u8]) -> io::Result<()> {
        if self.lost > 0 {
            // The number of lost records is written first, without waiting for room. While a FIFO
            // stays full, this fails at once, so only the first lost record delays a call.
            let notice = Record::RecordsLost { count: self.lost };
            let mut encoder = Encoder::default();
            self.append_line(
                encoder.encode(&notice, SystemTime::now())?.as_bytes(),
                Duration::ZERO,
            )?;
            self.lost = 0;
        }
        self.append_line(record, STALL_TIMEOUT)
    }

    fn append_line(&mut self, line: &[u8], timeout: Duration) -> io::Result<()> {
        let mut rest = if self.ends_inside_line { &[b"\n", line].concat() } else { line };
        let deadline = Instant::now() + timeout;
        while !rest.is_empty() {
            match self.file.write(rest) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(count) => {
                    self.ends_inside_line = rest[count - 1] != b'\n';
                    rest = &rest[count..];
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    let left = deadline.checked_duration_since(Instant::now());
                    os::wait_for_room(
                        &self.file,
                        left.ok_or_else(|| io::Error::other("nothing reads it"))?,
                    );
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn warn_once(&mut self, error: &io::Error) {
        if !std::mem::replace(&mut self.has_warned, true) {
            let path = self.path.display();
            let message = format!(
                "slop-mcp-guard: cannot write the audit file {path}: {error}. The relay goes on."
            );
            self.stderr.pass_on(message.as_bytes());
        }
    }
}

fn is_regular(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| metadata.is_file())
}

fn last_byte(path: &Path) -> io::Result<u8> {
    let (mut file, mut byte) = (File::open(path)?, [0]);
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut byte).map(|()| byte[0])
}
