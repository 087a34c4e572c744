//! The main command: the guard around slop-mcp.

use std::env;
use std::ffi::OsString;

use anyhow::{Result, ensure};

use super::output::{NAME, fail, print_with_status, warn};
use super::usage::Usage;
use crate::relay;
use crate::settings::{Flags, Merged, Sources};
use crate::shell::serves_on_a_port;

const OTHER_COMMANDS: &str = "
Other commands, each with its own --help:
  install        guard slop-mcp in your hosts' configs, and add their hooks
  uninstall      undo that
  doctor         prove that slop-mcp is guarded
  policy         show the settings in force, and what they say of a tool
  lock           record each tool, so that one that changes is refused
  hook           deny shell commands that go around slop-mcp; hosts run this
  report         summarise audit records
  -V, --version  print the version
";

const PORT_CANNOT_BE_GUARDED: &str = "`slop-mcp serve --port` cannot be guarded, so it was not \
    started: its calls arrive over HTTP, and the guard sees only stdio. Remove --port (or -p), or \
    run slop-mcp without the guard.";

pub fn run(words: &[&str], command: Vec<OsString>) -> Result<i32> {
    if words.iter().any(|word| matches!(*word, "-V" | "--version")) {
        return Ok(print_with_status(&format!("{NAME} {}\n", env!("CARGO_PKG_VERSION")), 0));
    }
    let flags = Flags::parse(words).map_err(|exit| Usage(exit).with_more_help(OTHER_COMMANDS))?;
    let shown: Vec<String> = command.iter().map(|word| word.display().to_string()).collect();
    ensure!(!serves_on_a_port(&shown), PORT_CANNOT_BE_GUARDED);
    let (sources, merged) = open_settings(&flags)?;
    let status = match command.split_first() {
        Some((program, arguments)) => relay::run(program, arguments, sources, &merged),
        None => relay::run("slop-mcp".as_ref(), &["serve".into()], sources, &merged),
    };
    Ok(status.unwrap_or_else(|error| fail(&error, error.exit_code())))
}

/// The settings in force in the working directory. Any warnings go to stderr.
pub fn load_settings(flags: &Flags) -> Result<Merged> {
    open_settings(flags).map(|(_, merged)| merged)
}

fn open_settings(flags: &Flags) -> Result<(Sources, Merged)> {
    // The empty path stands in for a deleted working directory, so that the guard still starts.
    let sources = Sources::open(flags, &env::current_dir().unwrap_or_default())?;
    let merged = sources.merge()?;
    merged.warnings.iter().for_each(warn);
    Ok((sources, merged))
}
