//! The `hook` command.

use std::ffi::OsString;
use std::path::PathBuf;

use argh::{EarlyExit, FromArgs};
use globset::Glob;

use super::output::{NAME, say, warn};
use crate::hook::{self, Answer, Dialect, Verdict};
use crate::install::{hook_dialect, host_names};
use crate::settings::separate_values;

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
        Hook::from_args(&[NAME, "hook"], words)?;
    let dialect = host.unwrap_or_default();
    // Gemini CLI would take a panic's own status for a denial.
    std::panic::set_hook(Box::new(move |panic| {
        std::process::exit(fail(dialect, panic.to_string()))
    }));
    Ok(print(dialect.answer(hook::run(hook::Options { exempt, observe, audit_file, config }))))
}

/// The dialect that a `hook` command line asks for, whatever else is wrong with the line. A usage
/// error is answered in it, since the usual status would block some hosts' shells.
pub fn dialect_named_in(arguments: &[OsString]) -> Option<Dialect> {
    if arguments.first()? != "hook" {
        return None;
    }
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    let words = separate_values(&words);
    hook_dialect(words.into_iter().skip_while(|word| *word != "--host").nth(1)?)
}

/// Reports trouble, and returns the status that lets the host's command run.
pub fn fail(dialect: Dialect, cause: String) -> i32 {
    print(dialect.answer(Verdict::Failed { cause }))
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
