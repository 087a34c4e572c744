//! The main command: the guard around slop-mcp.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;

use argh::EarlyExit;

use super::output::{NAME, fail, say};
use crate::gate::policy::{Glob, Policy};
use crate::gate::settings::Settings;
use crate::relay;
use crate::settings::{Flags, LogFormat};

const DEFAULT_MAX_FRAME_BYTES: usize = 64 << 20;

const OTHER_COMMANDS: &str = "
Other commands, each with its own --help:
  install        guard slop-mcp in your hosts' configs, and add their hooks
  uninstall      undo that
  doctor         prove that slop-mcp is guarded
  hook           deny shell commands that go around slop-mcp; hosts run this
  report         summarise audit records
  -V, --version  print the version
";

pub fn run(words: &[&str], command: Vec<OsString>) -> Result<i32, EarlyExit> {
    if words.iter().any(|word| matches!(*word, "-V" | "--version")) {
        return Ok(say(&format!("{NAME} {}\n", env!("CARGO_PKG_VERSION")), 0));
    }
    let flags = Flags::parse(words).map_err(|mut exit| {
        if exit.status.is_ok() {
            exit.output.push_str(OTHER_COMMANDS);
        }
        exit
    })?;
    let config = relay_config(flags, command);
    Ok(relay::run(config).unwrap_or_else(|error| fail(&error, error.exit_code())))
}

fn relay_config(flags: Flags, command: Vec<OsString>) -> relay::Config {
    let (program, arguments) = match command.split_first() {
        Some((program, arguments)) => (program.clone(), arguments.to_vec()),
        None => ("slop-mcp".into(), vec!["serve".into()]),
    };
    let discovery = flags.discovery_mode().unwrap_or_default();
    let Flags { observe, announce, rpc_errors, deny, allow, ask, exempt, .. } = flags;
    let [deny, allow, ask, exempt] = [deny, allow, ask, exempt]
        .map(|patterns| patterns.into_iter().map(Glob::from_flag).collect());
    let policy = Policy { deny, allow, ask, exempt };
    let default_format = if io::stderr().is_terminal() { LogFormat::Text } else { LogFormat::Json };
    relay::Config {
        program,
        arguments,
        settings: Settings { observe, rpc_errors, discovery, announce, policy },
        max_frame_bytes: flags.max_frame_bytes.map_or(DEFAULT_MAX_FRAME_BYTES, NonZeroUsize::get),
        log_format: flags.log_format.unwrap_or(default_format),
        audit_file: flags.audit_file,
    }
}

/// The options as `install` reads them.
#[allow(dead_code)]
pub struct Guard(Flags);

#[allow(dead_code)]
impl Guard {
    pub fn into_config(self, command: Vec<OsString>) -> Result<relay::Config, EarlyExit> {
        Ok(relay_config(self.0, command))
    }
}

impl argh::FromArgs for Guard {
    fn from_args(_: &[&str], words: &[&str]) -> Result<Self, EarlyExit> {
        Flags::parse(words).map(Self)
    }
}
