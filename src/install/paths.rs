//! Where the user's and the project's files are.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use globset::Glob;

/// `**` follows links, which could lead in a circle.
const MAX_GLOB_DEPTH: usize = 6;

pub struct Paths {
    pub home: PathBuf,
    pub working_directory: PathBuf,
    /// The root of the Git repository, or outside one the working directory.
    pub project: PathBuf,
}

impl Paths {
    pub fn find() -> io::Result<Self> {
        let home = env::home_dir()
            .ok_or_else(|| io::Error::other("cannot find the home directory; set HOME"))?;
        let working_directory = env::current_dir().map_err(|error| {
            io::Error::other(format!("cannot find the working directory: {error}"))
        })?;
        let root = working_directory.ancestors().find(|folder| folder.join(".git").exists());
        let project = root.unwrap_or(&working_directory).to_owned();
        Ok(Self { home, working_directory, project })
    }

    /// The folders from the project's root down to the working directory.
    pub fn project_folders(&self) -> Vec<&Path> {
        let folders = self.working_directory.ancestors();
        let mut folders: Vec<_> =
            folders.filter(|folder| folder.starts_with(&self.project)).collect();
        folders.reverse();
        folders
    }

    /// The outermost folder whose files may have come from someone else. The home is not one.
    pub fn untrusted_folder(&self) -> Option<&Path> {
        let home = real(&self.home);
        self.project_folders().into_iter().find(|folder| !home.starts_with(real(folder)))
    }

    /// The part of `path` below the home directory, if it is there.
    pub fn below_home<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        self.home.parent()?;
        path.strip_prefix(&self.home).or_else(|_| path.strip_prefix(real(&self.home))).ok()
    }

    /// `path`, with `~` for the home directory.
    pub fn shorten(&self, path: &Path) -> PathBuf {
        self.below_home(path).map_or_else(|| path.into(), |rest| Path::new("~").join(rest))
    }

    /// Undoes [`Self::shorten`].
    pub fn lengthen(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or_else(|_| path.into(), |rest| self.home.join(rest))
    }

    pub fn show(&self, path: &Path) -> String {
        self.shorten(path).display().to_string()
    }

    /// The folder that `variable` names, or else `default` under the home directory.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        let named = env::var_os(variable).filter(|value| !value.is_empty());
        named.map_or_else(|| self.home.join(default), PathBuf::from)
    }

    /// Where desktop applications keep their settings.
    pub fn application_data(&self) -> PathBuf {
        match env::consts::OS {
            "macos" => self.home.join("Library/Application Support"),
            "windows" => self.folder("APPDATA", "AppData/Roaming"),
            _ => self.folder("XDG_CONFIG_HOME", ".config"),
        }
    }

    /// Where `install` keeps files of its own. No variable moves it, so that every run finds them.
    pub fn own_data(&self) -> PathBuf {
        let data = if cfg!(windows) { "AppData/Local" } else { ".local/share" };
        self.home.join(data).join(env!("CARGO_PKG_NAME"))
    }
}

/// `path` without links, as far as it exists.
pub fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

/// The paths under `folder` that match `pattern`. Without a `*` that is the one path, even if it
/// does not exist.
pub fn glob(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    if !pattern.contains('*') {
        return vec![folder.join(pattern)];
    }
    let mut paths = vec![folder.to_owned()];
    for part in pattern.split('/') {
        if part == "**" {
            let mut level = paths.clone();
            for _ in 0..MAX_GLOB_DEPTH {
                level = children(&level).filter(|path| path.is_dir()).collect();
                paths.extend(level.iter().cloned());
            }
        } else if let Ok(matcher) = Glob::new(part).map(|glob| glob.compile_matcher()) {
            let is_match =
                |path: &PathBuf| path.file_name().is_some_and(|name| matcher.is_match(name));
            paths = children(&paths).filter(is_match).collect();
        }
    }
    paths.sort();
    paths
}

fn children(folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|child| child.path())
}
