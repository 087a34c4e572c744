//! Works out what has to change on the machine, and what stands in the way.
//!
//! A plan is a function of the [`Machine`]. Nothing here reads a file or an environment variable.
//! `install` applies the plan, `--dry-run` shows it, and `doctor` reports the flaws that it would
//! mend.

mod cannot_wrap;
mod change;
mod entries;
mod flaw;
mod hooks;
mod naming;
mod plugin_overrides;

pub use change::{Change, Edit, Obstacle, Place, Step, Subplan};
pub use flaw::Flaw;
use naming::Prefix;

use super::read::{Goal, HostFile, HostState, Machine};

pub struct HostPlan<'m> {
    pub state: &'m HostState,
    pub entries: Subplan,
    pub hooks: Subplan,
    /// The entries that will be guarded once the plan is applied. It is empty for `uninstall`.
    pub guarded: Vec<Guarded>,
}

pub struct Guarded {
    pub file: HostFile,
    pub name: String,
    /// Whether the entry is in the user's file but belongs to a single project, as under `projects`
    /// in `~/.claude.json`.
    pub is_for_one_project: bool,
    pub observes: bool,
}

/// The plan for each chosen host. Hosts that share a file plan the same edits to it.
pub fn plan(machine: &Machine) -> Vec<HostPlan<'_>> {
    machine.chosen().map(|state| plan_host(machine, state)).collect()
}

fn plan_host<'m>(machine: &Machine, state: &'m HostState) -> HostPlan<'m> {
    let mut plan =
        HostPlan { state, entries: Subplan::default(), hooks: Subplan::default(), guarded: vec![] };
    plugin_overrides::plan(machine, &mut plan);
    if machine.request.goal == Goal::Uninstall {
        entries::unwrap(&mut plan);
        hooks::remove(machine, &mut plan);
    } else {
        entries::wrap(machine, &mut plan);
        cannot_wrap::add_obstacles(&mut plan);
        hooks::add(machine, &mut plan);
        hooks::remove_for_gone_overrides(&mut plan);
    }
    plan
}

impl HostPlan<'_> {
    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.entries.steps.iter().chain(&self.hooks.steps)
    }
}
