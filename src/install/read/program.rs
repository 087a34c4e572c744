//! Where this program is, and whether a command name or path in a config starts it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::Paths;
use crate::os::paths::real;
use crate::shell;

pub const GUARD_NAME: &str = env!("CARGO_PKG_NAME");

/// The cache folders of npx, pnpm, Yarn, Bun, uvx and pipx, which may be cleared at any time.
const CACHES: [&str; 6] = ["_npx", "dlx", "archive-v0", ".cache", "Caches", "npm-cache"];
const CACHE_PREFIXES: [&str; 3] = ["dlx-", "bunx-", "environments-v"];

#[derive(Clone)]
pub struct Program {
    /// The path to write into configs. It is never in a package runner's cache.
    pub path: PathBuf,
    /// `path`, with symbolic links resolved.
    pub real_path: PathBuf,
    /// Whether the plain name `slop-mcp-guard` finds this guard on `PATH`.
    pub is_on_path: bool,
    /// The running executable, if it is in a cache and `install` has yet to copy it to `path`.
    pub copy_source: Option<PathBuf>,
}

/// What runs when a config names the guard: this executable, another one, or nothing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Executable {
    This,
    Other,
    Missing,
}

impl Program {
    pub fn this(paths: &Paths) -> io::Result<Self> {
        let exe = env::current_exe()
            .map_err(|error| io::Error::other(format!("cannot find {GUARD_NAME}: {error}")))?;
        let on_path =
            which::which(GUARD_NAME).ok().filter(|path| path.is_absolute() && !is_cached(path));
        let (path, is_on_path, copy_source) = match on_path {
            // A link such as Homebrew's is preferred to its target, which an upgrade may remove.
            Some(link) if real(&link) == real(&exe) => (link, true, None),
            _ if is_cached(&exe) => {
                let copy = Self::copy_path(paths);
                let differs = fs::read(&exe).ok() != fs::read(&copy).ok();
                (copy, false, differs.then_some(exe))
            }
            _ => (exe.clone(), on_path.is_some_and(|found| is_npm_launcher(&found, &exe)), None),
        };
        if path.to_str().is_none() {
            return Err(io::Error::other(format!("{} is not UTF-8", path.display())));
        }
        Ok(Self { real_path: real(&path), path, is_on_path, copy_source })
    }

    /// Where the program copies itself when it runs from a cache.
    pub fn copy_path(paths: &Paths) -> PathBuf {
        paths.own_data().join("bin").join(GUARD_NAME).with_extension(env::consts::EXE_EXTENSION)
    }

    /// Whether `word` is this program's path, or names any executable called `slop-mcp-guard`.
    pub fn is_named_by(&self, word: &str) -> bool {
        Path::new(word) == self.path || shell::program_name(word).eq_ignore_ascii_case(GUARD_NAME)
    }

    /// The executable that a command's first word starts, when run in `directory` with this `PATH`.
    pub fn find_executable(
        &self,
        word: &Path,
        search_path: Option<&OsStr>,
        directory: &Path,
    ) -> Executable {
        match which::which_in(word, search_path, directory) {
            Ok(found) if real(&found) == self.real_path => Executable::This,
            Ok(_) => Executable::Other,
            Err(_) => Executable::Missing,
        }
    }
}

/// Whether `found` is the launcher that `npm install -g` puts on `PATH` for the native program
/// `exe`. The launcher is a link into `node_modules`, or on Windows a script beside that folder.
fn is_npm_launcher(found: &Path, exe: &Path) -> bool {
    let is_from_npm = |path: &Path| path.iter().any(|part| part == "node_modules");
    let is_beside = real(exe).starts_with(real(&found.with_file_name("node_modules")));
    is_from_npm(exe) && !is_from_npm(found) && (is_beside || is_from_npm(&real(found)))
}

fn is_cached(path: &Path) -> bool {
    path.iter().filter_map(|part| part.to_str()).any(|part| {
        CACHES.contains(&part) || CACHE_PREFIXES.iter().any(|prefix| part.starts_with(prefix))
    })
}
