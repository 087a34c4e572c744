//! Plans which entries to wrap, and which to unwrap.

use super::naming::{self, Prefix, ProgramSite};
use super::{Change, Edit, Flaw, Guarded, HostPlan, Obstacle, Place, plugin_overrides};
use crate::install::hosts::{CommandForm, Scope};
use crate::install::quoting::{ShellKind, quote_and_join};
use crate::install::read::{Entry, Executable, HostState, Machine, State};
use crate::settings::Flags;

pub fn wrap(machine: &Machine, plan: &mut HostPlan<'_>) {
    let state = plan.state;
    for entry in state.entries().filter(|entry| !plugin_overrides::is_stale(state, entry)) {
        // Several hosts may read this entry, and they must plan the same edit. So the first chosen
        // host that can wrap the entry decides the prefix for all of them.
        let deciding = machine.readers(entry).find(|(reader, entry)| {
            reader.is_chosen
                && entry.file.may_edit()
                && (entry.state == State::Unguarded || entry.is_wrapped())
        });
        let mut flags = entry.flags().cloned();
        match deciding.map(|(reader, entry)| (entry, wanted_prefix(machine, reader, entry))) {
            Some((entry, Ok(prefix))) => {
                flags = Some(prefix.flags.clone());
                set_prefix(plan, entry, prefix);
            }
            Some((_, Err(found))) => {
                let ((place, flaw), is_turned_off) = (*found, state.is_turned_off(entry));
                plan.entries.obstacles.push(Obstacle { place, flaw, is_turned_off });
            }
            None => {}
        }
        if entry.is_guarded() || flags.is_some() {
            plan.guarded.push(Guarded {
                file: entry.file.clone(),
                name: entry.name.clone(),
                is_for_one_project: entry.project.is_some(),
                observes: flags.is_some_and(|flags| flags.observe),
            });
        }
    }
}

pub fn unwrap(plan: &mut HostPlan<'_>) {
    let state = plan.state;
    for entry in state.entries().filter(|entry| !plugin_overrides::is_override(state, entry)) {
        if entry.state == State::GuardedByHand {
            plan.entries.obstacle(entry, Flaw::GuardedByHand);
        } else if let Some(edit) = unwrapping(entry).filter(|_| entry.file.may_edit()) {
            plan.entries.step(entry, Change::Unwrap, [edit]);
        }
    }
}

fn unwrapping(entry: &Entry) -> Option<Edit> {
    let State::Wrapped { command_at, .. } = entry.state else { return None };
    Some(Edit::Unwrap(entry.path.clone(), entry.form, command_at))
}

/// Plans a step that gives the entry this prefix, unless the entry is already correct.
fn set_prefix(plan: &mut HostPlan<'_>, entry: &Entry, prefix: Prefix) {
    let host_splits_command = plan.state.host.servers.form == CommandForm::Line;
    // Some hosts split `"command": "npx slop-mcp"` at spaces. Version 0.1.0 of the guard wrapped
    // that as `"args": ["--", "npx slop-mcp"]`, which cannot start. Such an entry is unwrapped and
    // wrapped correctly, even if its prefix is right.
    let has_line_in_args = host_splits_command && entry.form != entry.unwrapped_form;
    let flaw = match entry.executable {
        _ if plan.state.is_turned_off(entry) => None,
        None => Some(Flaw::Unguarded),
        Some(Executable::Missing) => Some(Flaw::GuardGone(entry.words[0].clone())),
        Some(_) => has_line_in_args.then_some(Flaw::LineAsOneWord),
    };
    if has_prefix(entry, &prefix) && !has_line_in_args {
        if let Some(flaw) = flaw {
            plan.entries.obstacle(entry, flaw);
        }
        return;
    }
    let mut words = prefix.words();
    if host_splits_command && entry.unwrapped_form == CommandForm::Program {
        // This host splits `command` at spaces, so the guard's path may need quotes there.
        words[0] = quote_and_join(&words[..1]);
    }
    if prefix.flags.observe && entry.file.scope() == Scope::Project {
        plan.entries.obstacle(entry, Flaw::ObserveInSharedFile);
    }
    let wrapping = Edit::Wrap(entry.path.clone(), entry.unwrapped_form, words);
    let edits = unwrapping(entry).into_iter().chain([wrapping]);
    let change = match entry.flags().filter(|old| **old != prefix.flags).map(Flags::to_args) {
        Some(old) if !old.is_empty() => Change::ReplaceOptions(prefix, ShellKind::Posix.join(&old)),
        _ => Change::Wrap(prefix),
    };
    plan.entries.step(entry, change, edits).flaw = flaw;
}

