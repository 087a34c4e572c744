//! The receipt holds what `uninstall` cannot see in the configs, such as which files are new.
//!
//! An unreadable receipt counts as empty. `uninstall` then still removes the guard, but may leave a
//! file that holds only `{}`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Env, Paths};

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Receipt {
    /// The projects that may rely on the guard's user-scope hooks or on the copied executable.
    /// `uninstall` in another project leaves those in place while a listed project needs them.
    pub projects: BTreeSet<PathBuf>,
    pub files: BTreeMap<PathBuf, Original>,
    /// How many folders were made to hold the receipt itself.
    pub made_folders: usize,
    /// The key paths of each file's empty lists and objects, as version 0.2.0 stored them.
    /// [`Receipt::read`] moves them into [`Original::empty_containers`].
    #[serde(skip_serializing)]
    once_empty: BTreeMap<PathBuf, Vec<Vec<String>>>,
}

/// How a file was before `install` edited it. A container is a list or an object.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Original {
    /// `Some(n)` if `install` created the file and `n` folders above it. `None` if it existed.
    pub made_folders: Option<usize>,
    /// Whether the file held nothing but white space, or was missing.
    pub was_blank: bool,
    /// The containers that were there but empty before `install`, so `uninstall` must not remove
    /// them. Each has its key path, such as `["hooks"]`, and the white space between its brackets,
    /// so that `{ }` is restored exactly. Receipts from version 0.2.0 lack the white space.
    pub empty_containers: Vec<(Vec<String>, Option<String>)>,
    /// Whether `install` added the `"version"` key that some hosts require in a hooks file.
    pub lacked_version: bool,
}

impl Receipt {
    pub fn path(paths: &Paths) -> PathBuf {
        paths.own_data().join("receipt.json")
    }

    pub fn read(env: &Env) -> Self {
        let file = env.open(&Self::path(&env.paths));
        let mut receipt: Self = serde_json::from_str(&file.config.text).unwrap_or_default();
        for (path, containers) in std::mem::take(&mut receipt.once_empty) {
            let original = receipt.files.entry(path).or_default();
            original.empty_containers.extend(containers.into_iter().map(|keys| (keys, None)));
        }
        receipt
    }
}
