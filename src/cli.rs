//! The command line, read into what the layers below take.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use argh::{EarlyExit, FromArgs};

use crate::audit::LogFormat;
use crate::gate::{Policy, Settings, ToolPattern};
use crate::relay;

pub const NAME: &str = env!("CARGO_PKG_NAME");
const DEFAULT_MAX_FRAME_BYTES: usize = 64 << 20;

pub enum Action {
    Relay(Box<relay::Config>),
    Report(Report),
}

/// Runs slop-mcp, and refuses calls to tools whose schema the agent has not seen or whose
/// parameters it has guessed. The command to run follows `--`; it defaults to `slop-mcp serve`.
#[derive(FromArgs)]
#[argh(
    help_triggers("-h", "--help", "help"),
    usage = "[OPTIONS] [-- COMMAND [ARG...]]",
    example = "{command_name} -- npx -y @standardbeagle/slop-mcp serve",
    example = "{command_name} --deny 'github/delete_*' --audit-file audit.jsonl",
    note = "Other commands, each with its own --help:\n\
            \x20 report     summarise audit records"
)]
struct Guard {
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

/// Summarises audit records: what was refused and why, what was guessed, and time per tool.
#[derive(FromArgs)]
#[argh(help_triggers("-h", "--help"), example = "{command_name} audit.jsonl")]
pub struct Report {
    /// print JSON
    #[argh(switch)]
    pub json: bool,
    /// audit files or saved stderr; default: standard input
    #[argh(positional)]
    pub files: Vec<PathBuf>,
}

pub fn parse(mut arguments: Vec<OsString>) -> Result<Action, EarlyExit> {
    // argh would take the command's words for its own, and exits on any that is not UTF-8.
    let split = arguments.iter().position(|it| it == "--");
    let command: Vec<OsString> =
        split.map(|at| arguments.drain(at..).skip(1).collect()).unwrap_or_default();
    let words = options(arguments)?;
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    match words[..] {
        ["report", ref rest @ ..] => {
            // argh takes a lone dash for an option.
            let named: Vec<&str> = rest.iter().copied().filter(|word| *word != "-").collect();
            let mut report = Report::from_args(&[NAME, "report"], &named)?;
            report.files.extend(command.into_iter().map(PathBuf::from));
            if report.files.is_empty() || named.len() < rest.len() {
                report.files.push("-".into());
            }
            Ok(Action::Report(report))
        }
        [word, ..] if !word.starts_with('-') && word != "help" => Err(format!(
            "Unknown command: {word}. The command to guard goes after --, as in: {NAME} -- {word} …"
        )
        .into()),
        _ => Guard::from_args(&[NAME], &words)?
            .into_config(command)
            .map(|config| Action::Relay(config.into())),
    }
}

/// The options as text, with `--flag=value` made two words.
fn options(arguments: Vec<OsString>) -> Result<Vec<String>, String> {
    let mut words = Vec::new();
    for argument in arguments {
        let word = argument
            .into_string()
            .map_err(|word| format!("Not valid UTF-8: {}", word.display()))?;
        match word.split_once('=').filter(|_| word.starts_with("--")) {
            Some((flag, value)) => words.extend([flag.into(), value.into()]),
            None => words.push(word),
        }
    }
    Ok(words)
}

impl Guard {
    fn into_config(self, command: Vec<OsString>) -> Result<relay::Config, EarlyExit> {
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
        let default_format =
            if io::stderr().is_terminal() { LogFormat::Text } else { LogFormat::Json };
        Ok(relay::Config {
            program,
            arguments,
            settings: Settings {
                observe,
                rpc_errors,
                assist,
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
