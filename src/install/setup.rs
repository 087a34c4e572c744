//! One host's configs in memory, with the changes made to them. `doctor` never saves them.

use std::fs;
use std::path::{Path, PathBuf};

use super::config::{Config, Trouble};
use super::entry::{self, Entry};
use super::guard::Guard;
use super::host::{Host, Places};

/// One edit, as `install` reports it and as `doctor` reports the need for it.
pub struct Change {
    pub done: String,
    /// Empty where nothing is at fault.
    pub needed: String,
}

impl Change {
    pub fn new(done: impl Into<String>, needed: impl Into<String>) -> Self {
        Self { done: done.into(), needed: needed.into() }
    }
}

pub struct File {
    pub path: PathBuf,
    /// A file that has given trouble is left alone, earlier edits included.
    pub config: Result<Config, Trouble>,
    pub changes: Vec<Change>,
}

pub struct Setup<'a> {
    pub host: &'static Host,
    pub places: &'a Places,
    pub guard: &'a Guard,
    /// The files that hold servers come first, and of those the user's.
    pub files: Vec<File>,
    server_files: usize,
}

impl<'a> Setup<'a> {
    pub const USER_FILE: usize = 0;

    pub fn read(host: &'static Host, places: &'a Places, guard: &'a Guard) -> Self {
        let mut this = Self { host, places, guard, files: Vec::new(), server_files: 0 };
        this.open(&(host.user_file)(places));
        for project in &places.projects {
            host.project_file.map(|file| this.open(&project.join(file)));
        }
        this.server_files = this.files.len();
        this
    }

    /// Returns the file's position. Two paths to one file share it.
    pub fn open(&mut self, path: &Path) -> usize {
        let real = |path: &Path| fs::canonicalize(path).unwrap_or_else(|_| path.into());
        self.files.iter().position(|file| real(&file.path) == real(path)).unwrap_or_else(|| {
            self.files.push(File {
                path: path.into(),
                config: Config::read(path),
                changes: vec![],
            });
            self.files.len() - 1
        })
    }

    pub fn server_files(&self) -> std::ops::Range<usize> {
        0..self.server_files
    }

    /// Every entry that starts slop-mcp, with its file's position.
    pub fn entries(&self) -> Vec<(usize, Entry<'_>)> {
        let configs = self.server_files().filter_map(|at| Some((at, self.config(at)?)));
        let entries = configs.flat_map(|(at, config)| {
            entry::find(config, self.host.servers_key, self.guard)
                .into_iter()
                .map(move |it| (at, it))
        });
        entries.collect()
    }

    pub fn config(&self, at: usize) -> Option<&Config> {
        self.files[at].config.as_ref().ok()
    }

    pub fn edit<C: IntoIterator<Item = Change>>(
        &mut self,
        at: usize,
        edit: impl FnOnce(&mut Config) -> Result<C, Trouble>,
    ) {
        let file = &mut self.files[at];
        match file.config.as_mut().map(edit) {
            Ok(Ok(changes)) => file.changes.extend(changes),
            Ok(Err(trouble)) => (file.config, file.changes) = (Err(trouble), Vec::new()),
            Err(_) => {}
        }
    }

    pub fn save(&mut self) {
        (0..self.files.len()).for_each(|at| self.edit(at, |config| config.save().map(|()| None)));
    }
}
