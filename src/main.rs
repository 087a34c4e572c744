//! A guard around slop-mcp that refuses blind and guessed tool calls.
//!
//! docs/architecture.md has the layers. Each imports only those listed after it there.

mod audit;
mod cli;
mod gate;
mod hook;
mod install;
mod nearest;
mod os;
mod relay;
mod report;
mod schema;
mod shell;
mod slop;
#[cfg(test)]
mod testing;
mod text;
mod wire;

use std::fmt::Display;
use std::io::{self, Write};

use cli::{Action, NAME};

/// Also for a usage error, since the usual 2 is [`DENY`].
const FAILURE: i32 = 1;
/// With this from a hook, every host stops the command.
const DENY: i32 = 2;

fn main() {
    let status = match cli::parse(std::env::args_os().skip(1).collect()) {
        Ok(action) => run(action),
        Err(exit) if exit.status.is_ok() => say(&format!("{}\n", exit.output.trim_end()), 0),
        Err(exit) => {
            fail(format!("{}\nRun {NAME} --help for more.", exit.output.trim_end()), FAILURE)
        }
    };
    std::process::exit(status)
}

fn run(action: Action) -> i32 {
    match action {
        Action::Relay(config) => {
            relay::run(*config).unwrap_or_else(|error| fail(&error, error.exit_code()))
        }
        Action::Hook(options) => hook(options),
        Action::Install(it, options) => show(install::install(&it.host, it.dry_run, options)),
        Action::Uninstall(it) => show(install::uninstall(&it.host, it.dry_run)),
        Action::Doctor(it) => show(install::doctor(&it.host)),
        Action::Report(options) => match report::read(&options.files, options.json) {
            Ok(report) => {
                report.warnings.iter().for_each(|warning| _ = fail(warning, 0));
                say(&report.text, if report.is_empty { FAILURE } else { 0 })
            }
            Err(error) => fail(error, FAILURE),
        },
    }
}

fn hook(cli::Hook { exempt, observe, audit_file }: cli::Hook) -> i32 {
    // Gemini CLI would take a panic's own status for a denial.
    std::panic::set_hook(Box::new(|panic| std::process::exit(fail(panic, FAILURE))));
    match hook::run(hook::Options { exempt, observe, audit_file }) {
        // Cursor wants an object. One with a decision would override the user's own rules.
        Ok(None) => say("{}\n", 0),
        Ok(Some(reason)) => fail(reason, DENY),
        Err(error) => fail(error, FAILURE),
    }
}

fn show(page: Result<install::Page, String>) -> i32 {
    match page {
        Ok(page) => say(&page.text, if page.failed { FAILURE } else { 0 }),
        Err(error) => fail(error, FAILURE),
    }
}

/// Unlike `print!`, this and `fail` do not panic on a closed stream.
fn say(text: &str, status: i32) -> i32 {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => fail(error, FAILURE),
        _ => status,
    }
}

fn fail(message: impl Display, status: i32) -> i32 {
    let _ = writeln!(io::stderr(), "{NAME}: {message}");
    status
}
