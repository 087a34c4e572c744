//! The `install`, `uninstall` and `doctor` commands.

use std::fs::File;
use std::path::PathBuf;
use std::{env, io};

use argh::{EarlyExit, FromArgs};

use super::output::{FAILURE, NAME, fail, say};
use crate::install::{self, Goal, Host, Mode, Output, Request, Scope, Trust};
use crate::settings::{self, Flags};

/// Puts the guard around every entry that starts slop-mcp, for this user and in this project, and
/// adds the hooks. Any option of the guard's own, such as --assist, is written into the entries.
#[derive(FromArgs)]
#[argh(
    help_triggers("-h", "--help"),
    usage = "[--host HOST] [--scope SCOPE] [--dry-run] [GUARD OPTIONS]",
    example = "{command_name} --scope user --discovery auto --audit-file ~/audit.jsonl"
)]
struct Install {
    /// one of the hosts below; may be repeated; default: all
    #[argh(option)]
    host: Vec<&'static Host>,
    /// user or project: change only those files; default: both
    #[argh(option)]
    scope: Option<Scope>,
    /// show the changes, and write nothing
    #[argh(switch)]
    dry_run: bool,
}

/// Takes out what install put in, and keeps every other edit.
#[derive(FromArgs)]
#[argh(help_triggers("-h", "--help"))]
struct Uninstall {
    /// one of the hosts below; may be repeated; default: all
    #[argh(option)]
    host: Vec<&'static Host>,
    /// user or project: change only those files; default: both
    #[argh(option)]
    scope: Option<Scope>,
    /// show the changes, and write nothing
    #[argh(switch)]
    dry_run: bool,
}

/// Looks for unguarded copies of slop-mcp and missing hooks. Starts each of your guarded entries,
/// and proves that it refuses a blind call.
#[derive(FromArgs)]
#[argh(help_triggers("-h", "--help"))]
struct Doctor {
    /// one of the hosts below; may be repeated; default: all
    #[argh(option)]
    host: Vec<&'static Host>,
    /// also start the commands and servers that this project supplies
    #[argh(switch)]
    trust_project: bool,
    /// print the findings as JSON
    #[argh(switch)]
    json: bool,
}

/// Runs `install`. The guard's options are checked before they are written into any entry, because
/// with a bad one the host would later say only that the server failed to start.
pub fn install(words: &[&str]) -> Result<i32, EarlyExit> {
    let (for_guard, own) = Flags::split(words);
    let Install { host, scope, dry_run } = parse("install", &own)?;
    let mut flags = Flags::parse(&for_guard)?;
    flags.audit_file = flags.audit_file.map(|path| anchor("--audit-file", path)).transpose()?;
    flags.config = flags.config.map(|path| anchor("--config", path)).transpose()?;
    if let Err(error) = check_start(&flags) {
        return Ok(fail(
            format!("{error}\nThe guard would not start, so nothing was changed."),
            FAILURE,
        ));
    }
    Ok(change(&Request { goal: Goal::Install(flags.into()), hosts: host, scope }, dry_run))
}

pub fn uninstall(words: &[&str]) -> Result<i32, EarlyExit> {
    let Uninstall { host, scope, dry_run } = parse("uninstall", words)?;
    Ok(change(&Request { goal: Goal::Uninstall, hosts: host, scope }, dry_run))
}

fn change(request: &Request, is_dry_run: bool) -> i32 {
    let mode = if is_dry_run { Mode::DryRun } else { Mode::Write };
    show(install::change(request, mode), Output::to_string)
}

pub fn doctor(words: &[&str]) -> Result<i32, EarlyExit> {
    let Doctor { host, trust_project, json } = parse("doctor", words)?;
    let trust = if trust_project { Trust::Project } else { Trust::UserOnly };
    Ok(show(install::doctor(host, trust), if json { Output::to_json } else { Output::to_string }))
}

/// Parses a command's own options, and adds the list of hosts to its help.
fn parse<T: FromArgs>(command: &str, words: &[&str]) -> Result<T, EarlyExit> {
    T::from_args(&[NAME, command], words).map_err(|mut exit| {
        if exit.status.is_ok() {
            exit.output += &format!("\nHosts:\n  {}\n", install::host_names());
        }
        exit
    })
}

/// Makes `path` absolute unless it starts with `~`, since hosts start the guard in any directory.
fn anchor(flag: &str, path: PathBuf) -> Result<PathBuf, EarlyExit> {
    if path.starts_with("~") {
        return Ok(path);
    }
    std::path::absolute(path).map_err(|error| format!("{flag}: {error}").into())
}

/// Checks that a guard with these flags could read its settings and write its audit file.
fn check_start(flags: &Flags) -> io::Result<()> {
    let settings = settings::load(flags, &env::current_dir()?).map_err(io::Error::other)?;
    let Some(file) = settings.audit_file.value else { return Ok(()) };
    let writable = match file.ancestors().find(|path| path.exists()) {
        Some(folder) if folder != file => tempfile::tempfile_in(folder).map(drop),
        // A pipe or a device is not tried, since opening it could block or have an effect.
        _ if !file.is_file() && !file.is_dir() => Ok(()),
        _ => File::options().append(true).open(&file).map(drop),
    };
    writable.map_err(|error| {
        io::Error::other(format!("cannot write the audit file {}: {error}", file.display()))
    })
}

fn show(output: io::Result<Output>, render: fn(&Output) -> String) -> i32 {
    match output {
        Ok(output) => say(&render(&output), if output.has_problem() { FAILURE } else { 0 }),
        Err(error) => fail(error, FAILURE),
    }
}
