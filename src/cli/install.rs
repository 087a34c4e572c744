//! The `install`, `uninstall` and `doctor` commands.

use std::env;
use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use argh::FromArgs;

use super::output::{FAILURE, print_with_status};
use super::usage::{self, Usage};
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

/// Looks for unguarded entries of slop-mcp and missing hooks. Starts each of your guarded entries,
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

/// Runs `install`. The guard's options are checked before they are written into any entry. A bad
/// option would otherwise surface later, in a host that says only that the server failed to start.
pub fn install(words: &[&str]) -> Result<i32> {
    let (guard_words, install_words) = Flags::split(words);
    let Install { host, scope, dry_run } = parse("install", &install_words)?;
    let mut flags = Flags::parse(&guard_words).map_err(Usage)?;
    flags.audit_file =
        flags.audit_file.map(|path| make_absolute("--audit-file", path)).transpose()?;
    flags.config = flags.config.map(|path| make_absolute("--config", path)).transpose()?;
    check_start(&flags).map_err(|error| {
        anyhow!("{error:#}\nThe guard would not start, so nothing was changed.")
    })?;
    change(&Request { goal: Goal::Install(flags.into()), hosts: host, scope }, dry_run)
}

pub fn uninstall(words: &[&str]) -> Result<i32> {
    let Uninstall { host, scope, dry_run } = parse("uninstall", words)?;
    change(&Request { goal: Goal::Uninstall, hosts: host, scope }, dry_run)
}

fn change(request: &Request, is_dry_run: bool) -> Result<i32> {
    let mode = if is_dry_run { Mode::DryRun } else { Mode::Write };
    let output = install::install_or_uninstall(request, mode)?;
    Ok(print_with_status(&output.to_string(), status_of(&output)))
}

pub fn doctor(words: &[&str]) -> Result<i32> {
    let Doctor { host, trust_project, json } = parse("doctor", words)?;
    let trust = if trust_project { Trust::Project } else { Trust::UserOnly };
    let output = install::doctor(host, trust)?;
    let text = if json { output.to_json()? } else { output.to_string() };
    Ok(print_with_status(&text, status_of(&output)))
}

fn status_of(output: &Output) -> i32 {
    if output.has_problem() { FAILURE } else { 0 }
}

/// Parses a command's own options, and adds the list of hosts to its help.
fn parse<T: FromArgs>(command: &str, words: &[&str]) -> Result<T, Usage> {
    let hosts = format!("\nHosts:\n  {}\n", install::host_names());
    usage::parse(command, words).map_err(|usage| usage.with_more_help(&hosts))
}

/// Makes `path` absolute, since a host may start the guard in any directory. A path that starts
/// with `~` is left for the guard to expand.
fn make_absolute(flag: &str, path: PathBuf) -> Result<PathBuf> {
    if path.starts_with("~") {
        return Ok(path);
    }
    std::path::absolute(path).map_err(|error| Usage::error(format!("{flag}: {error}")))
}

/// Checks that a guard with these flags could read its settings and write its audit file.
fn check_start(flags: &Flags) -> Result<()> {
    let settings = settings::load(flags, &env::current_dir()?)?;
    let Some(file) = settings.audit_file.value else { return Ok(()) };
    let writable = match file.ancestors().find(|path| path.exists()) {
        Some(folder) if folder != file => tempfile::tempfile_in(folder).map(drop),
        // A FIFO or a device is not tested, since opening it could block or have a side effect.
        _ if !file.is_file() && !file.is_dir() => Ok(()),
        _ => File::options().append(true).open(&file).map(drop),
    };
    writable.with_context(|| format!("cannot write the audit file {}", file.display()))
}
