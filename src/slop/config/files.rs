//! Finds and reads the files, in the order in which slop-mcp loads them.

use std::env;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

/// A hundred servers take about 10 KiB.
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_CLI_FILES: usize = 1024;
const PROJECT_FILES: [&str; 2] = [".slop-mcp.kdl", ".slop-mcp.local.kdl"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConfigFile {
    Text(String),
    /// It is there, but is too long, not UTF-8, no regular file or not ours to read.
    Unreadable,
}

/// The files that define command-line tools for a slop-mcp that starts in `directory`.
pub fn read_cli_files(directory: &Path) -> Vec<ConfigFile> {
    let folders = user_folder().into_iter().chain([directory.join(".slop-mcp")]);
    let mut paths = folders.flat_map(|folder| kdl_files_in(&folder.join("cli")));
    let mut files: Vec<ConfigFile> =
        paths.by_ref().take(MAX_CLI_FILES).filter_map(|path| read(&path)).collect();
    files.extend(paths.next().map(|_| ConfigFile::Unreadable));
    files
}

/// The files that register servers for a slop-mcp that starts in `directory`.
pub fn read_server_files(directory: &Path) -> Vec<ConfigFile> {
    let user = user_folder().map(|folder| folder.join("config.kdl"));
    let paths = user.into_iter().chain(PROJECT_FILES.map(|name| directory.join(name)));
    paths.filter_map(|path| read(&path)).collect()
}

/// Where slop-mcp probably started, for a shell that may have gone deeper since: the nearest
/// folder that registers servers, or else `directory` itself.
pub fn nearest_project(directory: &Path) -> &Path {
    let has_servers = |folder: &&Path| PROJECT_FILES.iter().any(|name| folder.join(name).exists());
    directory.ancestors().find(has_servers).unwrap_or(directory)
}

fn user_folder() -> Option<PathBuf> {
    let chosen = env::var_os("XDG_CONFIG_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    Some(chosen.or_else(|| Some(env::home_dir()?.join(".config")))?.join("slop-mcp"))
}

fn kdl_files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries
        .map(|entry| entry.path())
        .filter(|path| path.as_os_str().as_encoded_bytes().ends_with(b".kdl") && !path.is_dir())
        .collect();
    paths.sort();
    paths
}

/// `None` if there is no such file.
fn read(path: &Path) -> Option<ConfigFile> {
    match contents(path) {
        Ok(text) => Some(ConfigFile::Text(text)),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            None
        }
        Err(_) => Some(ConfigFile::Unreadable),
    }
}

fn contents(path: &Path) -> io::Result<String> {
    // Opening a FIFO would wait for its writer.
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(ErrorKind::InvalidData.into());
    }
    io::read_to_string(File::open(path)?.take(MAX_FILE_BYTES))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kdl_files_come_in_the_order_of_their_names() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["b.kdl", "a.kdl", "B2.kdl", "c.kdl.bak"] {
            fs::write(folder.path().join(name), "").unwrap();
        }
        fs::create_dir(folder.path().join("d.kdl")).unwrap();
        let expected = ["B2.kdl", "a.kdl", "b.kdl"].map(|name| folder.path().join(name));
        assert_eq!(kdl_files_in(folder.path()), expected);
    }

    #[test]
    fn a_missing_file_is_told_from_an_unreadable_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.kdl");
        assert_eq!(read(&path), None);
        for bytes in [b"// \xe9".to_vec(), vec![b' '; MAX_FILE_BYTES as usize + 1]] {
            fs::write(&path, bytes).unwrap();
            assert_eq!(read(&path), Some(ConfigFile::Unreadable));
        }
    }

    #[cfg(unix)]
    #[test]
    fn a_fifo_is_not_waited_for() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.kdl");
        assert!(std::process::Command::new("mkfifo").arg(&path).status().unwrap().success());
        assert_eq!(read(&path), Some(ConfigFile::Unreadable));
    }
}
