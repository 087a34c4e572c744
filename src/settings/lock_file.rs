//! Where a project's lock file is, and reading and replacing it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::error::Error;
use super::paths;
use crate::lock::Lock;
use crate::os::{self, ReadError};

const NAME: &str = ".slop-mcp-guard.lock";
/// Thirty servers of a hundred tools take about 3 MiB.
const MAX_MIB: u64 = 64;

#[derive(Debug)]
pub struct LockFile {
    pub path: PathBuf,
}

impl LockFile {
    /// The nearest lock of the project that `directory` is in. If there is none, this is the place
    /// for one: beside the project's settings, or else at the Git root, or else in `directory`.
    pub fn find(directory: &Path) -> Self {
        let mut places = paths::project_places(directory).into_iter();
        let nearest = places.find_map(|place| {
            Some(place.with_file_name(NAME)).filter(|path| paths::is_present(path).unwrap_or(false))
        });
        let path = nearest
            .or_else(|| Some(paths::project_file(directory)?.with_file_name(NAME)))
            .unwrap_or_else(|| {
                paths::repository_roots(directory).next().unwrap_or(directory).join(NAME)
            });
        Self { path }
    }

    /// This is `None` if there is no such file.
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

    /// Replaces the file in one step, so a guard never reads half of it. A link stays a link.
    pub fn write(&self, lock: &Lock) -> io::Result<()> {
        let text = lock.text()?;
        if text.len() as u64 > MAX_MIB << 20 {
            return Err(io::Error::other(format!("it would be larger than {MAX_MIB} MiB")));
        }
        let target = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone());
        // `tempfile_in` would make a file that only its owner can read.
        let mut draft = tempfile::Builder::new()
            .prefix(NAME)
            .make_in(target.with_file_name(""), |path| File::create_new(path))?;
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        draft.persist(target)?;
        Ok(())
    }
}
