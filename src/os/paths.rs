//! Builds paths, resolves their links, and finds the files that match a pattern.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

/// How many folders deep `**` searches. The search follows links, so it could otherwise loop.
const MAX_GLOB_DEPTH: usize = 6;

/// Adds a path such as `a/b` to `folder`, with this system's separator throughout.
pub fn join(folder: &Path, relative: &str) -> PathBuf {
    relative.split_terminator('/').fold(folder.into(), |path, part| path.join(part))
}

/// Returns `path` with its symbolic links resolved, or unchanged if that fails.
pub fn real(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.into())
}

/// The existing paths under `folder` that match `pattern`. Each part of the pattern may be `**`, or
/// hold one `*`. A pattern with no `*` is simply joined to `folder`, even if no such path exists.
pub fn glob(folder: &Path, pattern: &str) -> Vec<PathBuf> {
    if !pattern.contains('*') {
        return vec![join(folder, pattern)];
    }
    let mut paths = vec![folder.to_owned()];
    for part in pattern.split('/') {
        if part == "**" {
            let mut level = paths.clone();
            for _ in 0..MAX_GLOB_DEPTH {
                level = children(&level).filter(|path| path.is_dir()).collect();
                paths.extend(level.iter().cloned());
            }
        } else if let Some((start, end)) = part.split_once('*') {
            let fits =
                |name: &str| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
            let is_match =
                |path: &PathBuf| path.file_name().and_then(OsStr::to_str).is_some_and(fits);
            paths = children(&paths).filter(is_match).collect();
        } else {
            paths = paths.iter().map(|path| path.join(part)).filter(|path| path.exists()).collect();
        }
    }
    paths.sort();
    paths
}

fn children(folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|child| child.path())
}
