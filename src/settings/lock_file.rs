//! Finds, reads and replaces a project's lock file, which holds every tool's reviewed definition.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::error::Error;
use super::paths;
use super::sources::Change;
use crate::lock::Lock;
use crate::os::{self, ReadError, Stamp};

const NAME: &str = ".slop-mcp-guard.lock";
/// This limit is far above real use: thirty servers of a hundred tools take about 3 MiB.
const MAX_MIB: u64 = 64;

#[derive(Debug)]
pub struct LockFile {
    pub path: PathBuf,
}

/// The lock that a running guard enforces. `reload` keeps it up to date with the lock file.
pub struct WatchedLock {
    pub current: Option<Arc<Lock>>,
    directory: PathBuf,
    /// The lock file's path, length and modification time at the last `reload`. Comparing these
    /// avoids reading a large file every second.
    stamp: Option<(PathBuf, Stamp)>,
}

impl WatchedLock {
    pub fn open(directory: &Path) -> Result<Self, Error> {
        let file = LockFile::find(directory);
        let stamp = file.stamp();
        Ok(Self { current: file.read()?.map(Arc::new), directory: directory.into(), stamp })
    }

    /// Reads the lock again if its file was changed, created or removed. If the file is broken, the
    /// previous lock stays in force.
    pub fn reload(&mut self) -> Option<Change> {
        let file = LockFile::find(&self.directory);
        let stamp = file.stamp();
        if stamp == self.stamp {
            return None;
        }
        self.stamp = stamp;
        let outcome = file.read().map(|lock| self.current = lock.map(Arc::new));
        Some(Change { file: file.path, outcome: outcome.map(|()| Vec::new()) })
    }
}

impl LockFile {
    /// Finds the nearest lock file, from `directory` up to the outermost Git root. If there is
    /// none, returns where to create one: beside the project's settings file, or else at the
    /// innermost Git root, or else in `directory`.
    pub fn find(directory: &Path) -> Self {
        let candidates = paths::project_file_candidates(directory).into_iter();
        let mut locks = candidates.map(|path| path.with_file_name(NAME));
        let root = paths::repository_roots(directory).next().unwrap_or(directory);
        let path = locks
            .find(|path| paths::is_present(path).unwrap_or(false))
            .or_else(|| Some(paths::project_file(directory)?.with_file_name(NAME)))
            .unwrap_or_else(|| root.join(NAME));
        Self { path }
    }

    /// Reads and parses the lock. Returns `None` if the file does not exist.
    pub fn read(&self) -> Result<Option<Lock>, Error> {
        let unusable = |reason: String| Error::Lock { path: self.path.clone(), reason };
        match os::read_file(&self.path, MAX_MIB) {
            Ok(content) => {
                Lock::parse(&content).map(Some).map_err(|cause| unusable(cause.to_string()))
            }
            Err(ReadError::Missing) => Ok(None),
            Err(cause) => Err(unusable(cause.to_string())),
        }
    }

    fn stamp(&self) -> Option<(PathBuf, Stamp)> {
        Some((self.path.clone(), os::stamp(&self.path)?))
    }

    /// Replaces the file in one step, so a guard never reads half of it. If the path is a symbolic
    /// link to an existing file, that file is replaced and the link is kept.
    pub fn write(&self, lock: &Lock) -> io::Result<()> {
        let text = lock.text()?;
        if text.len() as u64 > MAX_MIB << 20 {
            return Err(io::Error::other(format!("it would be larger than {MAX_MIB} MiB")));
        }
        let target = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        // `make_in` gives the file default permissions. The simpler `tempfile_in` would make the
        // file readable only by its owner.
        let mut draft = tempfile::Builder::new()
            .prefix(NAME)
            .make_in(target.with_file_name(""), |path| File::create_new(path))?;
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(target)?;
        Ok(())
    }
}
