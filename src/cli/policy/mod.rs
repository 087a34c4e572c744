//! The `policy` command: the settings in force, and what they say of a tool.

mod in_force;
mod tool_verdicts;
mod verdict;

use std::env;
use std::ffi::OsString;
use std::fmt::Display;
use std::time::Instant;

use anyhow::Result;
use argh::FromArgs;
use serde::Serialize;

use super::guard::load_settings;
use super::inventory::Inventory;
use super::output::{FAILURE, print_with_status, warn};
use super::usage::{self, Usage};
use crate::audit::indented_json;
use crate::gate::Preview;
use crate::gate::settings::Settings;
use crate::relay::script_file;
use crate::report::columns::{self, Align};
use crate::settings::{Flags, WatchedLock};
use crate::slop::Target;
use crate::slop::discovery::Listing;
use in_force::InForce;
use tool_verdicts::ToolVerdicts;
use verdict::Verdict;

/// Shows the settings in force in this directory, each with its source. Any option of the guard's
/// own, such as --deny, is added to what the files set.
#[derive(FromArgs)]
#[argh(
    help_triggers("-h", "--help"),
    usage = "[--json] [GUARD OPTIONS] [SERVER/TOOL | --tools [-- COMMAND [ARG...]]]",
    example = "{command_name} github/delete_repo",
    example = "{command_name} --tools -- npx -y @standardbeagle/slop-mcp serve"
)]
struct Options {
    /// print JSON
    #[argh(switch)]
    json: bool,
    /// start slop-mcp, and judge every tool that it has; exits 1 if a glob matches nothing
    #[argh(switch)]
    tools: bool,
    /// say whether this SERVER/TOOL is denied, asked about or allowed, and by which glob
    #[argh(positional, from_str_fn(parse_tool))]
    tool: Option<Target>,
}

pub fn run(words: &[&str], command: Vec<OsString>) -> Result<i32> {
    let (guard_words, own_words) = Flags::split(words);
    let options: Options = usage::parse("policy", &own_words)?;
    let flags = Flags::parse(&guard_words).map_err(Usage)?;
    if options.tools && options.tool.is_some() {
        return Err(Usage::error("Give either SERVER/TOOL or --tools."));
    }
    if !options.tools && !command.is_empty() {
        return Err(Usage::error("A command after -- needs --tools."));
    }
    options.answer(&flags, &command)
}

fn parse_tool(name: &str) -> Result<Target, String> {
    match name.split_once('/') {
        // A glob is rejected, since it would be judged as one literal name. The answer could then
        // be "allowed" although some of the tools that it matches are denied.
        _ if name.contains('*') => {
            Err("It is a glob. Name one tool, or give --tools to judge them all.".into())
        }
        Some((server, tool)) if !server.is_empty() && !tool.is_empty() => {
            Ok(Target::new(server, tool))
        }
        _ => Err("Expected SERVER/TOOL.".into()),
    }
}

fn table(rows: impl IntoIterator<Item = [String; 3]>) -> String {
    columns::lay_out([Align::Left; 3], rows)
}

impl Options {
    /// Prints the answer, and returns the status to exit with.
    fn answer(&self, flags: &Flags, command: &[OsString]) -> Result<i32> {
        let merged = load_settings(flags)?;
        // The lock file is read even if only the settings are shown, so that `policy` reports a
        // broken lock file. Users run `policy` to learn why the guard does not start.
        let lock = WatchedLock::open(&env::current_dir().unwrap_or_default())?.current;
        if !self.tools && self.tool.is_none() {
            return self.print(&InForce::of(&merged), 0);
        }
        if merged.observe.value {
            warn("`observe` is on, so verdicts are recorded and not enforced.");
        }
        let settings = Settings { lock, ..merged.gate_settings() };
        let policy = settings.policy.clone();
        let preview = |known: &[Listing<'_>]| {
            Preview::new(settings, known, |path| script_file::read(path.as_ref()), Instant::now())
        };
        if let Some(tool) = &self.tool {
            return self.print(&Verdict::of(&policy, &preview(&[]), tool), 0);
        }
        let inventory = Inventory::take(command)?;
        let verdicts = ToolVerdicts::of(&policy, &preview(&inventory.listings()), inventory);
        self.print(&verdicts, if verdicts.has_unmatched_globs() { FAILURE } else { 0 })
    }

    fn print(&self, answer: &(impl Serialize + Display), status: i32) -> Result<i32> {
        let text = if self.json { indented_json(answer)? } else { answer.to_string() };
        Ok(print_with_status(&text, status))
    }
}
