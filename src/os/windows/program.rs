//! Resolves a command's name to a program file.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

/// The extensions that Windows can start, in the order in which cmd.exe tries them. `PATHEXT` is
/// not used, because hosts built on the MCP TypeScript SDK do not pass it to the guard.
const ENDINGS: [&str; 4] = ["com", "exe", "bat", "cmd"];

/// Unlike `Command::new`, this finds `npx` as `npx.cmd`.
pub fn command(program: &OsStr) -> io::Result<Command> {
    let search_path = env::var_os("PATH").unwrap_or_default();
    Ok(Command::new(find(program.as_ref(), &search_path).ok_or(io::ErrorKind::NotFound)?))
}

fn find(program: &Path, search_path: &OsStr) -> Option<PathBuf> {
    if program.components().count() > 1 {
        return with_ending(program);
    }
    let mut folders = env::split_paths(search_path).filter(|path| !path.as_os_str().is_empty());
    folders.find_map(|folder| with_ending(&folder.join(program)))
}

/// Returns `path` if it is a file with one of `ENDINGS`, or else tries appending each ending. So
/// `npx` resolves to `npx.cmd`, not to npm's shell script `npx`, which Windows cannot start.
fn with_ending(path: &Path) -> Option<PathBuf> {
    let given = path.extension().unwrap_or_default();
    if ENDINGS.iter().any(|ending| given.eq_ignore_ascii_case(ending)) && path.is_file() {
        return Some(path.into());
    }
    let candidates = ENDINGS.map(|ending| {
        let mut name = path.as_os_str().to_owned();
        name.push(format!(".{ending}"));
        PathBuf::from(name)
    });
    candidates.into_iter().find(|candidate| candidate.is_file())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_folder_with_a_file_that_can_start_wins() {
        let [first, second] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let (first, second) = (first.path(), second.path());
        for (folder, name) in
            [(first, "npx"), (first, "npx.cmd"), (second, "npx.exe"), (second, "python3.12.exe")]
        {
            std::fs::write(folder.join(name), "").unwrap();
        }
        let search_path = env::join_paths([first, second]).unwrap();
        let found = |name: &str| find(name.as_ref(), &search_path);
        assert_eq!(found("npx"), Some(first.join("npx.cmd")));
        assert_eq!(found("npx.EXE"), Some(second.join("npx.EXE")));
        assert_eq!(found("python3.12"), Some(second.join("python3.12.exe")));
        assert_eq!(find(&second.join("npx"), "".as_ref()), Some(second.join("npx.exe")));
        assert_eq!(found("uvx"), None);
    }
}
