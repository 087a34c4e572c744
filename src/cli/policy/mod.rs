//! The `policy` command: the settings in force, and what they say of a tool.

mod in_force;
mod tool_verdicts;
mod verdict;

use std::ffi::OsString;
use std::fmt::{self, Display};
use std::time::Instant;

use argh::{EarlyExit, FromArgs};
use serde::Serialize;

use super::guard::load_settings;
use super::inventory::{self, Inventory};
use super::output::{FAILURE, NAME, fail, say, warn};
use crate::gate::Preview;
use crate::gate::policy::Policy;
use crate::relay::script_file;
use crate::report::columns::{self, Align};
use crate::settings::{Flags, Merged};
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
    #[argh(positional)]
    tool: Option<String>,
}

enum Form {
    Settings,
    OneTool(Target),
    /// This holds the command that starts slop-mcp, which is empty for the default.
    AllTools(Vec<OsString>),
}

pub fn run(words: &[&str], command: Vec<OsString>) -> Result<i32, EarlyExit> {
    let (guard_words, own_words) = Flags::split(words);
    let options = Options::from_args(&[NAME, "policy"], &own_words)?;
    let flags = Flags::parse(&guard_words)?;
    let form = options.form(command)?;
    let merged = match load_settings(&flags) {
        Ok(merged) => merged,
        Err(error) => return Ok(fail(error, FAILURE)),
    };
    let policy = merged.gate().policy;
    Ok(match form {
        Form::Settings => options.print(&InForce::of(&merged), 0),
        Form::OneTool(target) => {
            warn_if_observing(&merged);
            let preview = preview(&policy, &Listing::default());
            options.print(&Verdict::of(&policy, &preview, &target), 0)
        }
        Form::AllTools(command) => match Inventory::take(&command) {
            Ok(inventory) => {
                warn_if_observing(&merged);
                let verdicts = ToolVerdicts::of(&policy, inventory);
                options.print(&verdicts, if verdicts.has_unmatched_globs() { FAILURE } else { 0 })
            }
            Err(message) => fail(message, FAILURE),
        },
    })
}

fn preview(policy: &Policy, known: &Listing<'_>) -> Preview {
    Preview::new(policy, known, |path| script_file::read(path.as_ref()), Instant::now())
}

/// Every form of the command prints three columns.
fn write_table(
    out: &mut fmt::Formatter<'_>,
    rows: impl Iterator<Item = [String; 3]>,
) -> fmt::Result {
    out.write_str(&columns::lay_out([Align::Left; 3], rows))
}

fn warn_if_observing(merged: &Merged) {
    if merged.observe.value {
        warn("`observe` is on, so verdicts are recorded and not enforced.");
    }
}

impl Options {
    fn form(&self, command: Vec<OsString>) -> Result<Form, EarlyExit> {
        let usage_error = |text: &str| Err(text.to_owned().into());
        match &self.tool {
            Some(_) if self.tools => usage_error("Give either SERVER/TOOL or --tools."),
            None if self.tools => Ok(Form::AllTools(command)),
            _ if !command.is_empty() => usage_error("A command after -- needs --tools."),
            None => Ok(Form::Settings),
            // A glob would be judged as if it were a tool's name, and "allowed" would mislead.
            Some(name) if name.contains('*') => usage_error(&format!(
                "{name} is a glob. Name one tool, or give --tools to judge them all."
            )),
            Some(name) => match name.split_once('/') {
                Some((server, tool)) if !server.is_empty() && !tool.is_empty() => {
                    Ok(Form::OneTool(Target::new(server, tool)))
                }
                _ => usage_error(&format!("Expected SERVER/TOOL, not {name}.")),
            },
        }
    }

    fn print(&self, answer: &(impl Serialize + Display), status: i32) -> i32 {
        if !self.json {
            return say(&answer.to_string(), status);
        }
        match serde_json::to_string_pretty(answer) {
            Ok(json) => say(&format!("{json}\n"), status),
            Err(error) => fail(error, FAILURE),
        }
    }
}
