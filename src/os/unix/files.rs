//! Opens files, and handles their owners and links.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, fchown};
use std::path::Path;

use rustix::fs::OFlags;
use rustix::io::Errno;

/// Copies the owner and group of `from` onto `to`. A failure is ignored: only root may change a
/// file's owner, and other users normally rewrite files that they already own.
pub fn copy_owner(from: &Metadata, to: &File) {
    let _ = fchown(to, Some(from.uid()), Some(from.gid()));
}

/// Opens a file for appending, and creates it with mode 0600 if it is missing. If the path is a
/// FIFO, neither opening nor writing ever blocks.
pub fn open_log(path: &Path) -> io::Result<File> {
    let flags = (OFlags::NONBLOCK | OFlags::NOCTTY).bits().cast_signed();
    let mut options = OpenOptions::new();
    options.append(true).create(true).mode(0o600).custom_flags(flags);
    match options.open(path) {
        // The path is a FIFO with no reader yet, so a write-only open fails. A read-write open
        // succeeds, and the FIFO buffers the writes until a real reader arrives.
        Err(error) if Errno::from_io_error(&error) == Some(Errno::NXIO) => {
            options.read(true).open(path)
        }
        opened => opened,
    }
}

/// The number of hard links to the file. It is usually 1, and 0 once the file is deleted.
pub fn link_count(metadata: &Metadata) -> u64 {
    metadata.nlink()
}

/// Opens a file for reading. This does not block, even on a FIFO that has no writer.
pub fn open_without_waiting(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).custom_flags(OFlags::NONBLOCK.bits().cast_signed()).open(path)
}

/// Whether `path` leads to the open `file`, which may be a pipe or a socket.
pub fn is_same_file(path: &Path, file: &File) -> bool {
    let identity = |metadata: Metadata| (metadata.dev(), metadata.ino());
    matches!([path.metadata(), file.metadata()].map(|found| found.map(identity)), [Ok(one), Ok(other)] if one == other)
}
