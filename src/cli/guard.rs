//! The main command: the guard around slop-mcp.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use argh::{EarlyExit, FromArgs};

use super::output::{NAME, fail};
use crate::gate::policy::{Glob, Policy, ToolPattern};
use crate::gate::settings::{Discovery, Settings};
use crate::relay;
use crate::settings::LogFormat;

const DEFAULT_MAX_FRAME_BYTES: usize = 64 << 20;

/// Runs slop-mcp, and refuses calls to tools whose schema the agent has not seen or whose
/// parameters it has guessed. The command to run follows `--`; it defaults to `slop-mcp serve`.
#[derive(FromArgs)]
#[argh(
    help_triggers("-h", "--help", "help"),
    usage = "[OPTIONS] [-- COMMAND [ARG...]]",
    example = "{command_name} -- npx -y @standardbeagle/slop-mcp serve",
    example = "{command_name} --deny 'github/delete_*' --audit-file audit.jsonl",
    note = "Other commands, each with its own --help:\n\
            \x20 install    guard slop-mcp in your hosts' configs, and add their hooks\n\
            \x20 uninstall  undo that\n\
            \x20 doctor     prove that slop-mcp is guarded\n\
            \x20 hook       deny shell commands that go around slop-mcp; hosts run this\n\
            \x20 report     summarise audit records"
)]
pub struct Guard {
    /// record what would be refused, and forward it
    #[argh(switch)]
    observe: bool,
    /// put the missing schema in the refusal, which saves the agent a turn
    #[argh(switch)]
    assist: bool,
    /// refuse with a JSON-RPC error, not an isError result
    #[argh(switch)]
    rpc_errors: bool,
    /// never run tools that match this SERVER/TOOL glob; may be repeated
    #[argh(option)]
    deny: Vec<ToolPattern>,
    /// run only tools that match this SERVER/TOOL glob; may be repeated
    #[argh(option)]
    allow: Vec<ToolPattern>,
    /// run tools that match this SERVER/TOOL glob without discovery; may be repeated
    #[argh(option)]
    exempt: Vec<ToolPattern>,
    /// also append the audit records to this file
    #[argh(option)]
    audit_file: Option<PathBuf>,
    /// json or text; default: text on a terminal, else json
    #[argh(option)]
    log_format: Option<LogFormat>,
    /// largest message held in memory; default: 64 MiB
    #[argh(option)]
    max_frame_bytes: Option<NonZeroUsize>,
    /// print the version
    #[argh(switch, short = 'V')]
    version: bool,
}

pub fn run(words: &[&str], command: Vec<OsString>) -> Result<i32, EarlyExit> {
    let config = Guard::from_args(&[NAME], words)?.into_config(command)?;
    Ok(relay::run(config).unwrap_or_else(|error| fail(&error, error.exit_code())))
}

impl Guard {
    pub fn into_config(self, command: Vec<OsString>) -> Result<relay::Config, EarlyExit> {
        if self.version {
            return Err(EarlyExit {
                output: format!("{NAME} {}", env!("CARGO_PKG_VERSION")),
                status: Ok(()),
            });
        }
        let (program, arguments) = match command.split_first() {
            Some((program, arguments)) => (program.clone(), arguments.to_vec()),
            None => ("slop-mcp".into(), vec!["serve".into()]),
        };
        let Self { observe, assist, rpc_errors, deny, allow, exempt, .. } = self;
        let [deny, allow, exempt] = [deny, allow, exempt]
            .map(|patterns| patterns.into_iter().map(Glob::from_flag).collect());
        let default_format =
            if io::stderr().is_terminal() { LogFormat::Text } else { LogFormat::Json };
        Ok(relay::Config {
            program,
            arguments,
            settings: Settings {
                observe,
                rpc_errors,
                discovery: if assist { Discovery::Assist } else { Discovery::Strict },
                policy: Policy { deny, allow, exempt },
            },
            max_frame_bytes: self
                .max_frame_bytes
                .map_or(DEFAULT_MAX_FRAME_BYTES, NonZeroUsize::get),
            log_format: self.log_format.unwrap_or(default_format),
            audit_file: self.audit_file,
        })
    }
}
