//! The passes that add a host's hooks and remove them.

mod check;
mod command;
mod conversations;
mod handwritten;
mod installed;
mod lists;
mod script;
mod target;

use super::entry::Entry;
use super::files::Files;
use super::host::{Hooks, Layout, Scope};
use super::options::Options;
use super::output::{Finding, Status};
use super::plan::{Change, Plan};
use super::setup::Setup;
use super::source::Source;
use target::Target;

/// Hooks go only with an entry that has its guard, so this comes after the entries are saved.
pub fn install(setup: &Setup<'_>, options: &Options, files: &mut Files, plan: &mut Plan) {
    let Some(target) = Target::find(setup, options, files) else { return };
    match target.hooks.layout {
        Layout::Script(template) => script::install(&target, template, files, plan),
        _ => lists::install(&target, files, plan),
    }
    if let Some(groups) = target.hooks.conversation_hooks {
        conversations::install(&target, groups, files, plan);
    }
    plan.findings.extend(check::findings(&target, files));
}

/// Removes the hooks that no entry needs any more. `setups` has every host, since two may share one.
pub fn uninstall(setup: &Setup<'_>, setups: &[Setup<'_>], files: &mut Files, plan: &mut Plan) {
    let Some(hooks) = &setup.host.hooks else { return };
    for source in setup.hook_files.iter().filter(|source| setup.may_edit(source)) {
        if has_hooks(setup, hooks, source, files) {
            let needing = entries_needing(source, setups, files);
            let is_forced = setup.context.scope == Some(Scope::User);
            let kept: Vec<&Entry> = needing
                .iter()
                .filter(|entry| !is_forced || entry.source.scope() == Scope::User)
                .collect();
            remove(setup, hooks, source, &kept, files, plan);
            plan.findings.extend(still_guarded(setup, source, &needing, &kept, files));
        }
    }
    for hook in installed::find(setup, hooks, files) {
        if hook.command.is_none() && setup.is_in_scope(&hook.source) {
            let finding = Finding::new(
                Status::Note,
                "the guard's hook here was written by hand, and is left as it is",
            );
            plan.findings.push(finding.in_file(setup.show(files, hook.source.file)));
        }
    }
}

fn has_hooks(setup: &Setup<'_>, hooks: &Hooks, source: &Source, files: &Files) -> bool {
    let (Some(config), guard) = (files.config(source.file), &setup.context.program) else {
        return false;
    };
    match hooks.layout {
        Layout::Script(template) => script::command(config.text(), template, guard).is_some(),
        _ => installed::handlers(&config.root).iter().any(|handler| {
            handler.own_command(hooks, guard).is_some() || handler.reported_server().is_some()
        }),
    }
}

/// The entries, of any host, that still have the guard and rely on the hooks in `source`.
fn entries_needing(source: &Source, setups: &[Setup<'_>], files: &Files) -> Vec<Entry> {
    let readers =
        setups.iter().filter(|setup| setup.hook_files.iter().any(|own| own.file == source.file));
    let is_served =
        |entry: &Entry| source.scope() == Scope::User || entry.source.folder == source.folder;
    readers
        .flat_map(|setup| setup.all_entries(files))
        .filter(|entry| entry.is_wrapped() && is_served(entry))
        .collect()
}

fn remove(
    setup: &Setup<'_>,
    hooks: &Hooks,
    source: &Source,
    kept: &[&Entry],
    files: &mut Files,
    plan: &mut Plan,
) {
    let count = files.edit(source.file, |config| {
        if let Layout::Script(_) = hooks.layout {
            return if kept.is_empty() {
                config.set_text(String::new()).map(|()| 1)
            } else {
                Ok(0)
            };
        }
        let count = lists::remove(config, |handler| match handler.reported_server() {
            Some(server) => !kept.iter().any(|entry| entry.name == server),
            None => kept.is_empty() && handler.own_command(hooks, &setup.context.program).is_some(),
        })?;
        if kept.is_empty() {
            config.remove_marked(lists::VERSION)?;
        }
        Ok(count)
    });
    let done = if kept.is_empty() {
        "removed the guard's hooks"
    } else {
        "removed the hooks that are no longer needed"
    };
    plan.changes.extend((count > Some(0)).then(|| Change::new(source.file, done)));
}

fn still_guarded(
    setup: &Setup<'_>,
    source: &Source,
    needing: &[Entry],
    kept: &[&Entry],
    files: &Files,
) -> Option<Finding> {
    let mut names: Vec<String> =
        needing.iter().map(|entry| setup.show(files, entry.source.file)).collect();
    names.dedup();
    let names = names.join(", ");
    let message = match (needing, kept) {
        ([], _) => return None,
        (_, []) => format!("{names} still has the guard, and is now without these hooks"),
        _ => format!("the hooks stay for {names}; run uninstall there too, or with --scope user"),
    };
    Some(Finding::new(Status::Note, message).in_file(setup.show(files, source.file)))
}
