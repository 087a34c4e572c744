//! Files, paths, streams and processes. What differs between systems is in `unix` and `windows`,
//! which export the same items. The comments in `windows` cover only what differs from `unix`.

pub mod paths;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
mod read;

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub use platform::*;
pub use read::{ReadError, read_file};
use signal_hook::consts as signals;

/// Returns what `current_dir` would return for a process running in `folder`: an absolute path,
/// with symbolic links resolved on Unix only. `canonicalize` is wrong for Windows, since it
/// resolves links and adds a `\\?\` prefix.
pub fn as_working_directory(folder: &Path) -> io::Result<PathBuf> {
    if cfg!(windows) { path::absolute(folder) } else { folder.canonicalize() }
}

/// A file's length and modification time. Comparing stamps detects a change without a read.
pub type Stamp = (u64, Option<SystemTime>);

pub fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().map(|metadata| (metadata.len(), metadata.modified().ok()))
}

/// Whether the open file has no hard links left, so that nobody could read what is written to it.
pub fn is_deleted(file: &File) -> bool {
    file.metadata().is_ok_and(|metadata| link_count(&metadata) == 0)
}

/// Keeps signals from ending `install` when only some of its files are written. A signal is ignored
/// by giving it a handler that sets a flag which nobody reads. `SIGXFSZ` is included because a
/// write past `ulimit -f` raises it.
pub fn ignore_interruptions() {
    #[cfg(unix)]
    let interruptions = [signals::SIGINT, signals::SIGTERM, signals::SIGHUP, signals::SIGXFSZ];
    #[cfg(not(unix))]
    let interruptions = [signals::SIGINT, signals::SIGTERM];
    for signal in interruptions {
        let _ = signal_hook::flag::register(signal, Arc::default());
    }
}

/// An unbuffered stream whose reads and writes block, even if the file is in non-blocking mode. It
/// waits and retries rather than change the mode, which the parent process shares.
pub struct Blocking(pub File);

impl Blocking {
    fn retry(
        &self,
        wait: impl Fn(&File),
        mut attempt: impl FnMut(&File) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            match attempt(&self.0) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => wait(&self.0),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                done => return done,
            }
        }
    }
}

impl Read for &Blocking {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.retry(wait_for_input, |mut file| file.read(buffer))
    }
}

impl Write for Blocking {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(|file| wait_for_room(file, Duration::MAX), |mut file| file.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
