//! The `report` command: its options, which files it reads, and its exit status.

use std::ffi::OsString;
use std::io::{self, BufRead, IsTerminal};
use std::path::PathBuf;

use anyhow::{Context, Result};
use argh::FromArgs;
use strum::VariantNames;

use super::guard::load_settings;
use super::output::{FAILURE, fail, warn, write_with_status};
use super::usage;
use crate::audit::fields::Rule;
use crate::gate::policy::ToolPattern;
use crate::report::{self, Report, Since, View};
use crate::settings::{self, Flags};
use crate::shell;

/// The exit status when `--fail-on` finds its rule.
const RULE_FOUND: i32 = 3;
const NO_FILE: &str = "there is no audit file to read. Name one, or set `audit-file` in \
    ~/.config/slop-mcp-guard/config.toml and restart your host.";

/// Reads audit records, and shows what the agent ran, what the guard stopped, and why.
#[derive(FromArgs)]
#[argh(
    help_triggers("-h", "--help"),
    example = "{command_name} --since 24h --calls",
    example = "{command_name} --fail-on denied audit.jsonl",
    error_code(3, "A rule of --fail-on was broken.")
)]
struct Options {
    /// count only recent records: give an age (24h, 7d) or a first date in UTC (2026-12-01)
    #[argh(option)]
    since: Option<Since>,
    /// count only the tools that match a glob, such as 'db/*'; may be repeated
    #[argh(option, arg_name = "glob")]
    tool: Vec<ToolPattern>,
    /// list each call: when, where, the tool, and what became of it
    #[argh(switch)]
    calls: bool,
    /// list only the calls that were refused or observed
    #[argh(switch)]
    refused: bool,
    /// exit 3 if a call was refused or observed under a rule, such as denied; may be repeated
    #[argh(option, arg_name = "rule", from_str_fn(known_rule))]
    fail_on: Vec<String>,
    /// print JSON
    #[argh(switch)]
    json: bool,
    /// audit files or saved stderr; default: standard input or, if that is empty, the audit-file
    /// of your settings
    #[argh(positional)]
    files: Vec<PathBuf>,
}

/// Runs `report`. `more_files` are the words after `--`, which are read as further file names.
pub fn run(words: &[&str], more_files: Vec<OsString>) -> Result<i32> {
    // argh would parse a lone `-` as an option, so it is removed here and added to the files below.
    let named: Vec<&str> = words.iter().copied().filter(|word| *word != "-").collect();
    let Options { since, tool: tools, calls, refused, fail_on, json, mut files } =
        usage::parse("report", &named)?;
    files.extend(more_files.into_iter().map(PathBuf::from));
    if named.len() < words.len() {
        files.push("-".into());
    }
    let files = files_to_read(&files)?;
    let view = match (refused, calls) {
        (true, _) => View::Refusals,
        (false, true) => View::Calls,
        (false, false) => View::Summary,
    };
    let options = report::Options { files, since, tools, view, json };
    let report = Report::read(&options)?;
    report.warnings().iter().for_each(warn);
    let status = match fail_on.iter().find(|rule| report.has_rule(rule)) {
        Some(rule) => fail(format!("the log has a call that broke the rule {rule}."), RULE_FOUND),
        None if report.found_records() => 0,
        None => FAILURE,
    };
    Ok(write_with_status(|out| report.write(out), status))
}

fn known_rule(name: &str) -> Result<String, String> {
    let rules = [Rule::VARIANTS, shell::Rule::VARIANTS].concat();
    if rules.contains(&name) {
        return Ok(name.into());
    }
    Err(format!("expected one of {}", rules.join(", ")))
}

/// Returns the files that the user named, or else `-` if data is piped in, or else the audit file
/// from the settings. An empty stdin, as under cron, does not count as piped data.
fn files_to_read(given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    if !given.is_empty() {
        return given.iter().map(|path| Ok(settings::expand_home(path)?)).collect();
    }
    let stdin = io::stdin();
    if !stdin.is_terminal() && stdin.lock().fill_buf().is_ok_and(|bytes| !bytes.is_empty()) {
        return Ok(vec!["-".into()]);
    }
    Ok(vec![load_settings(&Flags::default())?.audit_file.value.context(NO_FILE)?])
}
