//! Where the settings files are, and the paths that settings name.

use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use super::error::Error;

/// No variable moves it, because Codex starts its servers with most of the environment removed.
const USER_FILE: &str = ".config/slop-mcp-guard/config.toml";
const PROJECT_FILE: &str = ".slop-mcp-guard.toml";
const MAX_FILE_BYTES: u64 = 1 << 20;

/// `--config` takes this for an empty file.
pub const NULL_DEVICE: &str = if cfg!(windows) { "NUL" } else { "/dev/null" };

/// Without `HOME`, the account's own home folder counts, so the user's policy still holds.
pub fn user_file() -> Option<PathBuf> {
    env::home_dir().map(|home| home.join(USER_FILE))
}

/// Where the project's file may be, nearest first: up to the Git root, if there is one.
pub fn project_files(directory: &Path) -> impl Iterator<Item = PathBuf> {
    // In a worktree or a submodule, `.git` is a file.
    let levels_to_root = directory.ancestors().position(|folder| folder.join(".git").exists());
    let folders = directory.ancestors().take(levels_to_root.unwrap_or(0) + 1);
    folders.map(|folder| folder.join(PROJECT_FILE))
}

/// Whether anything has this name. A broken link counts: it was meant to hold a policy.
pub fn is_present(path: &Path) -> io::Result<bool> {
    match fs::symlink_metadata(path) {
        Ok(_) => Ok(true),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(false)
        }
        Err(error) => Err(error),
    }
}

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let mut content = Vec::new();
    if path == Path::new(NULL_DEVICE) {
        return Ok(content);
    }
    if path.is_symlink() && !path.exists() {
        return Err(io::Error::other("it is a link that leads nowhere"));
    }
    // This comes before opening, which would wait for ever on a FIFO.
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_end(&mut content)? as u64 > MAX_FILE_BYTES
    {
        return Err(io::Error::other("it is larger than 1 MiB"));
    }
    Ok(content)
}

/// Replaces a leading `~`. Hosts start the guard without a shell, so nothing else would.
pub fn expand_home(path: &Path) -> Result<PathBuf, Error> {
    let Ok(rest) = path.strip_prefix("~") else { return Ok(path.into()) };
    env::home_dir().map(|home| home.join(rest)).ok_or_else(|| Error::NoHome(path.into()))
}

pub fn make_audit_folder(audit_file: &Path) -> Result<(), Error> {
    let Some(folder) = audit_file.parent() else { return Ok(()) };
    fs::create_dir_all(folder)
        .map_err(|cause| Error::AuditFolder { path: audit_file.into(), cause })
}
