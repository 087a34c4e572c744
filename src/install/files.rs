//! Every config that a run has read, with its edits. Hosts that share a file share its edits.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::config::{Config, ConfigError};
use super::paths;
use super::receipt::Receipt;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileId(usize);

struct File {
    path: PathBuf,
    /// After an error the file is left alone, and its unsaved edits are dropped.
    config: Result<Config, ConfigError>,
}

#[derive(Default)]
pub struct Files {
    files: Vec<File>,
    by_real_path: HashMap<PathBuf, FileId>,
}

impl Files {
    /// Two paths to one file give the same id.
    pub fn open(&mut self, path: &Path) -> FileId {
        *self.by_real_path.entry(paths::real(path)).or_insert_with(|| {
            self.files.push(File { path: path.into(), config: Config::read(path) });
            FileId(self.files.len() - 1)
        })
    }

    pub fn path(&self, id: FileId) -> &Path {
        &self.files[id.0].path
    }

    pub fn config(&self, id: FileId) -> Option<&Config> {
        self.files[id.0].config.as_ref().ok()
    }

    pub fn error(&self, id: FileId) -> Option<&ConfigError> {
        self.files[id.0].config.as_ref().err()
    }

    /// `None` if the file has an error, from before or from this edit.
    pub fn edit<T>(
        &mut self,
        id: FileId,
        edit: impl FnOnce(&mut Config) -> Result<T, ConfigError>,
    ) -> Option<T> {
        let file = &mut self.files[id.0];
        match edit(file.config.as_mut().ok()?) {
            Ok(result) => Some(result),
            Err(error) => {
                file.config = Err(error);
                None
            }
        }
    }

    pub fn save(&mut self, receipt: &mut Receipt) {
        for id in (0..self.files.len()).map(FileId) {
            let once_empty = receipt.once_empty.entry(self.path(id).into()).or_default();
            self.edit(id, |config| config.save(once_empty));
        }
    }
}
