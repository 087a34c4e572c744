//! `install`, `uninstall` and `doctor`. What differs between hosts is data, in `hosts`.
//!
//! Each command reads the machine once (`read`), and works out a plan from that alone (`plan`).
//! `install` and `uninstall` then apply it (`apply`), and say what changed (`report`). `doctor`
//! only reports the same plan, and starts each guarded entry to see it refuse a blind call.

pub mod apply;
pub mod config;
mod doctor;
mod hosts;
pub mod plan;
mod quoting;
pub mod read;
mod report;
#[cfg(test)]
mod tests;

use std::io;

pub use apply::Mode;
pub use doctor::Trust;
pub use hosts::{Host, Scope, host_names};
use read::{Env, Machine};
pub use read::{Goal, Request};
pub use report::Output;

pub fn install_or_uninstall(request: &Request, mode: Mode) -> io::Result<Output> {
    let env = Env::of_this_process()?;
    let machine = Machine::read(&env, request);
    let plans = plan::plan(&machine);
    let applied = apply::apply(&env, &machine, &plans, mode)?;
    let mut output = report::changes(&env, &plans, &applied, mode);
    if request.goal != Goal::Uninstall {
        doctor::add_findings_on_settings(&env, &applied.after, &mut output);
    }
    Ok(output)
}

pub fn doctor(hosts: Vec<&'static Host>, trust: Trust) -> io::Result<Output> {
    let env = Env::of_this_process()?;
    let machine = Machine::read(&env, &Request { goal: Goal::Check, hosts, scope: None });
    Ok(doctor::examine(&env, &machine, &plan::plan(&machine), trust))
}
