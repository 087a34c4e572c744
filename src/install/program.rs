//! How a config is to name this program.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::{env, fs, io};

use super::disk;
use super::host::Scope;
use super::paths::{Paths, real};
use crate::shell;

pub const NAME: &str = env!("CARGO_PKG_NAME");

/// Folders in which npx, pnpm, Yarn, Bun, uvx and pipx keep what they run. They may go at any time.
const CACHES: [&str; 6] = ["_npx", "dlx", "archive-v0", ".cache", "Caches", "npm-cache"];
const CACHE_PREFIXES: [&str; 3] = ["dlx-", "bunx-", "environments-v"];

pub struct Program {
    /// A path that will last.
    path: PathBuf,
    is_on_path: bool,
    /// The running file, if it is in a cache and has to be copied to `path`.
    cached: Option<PathBuf>,
    pub copies: Copies,
}

/// Which copies of the program a config may go on naming.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Copies {
    ThisOne,
    Any,
}

/// A place in a config that names the program, or is to.
pub struct Mention<'m> {
    pub scope: Scope,
    /// What stands there now.
    pub current: Option<&'m str>,
    /// The file that this leads to.
    pub found: Option<PathBuf>,
    /// The `PATH` that the config sets for the command.
    pub search_path: Option<String>,
    /// How this place spells the home directory.
    pub home: Option<String>,
}

impl Program {
    pub fn this(paths: &Paths) -> io::Result<Self> {
        let own = env::current_exe()
            .map_err(|error| io::Error::other(format!("cannot find {NAME}: {error}")))?;
        let on_path = which::which(NAME).ok().filter(|path| path.is_absolute() && !is_cached(path));
        // A package manager's link outlives the versioned file behind it.
        let link = on_path.clone().filter(|link| real(link) == real(&own));
        // npm puts a launcher on PATH, which is no link to the native program.
        let is_from_npm = |path: &Path| path.iter().any(|part| part == "node_modules");
        let has_launcher = is_from_npm(&own)
            && on_path
                .is_some_and(|launcher| !is_from_npm(&launcher) && is_from_npm(&real(&launcher)));
        let (path, is_on_path, cached) = match link {
            Some(link) => (link, true, None),
            None if is_cached(&own) => (Self::copy_path(paths), false, Some(own)),
            None => (own, has_launcher, None),
        };
        if path.to_str().is_none() {
            return Err(io::Error::other(format!("{} is not UTF-8", path.display())));
        }
        Ok(Self { path, is_on_path, cached, copies: Copies::ThisOne })
    }

    /// Where the program copies itself when it runs from a cache.
    pub fn copy_path(paths: &Paths) -> PathBuf {
        paths.own_data().join("bin").join(NAME).with_extension(env::consts::EXE_EXTENSION)
    }

    /// Whether the lasting copy is missing, or is of another version.
    pub fn needs_copy(&self) -> bool {
        self.cached.as_ref().is_some_and(|own| fs::read(own).ok() != fs::read(&self.path).ok())
    }

    pub fn copy(&self) -> io::Result<()> {
        self.cached.as_ref().map_or(Ok(()), |own| disk::copy(own, &self.path))
    }

    /// Whether `word` names some copy of this program.
    pub fn is(&self, word: &str) -> bool {
        Path::new(word) == self.path || shell::program_name(word) == NAME
    }

    /// What is to stand in that place. `None` if only the user's home path would do, in a file
    /// that a team may share.
    pub fn name(&self, mention: &Mention<'_>, paths: &Paths) -> Option<String> {
        if let Some(current) = mention.current.filter(|current| self.may_stay(current, mention)) {
            return Some(current.into());
        }
        if mention.scope == Scope::User {
            return Some(self.path.display().to_string());
        }
        let finds_it = |search_path: &String| which::which_in(NAME, Some(search_path), "").is_ok();
        if self.is_on_path && mention.search_path.as_ref().is_none_or(finds_it) {
            return Some(NAME.into());
        }
        let spellings = [self.path.clone(), real(&self.path)];
        if let Some(path) = spellings.iter().find(|path| paths.below_home(path).is_none()) {
            return Some(path.display().to_string());
        }
        let rest = paths.below_home(&self.path)?.display().to_string().replace(MAIN_SEPARATOR, "/");
        Some(format!("{}/{rest}", mention.home.as_ref()?))
    }

    fn may_stay(&self, current: &str, mention: &Mention<'_>) -> bool {
        // A team's file keeps the bare name, even for someone who lacks it on PATH.
        if current == NAME && mention.scope == Scope::Project && mention.search_path.is_none() {
            return true;
        }
        let Some(found) = &mention.found else { return false };
        let is_this_one = real(found) == real(&self.path) && !Path::new(current).is_absolute();
        self.copies == Copies::Any || is_this_one
    }
}

/// The file that a command's first word leads to.
pub fn find(word: &str, search_path: Option<&str>, directory: &Path) -> Option<PathBuf> {
    let search_path = search_path.map(Into::into).or_else(|| env::var_os("PATH"));
    which::which_in(word, search_path, directory).ok()
}

fn is_cached(path: &Path) -> bool {
    path.iter().filter_map(|part| part.to_str()).any(|part| {
        CACHES.contains(&part) || CACHE_PREFIXES.iter().any(|prefix| part.starts_with(prefix))
    })
}
