//! The `lock` command: writes the lock file from the servers' tools, or checks it against them.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;

use anyhow::{Context, Result, bail};
use argh::FromArgs;

use super::guard::load_settings;
use super::inventory::Inventory;
use super::output::{FAILURE, NAME, say};
use super::usage;
use crate::lock::{Difference, Lock};
use crate::settings::{Flags, LockFile};
use crate::slop::Target;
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

/// What bringing a lock up to date has found.
#[derive(Default)]
struct Update {
    listed_servers: u64,
    listed_tools: u64,
    differences: BTreeMap<Target, Difference>,
    /// The servers whose entries stay as they were, each with the reason.
    unlisted: BTreeMap<String, String>,
}

pub fn run(words: &[&str], command: Vec<OsString>) -> Result<i32> {
    let options: Options = usage::parse("lock", words)?;
    // The settings are loaded only to report a broken file early. `Inventory::take` starts slop-mcp
    // behind a guard, which would not start with such a file.
    load_settings(&Flags::default())?;
    let file = LockFile::find(&env::current_dir()?);
    let (path, old) = (file.path.display(), file.read()?);
    let is_first = old.is_none();
    if is_first && options.check {
        bail!("there is no {path} to check. Write it with `{NAME} lock`.");
    }
    let mut lock = old.unwrap_or_default();
    let update = Update::of(&mut lock, &Inventory::take(&command)?);
    if update.listed_servers == 0 {
        say(&update.unlisted_lines(), FAILURE);
        bail!("slop-mcp listed the tools of no server in this folder.");
    }
    let counts = format!(
        "{} of {}",
        counted(update.listed_tools, "tool"),
        counted(update.listed_servers, "server")
    );
    let (summary, status) = if !options.check {
        file.write(&lock).with_context(|| format!("cannot write {path}"))?;
        (format!("Locked {counts} in {path}."), 0)
    } else if update.differences.is_empty() {
        (format!("Checked {counts}. None differs from {path}."), 0)
    } else {
        (format!("{path} is out of date. Run `{NAME} lock`, and review its diff."), FAILURE)
    };
    // In a first lock every tool is new, so the differences are not listed.
    let differences = update.differences.iter().filter(|_| !is_first);
    let lines: String = differences.map(|(tool, how)| format!("{tool}: {how}\n")).collect();
    Ok(say(&format!("{lines}{}{summary}\n", update.unlisted_lines()), status))
}

impl Update {
    fn of(lock: &mut Lock, inventory: &Inventory) -> Self {
        let mut update = Self::default();
        // A locked server that is not registered here keeps its entries. It may be a teammate's
        // own, or belong to another folder of the repository.
        let unregistered = lock.servers().keys().filter(|server| !inventory.has_server(server));
        update.unlisted.extend(unregistered.map(|server| (server.clone(), NOT_REGISTERED.into())));
        update.unlisted.extend(inventory.unlisted.clone());
        for (server, tools) in inventory.definitions() {
            match tools {
                Ok(tools) => {
                    update.listed_servers += 1;
                    update.listed_tools += tools.len() as u64;
                    update.differences.extend(lock.replace(server, tools));
                }
                Err(reason) => {
                    update.unlisted.insert(server.into(), reason.into());
                }
            }
        }
        update
    }

    fn unlisted_lines(&self) -> String {
        let line = |(server, reason): (&String, &String)| {
            format!(
                "{} was skipped, and keeps any entries: {}\n",
                display_name(server),
                escape_controls(reason)
            )
        };
        self.unlisted.iter().map(line).collect()
    }
}
