//! What `install` notes down for `uninstall`, because no config shows it.
//!
//! Without the receipt every edit is still undone, so one that cannot be read counts as empty.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::config::KeyPath;
use super::disk;
use super::paths::Paths;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// The folders whose guarded entries rely on the user's hooks, or on the program's copy.
    pub projects: BTreeSet<PathBuf>,
    /// For each file, the lists and objects that were empty before `install` filled them.
    pub once_empty: BTreeMap<PathBuf, Vec<KeyPath>>,
}

impl Receipt {
    pub fn path(paths: &Paths) -> PathBuf {
        paths.own_data().join("receipt.json")
    }

    pub fn read(path: &Path) -> Self {
        let bytes = disk::read(path).ok().flatten().unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    /// An empty receipt leaves no file.
    pub fn save(&mut self, path: &Path) -> io::Result<()> {
        self.once_empty.retain(|file, containers| !containers.is_empty() && file.exists());
        if self.projects.is_empty() && self.once_empty.is_empty() {
            return disk::remove(path);
        }
        let (old, new) = (disk::read(path)?, serde_json::to_vec_pretty(self)?);
        if old.as_ref() == Some(&new) { Ok(()) } else { disk::replace(path, old.as_deref(), &new) }
    }
}
