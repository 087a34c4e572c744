//! The built program, run as users and hosts run it. `scripts/test` installs what these need.

mod hook;
mod hosts;
mod lock;
mod process;
mod report;
mod scripts;
mod sdk;
mod settings;
mod slop_mcp;
mod support;
mod windows;
