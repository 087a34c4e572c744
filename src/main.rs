//! A guard around slop-mcp that refuses blind and guessed tool calls.
//!
//! docs/architecture.md has the layers. Each imports only those listed after it there.

mod audit;
mod cli;
#[cfg(test)]
mod fuzz;
mod gate;
mod hook;
mod install;
mod nearest;
mod os;
mod relay;
mod report;
mod reset;
mod schema;
mod settings;
mod shell;
mod slop;
#[cfg(test)]
mod testing;
mod text;
mod wire;

fn main() {
    std::process::exit(cli::run(std::env::args_os().skip(1).collect()))
}
