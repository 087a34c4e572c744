//! The `report` command.

use std::ffi::OsString;
use std::path::PathBuf;

use argh::{EarlyExit, FromArgs};

use super::output::{FAILURE, NAME, fail, say, warn};
use crate::report;

/// Summarises audit records: what was refused and why, what was guessed, and time per tool.
#[derive(FromArgs)]
#[argh(help_triggers("-h", "--help"), example = "{command_name} audit.jsonl")]
struct Report {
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
    let Report { json, mut files } = Report::from_args(&[NAME, "report"], &named)?;
    files.extend(more_files.into_iter().map(PathBuf::from));
    if files.is_empty() || named.len() < words.len() {
        files.push("-".into());
    }
    Ok(match report::read(&files, json) {
        Ok(report) => {
            report.warnings.iter().for_each(warn);
            say(&report.text, if report.is_empty { FAILURE } else { 0 })
        }
        Err(error) => fail(error, FAILURE),
    })
}
