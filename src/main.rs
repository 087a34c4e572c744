//! A guard around slop-mcp that refuses blind and guessed tool calls.
//!
//! docs/architecture.md has the layers. Each imports only those listed after it there.

mod audit;
mod cli;
mod gate;
mod os;
mod relay;
mod slop;
#[cfg(test)]
mod testing;
mod text;
mod wire;

use std::fmt::Display;
use std::io::{self, Write};

use cli::{Action, NAME};

/// Also for a usage error: to a host, a hook's 2 would mean "deny".
const FAILURE: i32 = 1;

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
        Action::Report(options) => match audit::report::read(&options.files, options.json) {
            Ok(report) => {
                report.warnings.iter().for_each(|warning| _ = fail(warning, 0));
                say(&report.text, if report.is_empty { FAILURE } else { 0 })
            }
            Err(error) => fail(error, FAILURE),
        },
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
