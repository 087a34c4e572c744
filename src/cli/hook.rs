//! The `hook` command.

use std::path::PathBuf;

use argh::{EarlyExit, FromArgs};
use globset::Glob;

use super::output::{NAME, say, warn};
use crate::hook::{self, Answer, Dialect, Verdict};
use crate::install::{hook_dialect, host_names};

/// Reads a host's hook payload on stdin, and denies a shell command that would start an MCP server
/// or pipe requests into one.
#[derive(FromArgs)]
#[argh(help_triggers("-h", "--help"), example = "{command_name} --exempt 'weather-mcp*'")]
struct Hook {
    /// answer as this host expects; without it, a denial is exit status 2
    #[argh(option, arg_name = "name", from_str_fn(parse_host))]
    host: Option<Dialect>,
    /// allow servers whose name or path matches this glob; may be repeated
    #[argh(option, arg_name = "glob")]
    exempt: Vec<Glob>,
    /// record what would be denied, and allow it
    #[argh(switch)]
    observe: bool,
    /// append a record of each denial to this file
    #[argh(option)]
    audit_file: Option<PathBuf>,
    /// read the user's settings from this file
    #[argh(option, arg_name = "path")]
    config: Option<PathBuf>,
}

pub fn run(words: &[&str]) -> Result<i32, EarlyExit> {
    let Hook { host, exempt, observe, audit_file, config } =
        match Hook::from_args(&[NAME, "hook"], words) {
            Ok(hook) => hook,
            Err(exit) => return usage_error(exit, words),
        };
    let dialect = host.unwrap_or_default();
    // Gemini CLI would take a panic's own status for a denial.
    std::panic::set_hook(Box::new(move |panic| {
        std::process::exit(print(dialect.answer(Verdict::Failed { cause: panic.to_string() })))
    }));
    Ok(print(dialect.answer(hook::run(hook::Options { exempt, observe, audit_file, config }))))
}

/// A mistake in the hook's other options must not block the shell of the host that it names.
fn usage_error(exit: EarlyExit, words: &[&str]) -> Result<i32, EarlyExit> {
    let host = words.iter().skip_while(|word| **word != "--host").nth(1);
    match host.and_then(|name| hook_dialect(name)) {
        Some(dialect) if exit.status.is_err() => {
            Ok(print(dialect.answer(Verdict::Failed { cause: exit.output.trim_end().into() })))
        }
        _ => Err(exit),
    }
}

fn parse_host(name: &str) -> Result<Dialect, String> {
    hook_dialect(name).ok_or_else(|| format!("expected one of: {}", host_names()))
}

fn print(answer: Answer) -> i32 {
    if let Some(message) = answer.stderr {
        warn(message);
    }
    say(&answer.stdout.unwrap_or_default(), answer.status)
}
