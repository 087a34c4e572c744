//! Finds and reads slop-mcp's KDL files, in the order in which slop-mcp loads them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::document;
use crate::os::{self, ReadError};

/// The size of the largest KDL file that is read. A file with a hundred servers takes about 10 KiB,
/// so real files stay far below it.
const MAX_FILE_MIB: u64 = 1;
const MAX_CLI_FILES: usize = 1024;
const PROJECT_FILES: [&str; 2] = [".slop-mcp.kdl", ".slop-mcp.local.kdl"];

/// A file's text, or the reason why the guard does not have it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConfigFile {
    Text(String),
    /// The guard cannot read the file, for example because it is not UTF-8. It assumes that
    /// slop-mcp cannot either, so that nothing in the file takes effect.
    Unreadable(String),
    /// The file is too large, or comes after `MAX_CLI_FILES` others. slop-mcp loads it but the
    /// guard does not, so it may define things that the guard does not know.
    OverLimit(String),
}

/// The files that define command-line tools for a slop-mcp that starts in `directory`.
pub fn read_cli_files(directory: &Path) -> Vec<ConfigFile> {
    cli_files(directory).map(|(_, file)| file).collect()
}

/// The files that register servers for a slop-mcp that starts in `directory`.
pub fn read_server_files(directory: &Path) -> Vec<ConfigFile> {
    server_files(directory).map(|(_, file)| file).collect()
}

/// The KDL files for `directory` that the guard cannot use, each with a reason such as "it is not
/// UTF-8". The guard does not know the servers or command-line tools in these files. Of the files
/// beyond `MAX_CLI_FILES`, only the first is listed.
pub fn unusable_files(directory: &Path) -> Vec<(PathBuf, String)> {
    let reason = |file| match file {
        ConfigFile::Text(text) if document::parse(&text).is_some() => None,
        ConfigFile::Text(_) => Some("it is not valid KDL 1".into()),
        ConfigFile::Unreadable(reason) | ConfigFile::OverLimit(reason) => Some(reason),
    };
    let files = server_files(directory).chain(cli_files(directory));
    files.filter_map(|(path, file)| Some((path, reason(file)?))).collect()
}

fn cli_files(directory: &Path) -> impl Iterator<Item = (PathBuf, ConfigFile)> {
    let folders = user_folder().into_iter().chain([directory.join(".slop-mcp")]);
    let mut paths: Vec<_> = folders.flat_map(|folder| kdl_files_in(&folder.join("cli"))).collect();
    let first_left_out = paths.split_off(paths.len().min(MAX_CLI_FILES)).into_iter().next();
    let reason = format!("{MAX_CLI_FILES} files of command-line tools come before it");
    let over_limit = first_left_out.map(|path| (path, ConfigFile::OverLimit(reason)));
    paths.into_iter().filter_map(read).chain(over_limit)
}

fn server_files(directory: &Path) -> impl Iterator<Item = (PathBuf, ConfigFile)> {
    let user = user_folder().map(|folder| folder.join("config.kdl"));
    user.into_iter().chain(PROJECT_FILES.map(|name| directory.join(name))).filter_map(read)
}

/// Guesses the folder in which slop-mcp started, since the agent's shell may have moved to a
/// subfolder. Returns the nearest folder, from `directory` upward, that has one of the
/// `PROJECT_FILES`, or `directory` if there is none.
pub fn nearest_project(directory: &Path) -> &Path {
    let has_servers = |folder: &&Path| PROJECT_FILES.iter().any(|name| folder.join(name).exists());
    directory.ancestors().find(has_servers).unwrap_or(directory)
}

/// slop-mcp's own folder, which is `~/.config/slop-mcp` unless `$XDG_CONFIG_HOME` is set.
pub fn user_folder() -> Option<PathBuf> {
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

/// Returns `None` if there is no such file.
fn read(path: PathBuf) -> Option<(PathBuf, ConfigFile)> {
    let file = match os::read_file(&path, MAX_FILE_MIB).map(String::from_utf8) {
        Ok(Ok(text)) => ConfigFile::Text(text),
        Ok(Err(_)) => ConfigFile::Unreadable("it is not UTF-8".into()),
        Err(ReadError::Missing | ReadError::BrokenLink) => return None,
        Err(error @ ReadError::TooLarge { .. }) => ConfigFile::OverLimit(error.to_string()),
        Err(error) => ConfigFile::Unreadable(error.to_string()),
    };
    Some((path, file))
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
    fn each_file_that_cannot_be_read_is_named_with_its_reason() {
        let folder = tempfile::tempdir().unwrap();
        let cli = folder.path().join(".slop-mcp/cli");
        fs::create_dir_all(&cli).unwrap();
        fs::write(folder.path().join(".slop-mcp.kdl"), "mcp {").unwrap();
        fs::write(cli.join("good.kdl"), "cli \"say\"").unwrap();
        fs::write(cli.join("large.kdl"), " ".repeat((1 << 20) + 1)).unwrap();
        fs::write(cli.join("latin.kdl"), b"// \xe9").unwrap();
        let mut found = unusable_files(folder.path());
        // Ignore any files from the real `~/.config/slop-mcp` of whoever runs the test.
        found.retain(|(path, _)| path.starts_with(&folder));
        let expected = [
            (folder.path().join(".slop-mcp.kdl"), "it is not valid KDL 1".into()),
            (cli.join("large.kdl"), "it is larger than 1 MiB".into()),
            (cli.join("latin.kdl"), "it is not UTF-8".into()),
        ];
        assert_eq!(found, expected);
    }
}
