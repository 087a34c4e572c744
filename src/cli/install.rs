//! The `install`, `uninstall` and `doctor` commands.

use argh::{EarlyExit, FromArgs};

use super::guard::Guard;
use super::output::{FAILURE, NAME, fail, say};
use crate::install::{self, HostName};

/// Puts the guard around every entry that starts slop-mcp, for this user and in this project, and
/// adds the hooks. Any option of the guard's own, such as --assist, is written into the entries.
#[derive(FromArgs)]
#[argh(
    help_triggers("-h", "--help"),
    usage = "[--host HOST] [--dry-run] [GUARD OPTIONS]",
    example = "{command_name} --host claude --assist --audit-file ~/audit.jsonl"
)]
struct Install {
    /// claude, codex, gemini, cursor or claude-desktop; may be repeated; default: all
    #[argh(option)]
    host: Vec<HostName>,
    /// show the changes, and write nothing
    #[argh(switch)]
    dry_run: bool,
}

/// Takes out what install put in, and keeps every other edit.
#[derive(FromArgs)]
#[argh(help_triggers("-h", "--help"))]
struct Uninstall {
    /// claude, codex, gemini, cursor or claude-desktop; may be repeated; default: all
    #[argh(option)]
    host: Vec<HostName>,
    /// show the changes, and write nothing
    #[argh(switch)]
    dry_run: bool,
}

/// Looks for unguarded copies of slop-mcp and missing hooks. Starts each guarded entry, and proves
/// that it refuses a blind call.
#[derive(FromArgs)]
#[argh(help_triggers("-h", "--help"))]
struct Doctor {
    /// claude, codex, gemini, cursor or claude-desktop; may be repeated; default: all
    #[argh(option)]
    host: Vec<HostName>,
}

/// Parts the options of `install` from those for the guard, which are checked here and now.
pub fn install(words: &[&str]) -> Result<i32, EarlyExit> {
    let (mut own, mut others) = (Vec::new(), Vec::new());
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        match word {
            "--host" => own.extend([word].into_iter().chain(words.next())),
            "--dry-run" | "-h" | "--help" => own.push(word),
            _ => others.push(word),
        }
    }
    let install = Install::from_args(&[NAME, "install"], &own)?;
    let guard = Guard::from_args(&[NAME, "install"], &others)?.into_config(Vec::new())?;
    let mut options: Vec<String> = others.into_iter().map(String::from).collect();
    // Hosts start the guard in any directory, and it will not start without this file's folder.
    if let Some(at) = options.iter().position(|it| it == "--audit-file")
        && let Some(path) = guard.audit_file
    {
        let path = std::path::absolute(path).map_err(|error| format!("--audit-file: {error}"))?;
        if path.is_dir() || !path.parent().is_some_and(|folder| folder.is_dir()) {
            let path = path.display();
            return Err(
                format!("--audit-file: {path} is not a file in a folder that exists").into()
            );
        }
        options[at + 1] = path.display().to_string();
    }
    Ok(show(install::install(&install.host, install.dry_run, options)))
}

pub fn uninstall(words: &[&str]) -> Result<i32, EarlyExit> {
    let Uninstall { host, dry_run } = Uninstall::from_args(&[NAME, "uninstall"], words)?;
    Ok(show(install::uninstall(&host, dry_run)))
}

pub fn doctor(words: &[&str]) -> Result<i32, EarlyExit> {
    let Doctor { host } = Doctor::from_args(&[NAME, "doctor"], words)?;
    Ok(show(install::doctor(&host)))
}

fn show(page: Result<install::Page, String>) -> i32 {
    match page {
        Ok(page) => say(&page.text, if page.failed { FAILURE } else { 0 }),
        Err(error) => fail(error, FAILURE),
    }
}
