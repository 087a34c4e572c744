//! Finds the settings files, and expands and checks paths in settings such as `audit-file`.

use std::env;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::error::Error;
use crate::os;

/// The user's settings file, relative to the home folder. `XDG_CONFIG_HOME` is not used, because
/// Codex does not pass it to MCP servers, and the guard must read the same file under every host.
const USER_FILE: &str = ".config/slop-mcp-guard/config.toml";
const PROJECT_FILE: &str = ".slop-mcp-guard.toml";

/// Passing this to `--config` skips the user's settings file.
pub const NULL_DEVICE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// The path of the user's settings file. `home_dir` finds the home folder even if `HOME` is unset.
pub fn user_file() -> Option<PathBuf> {
    env::home_dir().map(|home| os::paths::join(&home, USER_FILE))
}

/// Whether `path` is `NULL_DEVICE`. Letter case is ignored, because Windows also accepts `nul`.
pub fn is_null_device(path: &Path) -> bool {
    path.as_os_str().eq_ignore_ascii_case(NULL_DEVICE)
}

/// The paths where a project settings file could be, nearest first: one in each folder from
/// `directory` up to the outermost Git root, or just in `directory` if there is no repository.
pub fn project_file_candidates(directory: &Path) -> Vec<PathBuf> {
    candidates_up_to(directory, repository_roots(directory).last())
}

/// The project's own settings file: the first one found from `directory` up to the innermost Git
/// root. Any other of the [`project_file_candidates`] contributes only its `deny`, `ask` and
/// `allow`.
pub fn project_file(directory: &Path) -> Option<PathBuf> {
    let candidates = candidates_up_to(directory, repository_roots(directory).next());
    candidates.into_iter().find(|path| is_present(path).unwrap_or(false))
}

/// The root of each Git repository that holds `directory`, the innermost first.
pub fn repository_roots(directory: &Path) -> impl Iterator<Item = &Path> {
    // In a worktree or a submodule, `.git` is a file.
    directory.ancestors().filter(|folder| folder.join(".git").exists())
}

fn candidates_up_to(directory: &Path, root: Option<&Path>) -> Vec<PathBuf> {
    let folders = directory.ancestors();
    let folders = folders.take_while(|folder| folder.starts_with(root.unwrap_or(directory)));
    folders.map(|folder| folder.join(PROJECT_FILE)).collect()
}

/// Whether anything exists at `path`. A broken link counts as present, so that a settings file
/// whose link is broken gets reported instead of silently skipped.
pub fn is_present(path: &Path) -> io::Result<bool> {
    match fs::symlink_metadata(path) {
        Ok(_) => Ok(true),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(false)
        }
        Err(error) => Err(error),
    }
}

/// Replaces a leading `~` with the home folder, since hosts start the guard without a shell.
pub fn expand_home(path: &Path) -> Result<PathBuf, Error> {
    let Ok(rest) = path.strip_prefix("~") else { return Ok(path.into()) };
    env::home_dir().map(|home| home.join(rest)).ok_or_else(|| Error::NoHome(path.into()))
}

pub fn is_stderr(path: &Path) -> bool {
    ["/dev/stderr", "/dev/fd/2", "/proc/self/fd/2"].map(Path::new).contains(&path)
}

/// Rejects an audit file that is the guard's stdin or stdout, since a record written there would
/// corrupt the JSON-RPC stream.
pub fn check_audit_file(path: &Path) -> Result<(), Error> {
    let streams = [os::duplicate(io::stdin()), os::duplicate(io::stdout())];
    let is_stream = streams.iter().flatten().any(|stream| os::is_same_file(path, stream));
    // `/dev/stderr` can be the same file as stdout, on a terminal, and `/dev/null` can be the same
    // as stdin. Records do no harm in either, so both are accepted.
    if is_stream && !is_stderr(path) && !is_null_device(path) {
        return Err(Error::AuditIsProtocol(path.into()));
    }
    Ok(())
}

pub fn make_audit_folder(audit_file: &Path) -> Result<(), Error> {
    let Some(folder) = audit_file.parent() else { return Ok(()) };
    fs::create_dir_all(folder)
        .map_err(|cause| Error::AuditFolder { path: audit_file.into(), cause })
}
