//! The command line, read into what the layers below take.

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;

use argh::{EarlyExit, FromArgs};

use crate::audit::LogFormat;
use crate::gate::{Policy, Settings, ToolPattern};
use crate::install::HostName;
use crate::relay;
use crate::shell::Exemption;

pub const NAME: &str = env!("CARGO_PKG_NAME");
const DEFAULT_MAX_FRAME_BYTES: usize = 64 << 20;

pub enum Action {
    Relay(Box<relay::Config>),
    Hook(Hook),
    /// With the options for the guard.
    Install(Install, Vec<String>),
    Uninstall(Uninstall),
    Doctor(Doctor),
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
            \x20 install    guard slop-mcp in your hosts' configs, and add their hooks\n\
            \x20 uninstall  undo that\n\
            \x20 doctor     prove that slop-mcp is guarded\n\
            \x20 hook       deny shell commands that go around slop-mcp; hosts run this\n\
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

/// Reads a host's pre-shell hook payload on stdin, and exits 2 if the command would start an MCP
/// server or pipe requests into one.
#[derive(FromArgs)]
#[argh(help_triggers("-h", "--help"), example = "{command_name} --exempt 'weather-mcp*'")]
pub struct Hook {
    /// allow servers whose name or path matches this glob; may be repeated
    #[argh(option)]
    pub exempt: Vec<Exemption>,
    /// record what would be denied, and allow it
    #[argh(switch)]
    pub observe: bool,
    /// append a record of each denial to this file
    #[argh(option)]
    pub audit_file: Option<PathBuf>,
}

/// Puts the guard around every entry that starts slop-mcp, for this user and in this project, and
/// adds the hooks. Any option of the guard's own, such as --assist, is written into the entries.
#[derive(FromArgs)]
#[argh(
    help_triggers("-h", "--help"),
    usage = "[--host HOST] [--dry-run] [GUARD OPTIONS]",
    example = "{command_name} --host claude --assist --audit-file ~/audit.jsonl"
)]
pub struct Install {
    /// claude, codex, gemini, cursor or claude-desktop; may be repeated; default: all
    #[argh(option)]
    pub host: Vec<HostName>,
    /// show the changes, and write nothing
    #[argh(switch)]
    pub dry_run: bool,
}

/// Takes out what install put in, and keeps every other edit.
#[derive(FromArgs)]
#[argh(help_triggers("-h", "--help"))]
pub struct Uninstall {
    /// claude, codex, gemini, cursor or claude-desktop; may be repeated; default: all
    #[argh(option)]
    pub host: Vec<HostName>,
    /// show the changes, and write nothing
    #[argh(switch)]
    pub dry_run: bool,
}

/// Looks for unguarded copies of slop-mcp and missing hooks. Starts each guarded entry, and proves
/// that it refuses a blind call.
#[derive(FromArgs)]
#[argh(help_triggers("-h", "--help"))]
pub struct Doctor {
    /// claude, codex, gemini, cursor or claude-desktop; may be repeated; default: all
    #[argh(option)]
    pub host: Vec<HostName>,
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
        [name @ ("hook" | "install" | "uninstall" | "doctor"), ..] if split.is_some() => {
            Err(format!("{name} takes no command after --.").into())
        }
        ["hook", ref rest @ ..] => Hook::from_args(&[NAME, "hook"], rest).map(Action::Hook),
        ["install", ref rest @ ..] => install(rest),
        ["uninstall", ref rest @ ..] => {
            Uninstall::from_args(&[NAME, "uninstall"], rest).map(Action::Uninstall)
        }
        ["doctor", ref rest @ ..] => Doctor::from_args(&[NAME, "doctor"], rest).map(Action::Doctor),
        [word, ..] if !word.starts_with('-') && word != "help" => Err(format!(
            "Unknown command: {word}. The command to guard goes after --, as in: {NAME} -- {word} …"
        )
        .into()),
        _ => Guard::from_args(&[NAME], &words)?
            .into_config(command)
            .map(|config| Action::Relay(config.into())),
    }
}

/// Parts the options of `install` from those for the guard, which are checked here and now.
fn install(words: &[&str]) -> Result<Action, EarlyExit> {
    let (mut own, mut others) = (Vec::new(), Vec::new());
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        match word {
            "--host" => own.extend([word].into_iter().chain(words.next())),
            "--dry-run" | "-h" | "--help" => own.push(word),
            _ => others.push(word),
        }
    }
    let install = Install::from_args(&[NAME, "install"], &own)?;
    let guard = Guard::from_args(&[NAME, "install"], &others)?.into_config(Vec::new())?;
    let mut options: Vec<String> = others.into_iter().map(String::from).collect();
    // Hosts start the guard in any directory, and it will not start without this file's folder.
    if let Some(at) = options.iter().position(|it| it == "--audit-file")
        && let Some(path) = guard.audit_file
    {
        let path = std::path::absolute(path).map_err(|error| format!("--audit-file: {error}"))?;
        if path.is_dir() || !path.parent().is_some_and(|folder| folder.is_dir()) {
            let path = path.display();
            return Err(
                format!("--audit-file: {path} is not a file in a folder that exists").into()
            );
        }
        options[at + 1] = path.display().to_string();
    }
    Ok(Action::Install(install, options))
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
