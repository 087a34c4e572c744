//! A guard around slop-mcp that refuses blind and guessed tool calls.
//!
//! This library serves the program and its tests only, and may change in any release.
//! The modules are layers, listed in docs/architecture.md. Each imports only from lower layers.

#![doc(hidden)]

mod audit;
mod cli;
mod client;
mod gate;
mod hook;
mod install;
mod lock;
mod nearest;
mod os;
mod relay;
mod report;
mod reset;
mod schema;
mod settings;
mod shell;
mod slop;
pub mod testing;
mod text;
mod wire;

pub use cli::run;
