//! The environment of `install`, `uninstall` and `doctor`: the home and project folders,
//! environment variables, the guard's own executable, and the files read so far.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{env, io};

use super::{File, GUARD_NAME, Program};
use crate::os::paths::{join, real};
use crate::settings::repository_roots;

pub struct Env {
    pub paths: Paths,
    pub program: Program,
    pub variables: Vec<(OsString, OsString)>,
    /// The files opened so far, keyed by their paths with symbolic links resolved.
    files: RefCell<HashMap<PathBuf, Rc<File>>>,
}

/// The home and project folders. Its methods never read the disk, so they can be used in planning,
/// which does no I/O.
#[derive(Clone)]
pub struct Paths {
    pub home: PathBuf,
    /// The home directory, with symbolic links resolved.
    pub real_home: PathBuf,
    pub working_directory: PathBuf,
    /// The root of the Git repository, or the working directory if there is no repository.
    pub project: PathBuf,
}

impl Env {
    pub fn of_this_process() -> io::Result<Self> {
        let home = env::home_dir()
            .ok_or_else(|| io::Error::other("cannot find the home directory; set HOME"))?;
        let working_directory = env::current_dir().map_err(|error| {
            io::Error::other(format!("cannot find the working directory: {error}"))
        })?;
        Self::new(home, working_directory, env::vars_os().collect())
    }

    pub fn new(
        home: PathBuf,
        working_directory: PathBuf,
        variables: Vec<(OsString, OsString)>,
    ) -> io::Result<Self> {
        let root = repository_roots(&working_directory).next();
        let project = root.unwrap_or(&working_directory).to_owned();
        let paths = Paths { real_home: real(&home), home, working_directory, project };
        Ok(Self { program: Program::this(&paths)?, paths, variables, files: RefCell::default() })
    }

    /// Reads a file at most once, so hosts that share a file get the same [`File`].
    pub fn open(&self, path: &Path) -> Rc<File> {
        let mut files = self.files.borrow_mut();
        files.entry(real(path)).or_insert_with(|| File::read(path).into()).clone()
    }

    /// Makes [`Self::open`] give `file` from now on, whatever is on the disk.
    pub fn remember(&self, file: File) {
        self.files.borrow_mut().insert(real(&file.path), file.into());
    }

    pub fn variable(&self, name: &str) -> Option<&OsStr> {
        let is_it = |key: &OsStr| key == name || (cfg!(windows) && key.eq_ignore_ascii_case(name));
        self.variables.iter().find(|(key, _)| is_it(key)).map(|(_, value)| value.as_os_str())
    }

    /// The folder that `variable` names, or else `default` under the home directory.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        let named = self.variable(variable).filter(|value| !value.is_empty());
        named.map_or_else(|| join(&self.paths.home, default), PathBuf::from)
    }

    /// Where desktop applications keep their settings.
    pub fn application_data(&self) -> PathBuf {
        match env::consts::OS {
            "macos" => self.paths.home.join("Library/Application Support"),
            "windows" => self.folder("APPDATA", "AppData/Roaming"),
            _ => self.folder("XDG_CONFIG_HOME", ".config"),
        }
    }
}

impl Paths {
    /// The folders from the project's root down to the working directory.
    pub fn project_folders(&self) -> Vec<&Path> {
        let folders = self.working_directory.ancestors();
        let mut folders: Vec<_> =
            folders.filter(|folder| folder.starts_with(&self.project)).collect();
        folders.reverse();
        folders
    }

    /// `path` relative to the home directory. `None` if it is elsewhere, or if the home is `/`.
    pub fn below_home<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        self.home.parent()?;
        path.strip_prefix(&self.home).or_else(|_| path.strip_prefix(&self.real_home)).ok()
    }

    /// Formats `path` for a message, with `~` for the home directory.
    pub fn show(&self, path: &Path) -> String {
        let short = self.below_home(path).map(|rest| Path::new("~").join(rest));
        short.as_deref().unwrap_or(path).display().to_string()
    }

    /// The folder for the receipt and the copied executable. It ignores variables such as
    /// `XDG_DATA_HOME`, so that every run finds the same folder.
    pub fn own_data(&self) -> PathBuf {
        join(&self.home, if cfg!(windows) { "AppData/Local" } else { ".local/share" })
            .join(GUARD_NAME)
    }
}
