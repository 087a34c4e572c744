//! The `report` command.

use std::ffi::OsString;
use std::path::PathBuf;

use argh::{EarlyExit, FromArgs};

use super::output::{FAILURE, NAME, fail, say, warn};
use crate::report::{self, Since};

/// Summarises audit records: what was refused and why, what was guessed, and time per tool.
#[derive(FromArgs)]
#[argh(
    help_triggers("-h", "--help"),
    example = "{command_name} audit.jsonl",
    example = "{command_name} --since 24h --refused audit.jsonl"
)]
struct Report {
    /// count only records since a time ago (24h, 7d) or a date in UTC (2026-12-01)
    #[argh(option)]
    since: Option<Since>,
    /// list each refusal: when, where, tool, rule and glob
    #[argh(switch)]
    refused: bool,
    /// print JSON
    #[argh(switch)]
    json: bool,
    /// audit files or saved stderr; default: standard input
    #[argh(positional)]
    files: Vec<PathBuf>,
}

/// `more_files` are the words after `--`.
pub fn run(words: &[&str], more_files: Vec<OsString>) -> Result<i32, EarlyExit> {
    // argh takes a lone dash for an option.
    let named: Vec<&str> = words.iter().copied().filter(|word| *word != "-").collect();
    let Report { since, refused, json, mut files } = Report::from_args(&[NAME, "report"], &named)?;
    files.extend(more_files.into_iter().map(PathBuf::from));
    if files.is_empty() || named.len() < words.len() {
        files.push("-".into());
    }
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
