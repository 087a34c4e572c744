//! Replacing and removing files on disk.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::install::read;
use crate::os;

/// How many old copies of the executable [`copy`] can keep aside.
const MAX_OLD_COPIES: usize = 8;

/// Writes `new` to the file, without breaking links to it or changing its mode and owner. Fails if
/// the file no longer holds `old`. An `old` of `None` means that the file did not exist.
pub fn replace(path: &Path, old: Option<&[u8]>, new: &[u8]) -> io::Result<()> {
    let target = if old.is_some() { fs::canonicalize(path)? } else { path.into() };
    let metadata = fs::metadata(&target).ok();
    let draft = draft(&target, new, metadata.as_ref());
    // A running host may have rewritten the file since it was read. Saving would lose that change.
    if read::File::read(path).bytes.as_deref() != old {
        return Err(io::Error::other("another program changed it meanwhile; run this again"));
    }
    // Renaming the draft (a temporary file) over the target makes the write atomic.
    let renamed = draft.and_then(|draft| match &metadata {
        Some(metadata) if os::link_count(metadata) > 1 => Err(ErrorKind::TooManyLinks.into()),
        _ => draft.persist(&target).map(drop).map_err(io::Error::from),
    });
    // The file is overwritten in place if renaming fails, as on a mount point or in a read-only
    // folder, or if renaming would break a hard link.
    let needs_overwriting = |error: &io::Error| {
        use ErrorKind::{PermissionDenied, ReadOnlyFilesystem, ResourceBusy, TooManyLinks};
        [PermissionDenied, ReadOnlyFilesystem, ResourceBusy, TooManyLinks].contains(&error.kind())
    };
    match (renamed, old) {
        (Err(error), Some(old)) if needs_overwriting(&error) => overwrite(&target, old, new),
        (renamed, _) => renamed,
    }
}

/// Copies the executable at `from` to `to`, with its mode.
pub fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let draft = draft(to, &fs::read(from)?, Some(&fs::metadata(from)?))?;
    // Windows lets a running program be renamed, but not replaced. So the old copy is moved to the
    // first of `slop-mcp-guard.old0`, `.old1` and so on that is unused or can be deleted.
    if let Err(failed) = draft.persist(to) {
        let aside = (0..MAX_OLD_COPIES).map(|count| to.with_extension(format!("old{count}")));
        let mut free = aside.filter(|old| remove(old, 0).is_ok());
        fs::rename(to, free.next().ok_or(failed.error)?)?;
        failed.file.persist(to)?;
    }
    Ok(())
}

/// Removes the guard's copy of its own executable, with its folder and any older copies there.
pub fn remove_copy(path: &Path) -> io::Result<()> {
    for count in 0..MAX_OLD_COPIES {
        let _ = remove(&path.with_extension(format!("old{count}")), 0);
    }
    remove(path, 1)
}

/// Removes a file, and then up to `max_folders` of its parent folders, if they are empty.
pub fn remove(path: &Path, max_folders: usize) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
        _ => {}
    }
    let _ = path.ancestors().skip(1).take(max_folders).try_for_each(fs::remove_dir);
    Ok(())
}

/// How many folders would have to be made to hold this file.
pub fn missing_folders(path: &Path) -> usize {
    path.ancestors().skip(1).take_while(|folder| !folder.exists()).count()
}

/// Writes `bytes` to a temporary file beside `target`, with the mode and owner of `like`. The
/// temporary name is always the same, so that the next run cleans up after a killed one.
fn draft(target: &Path, bytes: &[u8], like: Option<&Metadata>) -> io::Result<NamedTempFile> {
    let (folder, name) = target.parent().zip(target.file_name()).ok_or(ErrorKind::InvalidInput)?;
    let name = format!(".{}.{}-draft", name.display(), env!("CARGO_PKG_NAME"));
    fs::create_dir_all(folder)?;
    remove(&folder.join(&name), 0)?;
    let mut draft = tempfile::Builder::new().prefix(&name).rand_bytes(0).tempfile_in(folder)?;
    draft.as_file_mut().write_all(bytes)?;
    if let Some(metadata) = like {
        os::copy_owner(metadata, draft.as_file());
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.as_file().sync_all()?;
    Ok(draft)
}

/// Writes in place. If that fails, as on a full disk, it tries to put `old` back.
fn overwrite(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let write = |bytes: &[u8]| {
        let mut file = File::options().write(true).open(path)?;
        file.write_all(bytes)?;
        file.set_len(bytes.len() as u64)?;
        file.sync_all()
    };
    let written = write(new);
    if written.is_err() {
        let _ = write(old);
    }
    written
}
