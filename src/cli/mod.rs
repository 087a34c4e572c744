//! The command line. The submodules parse each command's arguments and choose its exit status.

mod guard;
mod hook;
mod install;
mod inventory;
mod lock;
mod output;
mod policy;
mod report;
mod usage;

use std::ffi::OsString;

use anyhow::Result;

use crate::nearest;
use crate::settings::split_flags_at_equals;
use output::{FAILURE, NAME, fail, print_with_status};
use usage::Usage;

const COMMANDS: [&str; 7] = ["install", "uninstall", "doctor", "policy", "lock", "hook", "report"];

/// Runs the command that `arguments` name, and returns the status to exit with.
pub fn run(arguments: Vec<OsString>) -> i32 {
    let hook_dialect = hook::dialect_named_in(&arguments);
    dispatch(arguments).unwrap_or_else(|error| {
        match (error.downcast_ref::<Usage>(), hook_dialect) {
            (Some(usage), _) if usage.is_help() => print_with_status(&format!("{usage}\n"), 0),
            (_, Some(dialect)) => hook::fail(dialect, error.to_string()),
            (Some(usage), None) => fail(format!("{usage}\nRun {NAME} --help for more."), FAILURE),
            // `{:#}` appends the causes, as in `cannot read a.jsonl: No such file or directory`.
            (None, None) => fail(format!("{error:#}"), FAILURE),
        }
    })
}

fn dispatch(mut arguments: Vec<OsString>) -> Result<i32> {
    // The words after `--` are split off, since argh would parse them and accepts only UTF-8.
    let split = arguments.iter().position(|argument| argument == "--");
    let command: Vec<OsString> =
        split.map(|at| arguments.drain(at..).skip(1).collect()).unwrap_or_default();
    let words: Vec<String> = arguments.into_iter().map(into_text).collect::<Result<_>>()?;
    let words = split_flags_at_equals(&words);
    match words[..] {
        ["help" | "--help" | "-h", name, ..] if !name.starts_with('-') && name != "help" => {
            dispatch(vec![name.into(), "--help".into()])
        }
        ["policy", ref rest @ ..] => policy::run(rest, command),
        ["lock", ref rest @ ..] => lock::run(rest, command),
        ["report", ref rest @ ..] => report::run(rest, command),
        [name @ ("hook" | "install" | "uninstall" | "doctor"), ..] if split.is_some() => {
            Err(Usage::error(format!("{name} takes no command after --.")))
        }
        ["hook", ref rest @ ..] => hook::run(rest),
        ["install", ref rest @ ..] => install::install(rest),
        ["uninstall", ref rest @ ..] => install::uninstall(rest),
        ["doctor", ref rest @ ..] => install::doctor(rest),
        [word, ..] if !word.starts_with('-') && word != "help" => Err(unknown_command(word)),
        _ => guard::run(&words, command),
    }
}

fn unknown_command(word: &str) -> anyhow::Error {
    // The hint about `--` is given even when a similar command is suggested. A word such as
    // `docker` is close to `doctor`, but is probably a command that the user wants to guard.
    let guess = nearest::best(word, COMMANDS).map(|command| format!(" Did you mean {command}?"));
    let guess = guess.unwrap_or_default();
    Usage::error(format!(
        "Unknown command: {word}.{guess} The command to guard goes after --, as in: {NAME} -- {word} …"
    ))
}

fn into_text(argument: OsString) -> Result<String> {
    argument
        .into_string()
        .map_err(|word| Usage::error(format!("Not valid UTF-8: {}", word.display())))
}
