//! Everything that differs between Unix and Windows. Both modules offer the same items, and the
//! Unix module documents them.

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod platform;
mod read;

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{self, Path, PathBuf};
use std::time::Duration;

pub use platform::{
    Signals, Tree, command, copy_owner, duplicate, is_deleted, is_same_file, open_log,
    parent_and_command_line, parent_id, survive_file_size_limit, unread_bytes, wait_for_hangup,
    wait_for_room, widen,
};
pub use read::{ReadError, read_file};

/// A folder's path as a process that works there would report it. Unix resolves links in it.
/// Windows does not, and `canonicalize` would put `\\?\` before the path there.
pub fn as_working_directory(folder: &Path) -> io::Result<PathBuf> {
    if cfg!(windows) { path::absolute(folder) } else { folder.canonicalize() }
}

/// An unbuffered stream that blocks, even if whoever shares it has made it non-blocking.
/// Its flags are never changed, since that would change them for the parent too.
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
        self.retry(platform::wait_for_input, |mut file| file.read(buffer))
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
