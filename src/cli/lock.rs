//! The `lock` command: writes the lock file from the servers' tools, or checks it against them.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;

use anyhow::{Context, Result, bail};
use argh::FromArgs;

use super::guard::load_settings;
use super::inventory::Inventory;
use super::output::{FAILURE, NAME, print_with_status};
use super::usage;
use crate::lock::Lock;
use crate::settings::{Flags, LockFile};
use crate::text::{counted, display_name, escape_controls};

const NOT_REGISTERED: &str =
    "slop-mcp has no such server here. If it is gone for good, delete it from the file.";

/// Starts slop-mcp and its servers, and writes each tool's description and input schema to
/// .slop-mcp-guard.lock. The guard then refuses any tool of those servers that is new or differs.
#[derive(FromArgs)]
#[argh(
    help_triggers("-h", "--help"),
    usage = "[--check] [-- COMMAND [ARG...]]",
    example = "{command_name} -- npx -y @standardbeagle/slop-mcp serve"
)]
struct Options {
    /// write nothing, and exit 1 if a tool was added, changed or removed
    #[argh(switch)]
    check: bool,
}

pub fn run(words: &[&str], command: Vec<OsString>) -> Result<i32> {
    let options: Options = usage::parse("lock", words)?;
    // The settings are loaded only to report a broken settings file clearly. `Inventory::take` runs
    // slop-mcp through a guard process, which would fail to start with such a file.
    load_settings(&Flags::default())?;
    let file = LockFile::find(&env::current_dir()?);
    let (path, old) = (file.path.display(), file.read()?);
    let is_first = old.is_none();
    if is_first && options.check {
        bail!("there is no {path} to check. Write it with `{NAME} lock`.");
    }
    let mut lock = old.unwrap_or_default();
    let mut inventory = Inventory::take(&command)?;
    let servers = inventory.definitions();
    let skipped = skipped_servers(&lock, &inventory);
    if servers.is_empty() {
        print_with_status(&skipped, FAILURE);
        bail!("slop-mcp listed the tools of no server in this folder.");
    }
    let tools = counted(servers.values().map(|tools| tools.len() as u64).sum(), "tool");
    let counts = format!("{tools} of {}", counted(servers.len() as u64, "server"));
    let differences: BTreeMap<_, _> =
        servers.into_iter().flat_map(|(server, tools)| lock.replace(&server, tools)).collect();
    let (summary, status) = if !options.check {
        file.write(&lock).with_context(|| format!("cannot write {path}"))?;
        (format!("Locked {counts} in {path}."), 0)
    } else if differences.is_empty() {
        (format!("Checked {counts}. None differs from {path}."), 0)
    } else {
        (format!("{path} is out of date. Run `{NAME} lock`, and review its diff."), FAILURE)
    };
    // When the lock file is first written every tool is new, so the differences are not listed.
    let differences = differences.iter().filter(|_| !is_first);
    let lines: String = differences.map(|(tool, how)| format!("{tool}: {how}\n")).collect();
    Ok(print_with_status(&format!("{lines}{skipped}{summary}\n"), status))
}

/// One line, with the reason, for each server whose tools could not be listed. The lock file keeps
/// whatever it already has for these servers.
fn skipped_servers(lock: &Lock, inventory: &Inventory) -> String {
    // A server that is in the lock file but not registered here is skipped rather than removed. It
    // may be a teammate's server, or belong to another folder of the repository.
    let unregistered = lock.servers().keys().filter(|server| !inventory.has_server(server));
    let mut skipped = inventory.unlisted.clone();
    skipped.extend(unregistered.map(|server| (server.clone(), NOT_REGISTERED.into())));
    let line = |(server, reason): (&String, &String)| {
        let (server, reason) = (display_name(server), escape_controls(reason));
        format!("{server} was skipped, and keeps any entries: {reason}\n")
    };
    skipped.iter().map(line).collect()
}
