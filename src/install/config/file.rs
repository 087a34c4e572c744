//! Reading and replacing a config on disk.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::os;

const MAX_BYTES: u64 = 256 << 20;

/// `None` if there is no such file.
pub fn read(path: &Path) -> io::Result<Option<Vec<u8>>> {
    match fs::metadata(path) {
        Ok(it) if !it.is_file() => Err(io::Error::other("it is not a regular file")),
        Ok(it) if it.len() > MAX_BYTES => Err(io::Error::other("it is larger than 256 MiB")),
        Ok(_) => fs::read(path).map(Some),
        Err(_) if path.is_symlink() => Err(io::Error::other("it is a link that leads nowhere")),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error),
    }
}

/// Replaces `old` by `new` in one step, keeping a link, the mode and the owner.
pub fn replace(path: &Path, old: Option<&[u8]>, new: &[u8]) -> io::Result<()> {
    let target = if old.is_some() { fs::canonicalize(path)? } else { path.into() };
    let folder = target.parent().ok_or(ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(new)?;
    if let Ok(metadata) = fs::metadata(&target) {
        os::copy_owner(&metadata, draft.as_file());
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.as_file().sync_all()?;
    // A running host rewrites its own files.
    if read(path)?.as_deref() != old {
        return Err(io::Error::other("another program changed it meanwhile; run this again"));
    }
    draft.persist(target).map(drop).map_err(|error| error.error)
}