fn has_prefix(entry: &Entry, prefix: &Prefix) -> bool {
    entry.words.first() == Some(&prefix.program) && entry.flags() == Some(&prefix.flags)
}

/// The prefix that the entry should have, or the reason to leave the entry as it is.
fn wanted_prefix(
    machine: &Machine,
    state: &HostState,
    entry: &Entry,
) -> Result<Prefix, Box<(Place, Flaw)>> {
    let (scope, obstacle) = (entry.file.scope(), |flaw| Box::new((entry.into(), flaw)));
    if let Some(file) =
        state.file_replacing_command_or_args(entry).filter(|_| entry.form == CommandForm::Program)
    {
        return Err(obstacle(Flaw::PartlyReplacedBy(machine.paths.show(&file.path))));
    }
    let flags = match (entry.flags(), naming::given_flags(machine)) {
        (Some(own), None) => naming::flags_for_scope(machine, own.clone(), scope),
        (None, None) if entry.is_wrapped() => return Err(obstacle(Flaw::UnreadableOptions)),
        _ => naming::flags_for_new(machine, state.host, scope),
    };
    // The guard's path may use a variable such as `${HOME}` only if every host that reads the file
    // expands that variable.
    let variable = entry.file.variables.home_variable();
    let all_readers_expand_it =
        machine.readers(entry).all(|(_, seen)| seen.file.variables.home_variable() == variable);
    let site = ProgramSite {
        scope,
        current: entry.executable.map(|executable| (entry.words[0].as_str(), executable)),
        is_on_configured_path: entry.is_on_configured_path,
        home_variable: variable.filter(|_| all_readers_expand_it),
    };
    let program =
        naming::program(machine, &site).ok_or_else(|| obstacle(Flaw::OnlyPathIsInHome))?;
    let prefix = Prefix { program, flags };
    let words = if has_prefix(entry, &prefix) {
        entry.words[..entry.words.len() - entry.command().len()].to_vec()
    } else {
        prefix.words()
    };
    let conflict_in = |(reader, _)| ban_conflict(reader, &entry.name, &words, entry.command());
    // The entry is left alone if wrapping would bring it under a ban, or would let it escape one.
    // An entry that is already wrapped has escaped already, so that is no reason to leave it.
    let is_harmless = |flaw: &Flaw| entry.is_wrapped() && matches!(flaw, Flaw::GuardLiftsBan(_));
    let conflict =
        machine.readers(entry).filter_map(conflict_in).find(|(_, flaw)| !is_harmless(flaw));
    conflict.map_or(Ok(prefix), |conflict| Err(conflict.into()))
}

/// Finds a ban that matches the command only with the guard in front (`BanStopsGuard`), or only
/// without the guard, so that wrapping would escape the ban (`GuardLiftsBan`).
pub fn ban_conflict(
    state: &HostState,
    name: &str,
    prefix: &[String],
    command: &[String],
) -> Option<(Place, Flaw)> {
    let guarded = [prefix, command].concat();
    let (file, flaw) = match (state.ban_on(name, command), state.ban_on(name, &guarded)) {
        (None, Some((file, key))) => (file, Flaw::BanStopsGuard { key, prefix: prefix.into() }),
        (Some((file, key)), None) => (file, Flaw::GuardLiftsBan(key)),
        _ => return None,
    };
    Some((Place::of_server(file, name), flaw))
}
