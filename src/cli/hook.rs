//! The `hook` command, which must not block the agent's shell command if the hook itself fails.

use std::ffi::OsString;

use anyhow::Result;

use super::output::{print_with_status, warn};
use super::usage::{self, Usage};
use crate::hook::{self, Answer, Dialect, HookFlags};
use crate::install::Host;
use crate::settings::split_flags_at_equals;

pub fn run(words: &[&str]) -> Result<i32> {
    let flags: HookFlags = usage::parse("hook", words)?;
    let host = flags.host.as_deref().map(str::parse).transpose();
    let host =
        host.map_err(|error| Usage::error(format!("Error parsing option '--host': {error}")))?;
    let dialect = host.map_or_else(Dialect::default, Host::dialect);
    // A panic is reported like any other failure of the `hook` command. Rust's usual status for a
    // panic, 101, would make Gemini CLI deny the agent's shell command.
    std::panic::set_hook(Box::new(move |panic| {
        std::process::exit(fail(dialect, panic.to_string()))
    }));
    Ok(hook::run(flags, dialect).map_or_else(|error| fail(dialect, error.to_string()), print))
}

/// Finds the dialect of the host in `hook --host NAME`, even if the other arguments do not parse.
/// The dialect decides a usage error's exit status, since some hosts deny the shell command when a
/// hook exits with 1.
pub fn dialect_named_in(arguments: &[OsString]) -> Option<Dialect> {
    if arguments.first()? != "hook" {
        return None;
    }
    let words: Vec<_> = arguments.iter().map(|word| word.to_string_lossy()).collect();
    let words = split_flags_at_equals(&words);
    let name = words.into_iter().skip_while(|word| *word != "--host").nth(1)?;
    name.parse().ok().map(Host::dialect)
}

/// Reports that the hook itself failed, and returns the status that lets the shell command run.
pub fn fail(dialect: Dialect, cause: String) -> i32 {
    print(dialect.failure(cause))
}

fn print(answer: Answer) -> i32 {
    if let Some(message) = answer.stderr {
        warn(message);
    }
    print_with_status(&answer.stdout.unwrap_or_default(), answer.status)
}
