//! `install`, `uninstall` and `doctor`. What differs between hosts is data, in `hosts`.
//!
//! A run reads every host's files (`survey`), and edits them in memory in passes: `stand_ins`,
//! `servers`, then `hooks`. `install` and `uninstall` save the edits. `doctor` reports the need for
//! them, and starts the entries that are guarded already.

mod commands;
mod config;
mod disk;
mod doctor;
mod entry;
mod files;
mod hooks;
mod host;
mod hosts;
mod options;
mod output;
mod paths;
mod plan;
mod probe;
mod program;
mod quoting;
mod receipt;
mod rules;
mod servers;
mod setup;
mod source;
mod stand_ins;
mod strays;
mod survey;
mod variables;
mod wrap;

use std::io;

pub use commands::Mode;
pub use host::Scope;
pub use hosts::{HostName, host_names};
pub use output::Output;
pub use probe::Trust;

use crate::settings::Flags;
pub use crate::shell::serves_on_a_port;
use paths::Paths;
use program::{Copies, Program};
use setup::Context;

pub fn install(
    hosts: &[HostName],
    scope: Option<Scope>,
    flags: Flags,
    mode: Mode,
) -> io::Result<Output> {
    commands::install(&context(hosts, scope)?, flags, mode)
}

pub fn uninstall(hosts: &[HostName], scope: Option<Scope>, mode: Mode) -> io::Result<Output> {
    Ok(commands::uninstall(&context(hosts, scope)?, mode))
}

pub fn doctor(hosts: &[HostName], trust: Trust) -> io::Result<Output> {
    let mut context = context(hosts, None)?;
    context.program.copies = Copies::Any;
    Ok(doctor::doctor(&context, trust))
}

fn context(hosts: &[HostName], scope: Option<Scope>) -> io::Result<Context> {
    let paths = Paths::find()?;
    let named_hosts = hosts.iter().map(|host| host.name()).collect();
    Ok(Context { program: Program::this(&paths)?, paths, named_hosts, scope })
}
