//! The `report` command.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use argh::{EarlyExit, FromArgs};

use super::guard::load_settings;
use super::output::{FAILURE, NAME, fail, say, warn};
use crate::report::{self, Since};
use crate::settings::{self, Flags};

const NO_FILE: &str = "there is no audit file to read. Name one, or set `audit-file` in \
    ~/.config/slop-mcp-guard/config.toml and restart your host.";

/// Summarises audit records: what was refused and why, what was guessed, and time per tool.
#[derive(FromArgs)]
#[argh(
    help_triggers("-h", "--help"),
    example = "{command_name} audit.jsonl",
    example = "{command_name} --since 24h --refused audit.jsonl"
)]
struct Options {
    /// count only records since a time ago (24h, 7d) or a date in UTC (2026-12-01)
    #[argh(option)]
    since: Option<Since>,
    /// list each refusal: when, where, tool, rule and glob
    #[argh(switch)]
    refused: bool,
    /// print JSON
    #[argh(switch)]
    json: bool,
    /// audit files or saved stderr; default: standard input or, at a terminal, the audit-file
    /// of your settings
    #[argh(positional)]
    files: Vec<PathBuf>,
}

/// `more_files` are the words after `--`.
pub fn run(words: &[&str], more_files: Vec<OsString>) -> Result<i32, EarlyExit> {
    // argh takes a lone dash for an option.
    let named: Vec<&str> = words.iter().copied().filter(|word| *word != "-").collect();
    let Options { since, refused, json, mut files } =
        Options::from_args(&[NAME, "report"], &named)?;
    files.extend(more_files.into_iter().map(PathBuf::from));
    if named.len() < words.len() {
        files.push("-".into());
    }
    let files = match files_to_read(&files) {
        Ok(files) if files.is_empty() => return Ok(fail(NO_FILE, FAILURE)),
        Ok(files) => files,
        Err(error) => return Ok(fail(error, FAILURE)),
    };
    Ok(match report::read(&report::Options { files, since, refused, json }) {
        Ok(report) => {
            for warning in &report.warnings {
                warn(warning);
            }
            say(&report.text, if report.found_records { 0 } else { FAILURE })
        }
        Err(error) => fail(error, FAILURE),
    })
}

/// Nobody types records, so at a terminal the default is the audit file, if the settings name one.
fn files_to_read(given: &[PathBuf]) -> Result<Vec<PathBuf>, settings::Error> {
    if !given.is_empty() {
        given.iter().map(|path| settings::expand_home(path)).collect()
    } else if io::stdin().is_terminal() {
        Ok(Vec::from_iter(load_settings(&Flags::default())?.audit_file.value))
    } else {
        Ok(vec!["-".into()])
    }
}
