//! `--audit-file`: each record is appended in one write, before its call goes any further.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::Stderr;
use crate::os;

pub struct AuditFile {
    file: File,
    path: PathBuf,
    stderr: Arc<Stderr>,
    /// The file ends inside a line, which would swallow the next record.
    torn: AtomicBool,
    failed: AtomicBool,
}

impl AuditFile {
    pub fn open(path: &Path, stderr: Arc<Stderr>) -> io::Result<Self> {
        let named = |error: io::Error| {
            io::Error::other(format!("cannot open the audit file {}: {error}", path.display()))
        };
        let file = os::open_private(path).map_err(named)?;
        let torn = file.metadata().is_ok_and(|it| it.is_file())
            && last_byte(path).is_ok_and(|byte| byte != b'\n');
        Ok(Self { file, path: path.into(), stderr, torn: torn.into(), failed: false.into() })
    }

    fn append(&self, record: &[u8]) -> io::Result<()> {
        let line = if self.torn.load(Relaxed) { &[b"\n", record].concat() } else { record };
        // Not `write_all`: a second write could land after another guard's record.
        let whole = (&self.file).write(line)? == line.len();
        self.torn.store(!whole, Relaxed);
        if whole { Ok(()) } else { Err(io::ErrorKind::StorageFull.into()) }
    }
}

fn last_byte(path: &Path) -> io::Result<u8> {
    let (mut file, mut byte) = (File::open(path)?, [0]);
    file.seek(SeekFrom::End(-1))?;
    file.read_exact(&mut byte).map(|()| byte[0])
}

impl Write for &AuditFile {
    fn write(&mut self, record: &[u8]) -> io::Result<usize> {
        if let Err(error) = self.append(record)
            && !self.failed.swap(true, Relaxed)
        {
            let path = self.path.display();
            let message = format!(
                "slop-mcp-guard: cannot write the audit file {path}: {error}. The relay goes on."
            );
            self.stderr.pass_on(message.as_bytes());
        }
        Ok(record.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
