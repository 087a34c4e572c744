//! Which hooks a host needs for its guarded entries, and which it no longer needs.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::{Value, json};

use super::naming::{self, ProgramSite};
use super::{Change, Edit, Flaw, Guarded, HostPlan, Place, Subplan};
use crate::hook::Dialect;
use crate::install::hosts::{ConversationHooks, HookSupport, Layout, Scope};
use crate::install::read::{
    COMMAND_PLACEHOLDER, Entry, Executable, GUARD_NAME, Hook, HookCommand, HostFile, HostState,
    Machine, Role,
};

/// Whether reset hooks work on this system. A reset hook finds the running guard through their
/// common ancestor, the host's process, and that is implemented only for Unix.
const CAN_RESET: bool = cfg!(unix);

/// Adds the hooks that the guarded entries lack, and brings the installed ones up to date.
pub fn add(machine: &Machine, plan: &mut HostPlan<'_>) {
    let (state, guarded, subplan) = (plan.state, &plan.guarded, &mut plan.hooks);
    let Some(support) = &state.host.hooks else { return };
    // Of two project folders such as `/app` and `/app/web`, `max` gives the inner one.
    let Some(innermost) = guarded.iter().map(|entry| &entry.file.folder).max() else { return };
    // Hooks go to the user's file, which has no `folder`, unless `--scope project` is given.
    let folder = if machine.request.scope == Some(Scope::Project) { innermost } else { &None };
    let file_in_folder = state.hook_files.iter().find(|file| file.folder == *folder);
    let Some(file) = file_in_folder.or(state.hook_files.last()) else { return };
    let planner = HookPlanner { machine, state, support, guarded, file };
    for hook in &state.hooks {
        planner.plan_for_existing(hook, subplan);
    }
    if file.may_edit() {
        planner.add_shell_and_reset_hooks(subplan);
        if let Some(make_hooks) = support.conversation_hooks {
            planner.add_conversation_hooks(make_hooks, subplan);
        }
    }
    for (file, settings) in state.settings_tables(None) {
        for (keys, off) in support.off_switches {
            if settings.boolean_at(keys) == Some(*off) {
                subplan.obstacle(file, Flaw::AllHooksOff { key: keys.join(".") });
            }
        }
    }
    for step in &mut subplan.steps {
        let is_served = |entry: &&Guarded| step.place.server.iter().all(|name| *name == entry.name);
        step.entry_files =
            guarded.iter().filter(is_served).map(|entry| entry.file.path.clone()).collect();
    }
}

/// Removes the conversation hooks of any plugin server whose override is gone. Without the override
/// that server is not guarded, so it lacks the tool that those hooks call.
pub fn remove_for_gone_overrides(plan: &mut HostPlan<'_>) {
    let state = plan.state;
    // Overrides are in the user's main file. If this run may not edit that file, it removes no
    // override, so their hooks must stay too.
    if !state.main_file().may_edit() {
        return;
    }
    let is_guarded = |name: &str| plan.guarded.iter().any(|entry| entry.name == name);
    let is_gone = |name| state.is_name_of_plugin_server(name) && !is_guarded(name);
    for file in state.hook_files.iter().filter(|file| file.may_edit()) {
        let in_file = state.hooks.iter().filter(|hook| hook.file.is(file));
        let unneeded = in_file.filter(|hook| hook.server().is_some_and(is_gone));
        plan_removal(unneeded.collect(), None, &mut plan.hooks);
    }
}

/// Removes the hooks that no entry needs any more.
pub fn remove(machine: &Machine, plan: &mut HostPlan<'_>) {
    let (state, subplan) = (plan.state, &mut plan.hooks);
    let (by_hand, installed): (Vec<&Hook>, _) =
        state.hooks.iter().partition(|hook| hook.is_handwritten());
    for file in state.hook_files.iter().filter(|file| file.may_edit()) {
        let mut removed: Vec<&Hook> =
            installed.iter().copied().filter(|hook| hook.file.is(file)).collect();
        // VS Code and Copilot CLI share a hooks file. Its hooks are removed by the plan of the host
        // that has wrapped entries, because the user is told to restart the host whose plan changed
        // something.
        let is_used_by = |host: &HostState| {
            host.has_hook_file(file) && host.all_entries.iter().any(Entry::is_wrapped)
        };
        if removed.is_empty() || (!is_used_by(state) && machine.chosen().any(is_used_by)) {
            continue;
        }
        let mut needing = entries_needing(machine, file);
        let paths = needing.iter().map(|it| machine.paths.show(&it.file.path)).dedup().join(", ");
        // Under `--scope user`, the user's hooks are removed even if a project still needs them.
        if machine.request.scope == Some(Scope::User) {
            needing.retain(|entry| entry.file.scope() == Scope::User);
        }
        // Any remaining entry keeps the shell hook and the reset hooks in place. A conversation
        // hook stays only if the entry for its own server remains.
        removed.retain(|hook| {
            !needing.iter().any(|it| hook.server().is_none_or(|name| name == it.name))
        });
        plan_removal(removed, needing.is_empty().then_some(Edit::RemoveVersion), subplan);
        if !paths.is_empty() {
            let flaw = if needing.is_empty() { Flaw::HooksGone } else { Flaw::HooksStay };
            subplan.obstacle(file, flaw(paths));
        }
    }
    for hook in by_hand.iter().filter(|hook| hook.file.is_in_scope) {
        subplan.obstacle(&hook.file, Flaw::HookByHand);
    }
}

/// The entries, of any host, that stay wrapped after this uninstall and need the hooks in `file`.
fn entries_needing<'m>(machine: &'m Machine, file: &HostFile) -> Vec<&'m Entry> {
    let readers = machine.hosts.iter().filter(|state| state.has_hook_file(file));
    let is_served = |entry: &Entry| file.scope() == Scope::User || entry.file.folder == file.folder;
    let loses_guard = |entry: &Entry| {
        machine.readers(entry).any(|(reader, seen)| reader.is_chosen && seen.file.may_edit())
    };
    let entries = readers.flat_map(|state| &state.all_entries);
    entries.filter(|entry| entry.is_wrapped() && is_served(entry) && !loses_guard(entry)).collect()
}

/// Plans to remove these hooks, which are all in one file. If that would empty a group (the hooks
/// under one matcher), the whole group is removed. The edit `last` is made after the removals.
fn plan_removal(hooks: Vec<&Hook>, last: Option<Edit>, subplan: &mut Subplan) {
    let remove = |hook: &&Hook| match hooks.iter().filter(|it| it.group == hook.group).count() {
        _ if hook.path.is_empty() => Edit::SetHookFileText(String::new()),
        count if count == hook.group_size() => Edit::Remove(hook.group.clone()),
        _ => Edit::Remove(hook.path.clone()),
    };
    if let Some(first) = hooks.first() {
        subplan.step(&first.file, Change::RemoveHooks, hooks.iter().map(remove).chain(last));
    }
}

fn add_to_event(event: &str, item: Value) -> Edit {
    Edit::Add(vec!["hooks".into(), event.into()], None, item)
}

/// The file that a host's new hooks go to, and the entries that need them.
struct HookPlanner<'s> {
    machine: &'s Machine,
    state: &'s HostState,
    support: &'static HookSupport,
    guarded: &'s [Guarded],
    file: &'s HostFile,
}

impl HookPlanner<'_> {
    /// The existing hooks that already serve the guarded entries, and need not be added again.
    fn usable_hooks(&self) -> impl Iterator<Item = &Hook> {
        self.state.hooks.iter().filter(|hook| match hook.file.scope() {
            // Under `--scope project`, the user's hook does not count, since teammates lack it.
            Scope::User => self.file.scope() == Scope::User,
            // A project's hook runs only in that project, so it cannot serve a user-level entry.
            Scope::Project => self.guarded.iter().all(|entry| entry.file.scope() == Scope::Project),
        })
    }

    fn add_shell_and_reset_hooks(&self, subplan: &mut Subplan) {
        let (support, file, tools) = (self.support, self.file, self.support.shell_tools.join("|"));
        let existing = || self.usable_hooks().filter(|hook| hook.server().is_none());
        let mut missing = vec![(support.shell_event, Some(&*tools))];
        missing.extend(support.reset_events.iter().filter(|_| CAN_RESET));
        missing.retain(|(event, _)| !existing().any(|hook| hook.event.eq_ignore_ascii_case(event)));
        let flaw = match missing.first() {
            None => return,
            Some((event, _)) if *event == support.shell_event => Flaw::ShellHookMissing,
            Some(_) => Flaw::ResetHooksMissing,
        };
        if matches!(support.layout, Layout::JavaScript(_)) && !file.config.text.is_empty() {
            return subplan.obstacle(file, Flaw::ForeignJavaScript);
        }
        let in_file = existing().filter(|it| it.file.is(file)).find_map(Hook::installed_command);
        let command = self.command(file, in_file);
        let additions =
            missing.iter().map(|(event, matcher)| self.addition(&command, event, *matcher));
        let edits = self.version(file).into_iter().chain(additions);
        subplan.step(file, Change::AddHooks(command.line(support)), edits).flaw = Some(flaw);
    }

    /// The edit that adds `version` to the file, if the host needs that key and it is missing.
    fn version(&self, file: &HostFile) -> Option<Edit> {
        let version = self.support.version?;
        file.config.root.get("version").is_none().then_some(Edit::AddVersion(version))
    }

    fn addition(&self, command: &HookCommand, event: &str, matcher: Option<&str>) -> Edit {
        let mut handler = json!({"type": "command", "command": command.line(self.support)});
        if self.support.needs_name {
            handler["name"] = GUARD_NAME.into();
        }
        let item = match (self.support.layout, matcher) {
            (Layout::Groups, Some(matcher)) => json!({"matcher": matcher, "hooks": [handler]}),
            (Layout::Groups, None) => json!({"hooks": [handler]}),
            (Layout::HandlersWithType, _) => handler,
            (Layout::BareCommands, _) => json!({"command": handler["command"]}),
            (Layout::JavaScript(template), _) => {
                return Edit::SetHookFileText(javascript(template, command));
            }
        };
        add_to_event(event, item)
    }

    fn add_conversation_hooks(&self, make_hooks: ConversationHooks, subplan: &mut Subplan) {
        // `servers` maps each guarded server's name to whether that server exists in every project
        // where these hooks run.
        let mut servers = BTreeMap::<&str, bool>::new();
        for entry in self.guarded {
            *servers.entry(&entry.name).or_default() |=
                entry.file.scope() == self.file.scope() && !entry.is_for_one_project;
        }
        for (&server, &server_is_always_present) in &servers {
            let installed = || self.usable_hooks().filter(|hook| hook.server() == Some(server));
            let mut missing = make_hooks(server, server_is_always_present);
            missing.retain(|(event, _)| !installed().any(|hook| hook.event == *event));
            if !missing.is_empty() {
                let edits = missing.into_iter().map(|(event, group)| add_to_event(event, group));
                let place = Place::of_server(self.file, server);
                let step = subplan.step(place, Change::AddConversationHooks, edits);
                step.flaw = Some(Flaw::ConversationHooksMissing);
            }
        }
    }

    /// Updates the hook if `install` wrote it, and adds an obstacle for each flaw that will remain.
    fn plan_for_existing(&self, hook: &Hook, subplan: &mut Subplan) {
        let (file, is_shell_event) = (&hook.file, self.support.is_shell_event(&hook.event));
        let turned_off_by = self.state.file_that_turns_off(hook);
        // Gemini CLI's settings list each disabled hook by its name or, if it has none, by its
        // command. A hook that is disabled by its command is left as it is, because adding a name
        // or changing the command would enable it again.
        let is_off_by_command = turned_off_by.is_some() && self.lacks_name(hook);
        let editable_command =
            hook.installed_command().filter(|_| file.may_edit() && !is_off_by_command);
        match editable_command {
            // This is a reset hook, on a system where it cannot work.
            Some(_) if !is_shell_event && !CAN_RESET => plan_removal(vec![hook], None, subplan),
            Some(current) => self.update(hook, current, subplan),
            None => {}
        }
        if let Some(settings) = turned_off_by {
            subplan.obstacle(settings, Flaw::GuardHookOff);
        }
        if let Role::Handwritten { missing_program } = &hook.role {
            subplan
                .obstacle(file, missing_program.clone().map_or(Flaw::HookByHand, Flaw::GuardGone));
        }
        let will_mend_matcher = editable_command.is_some() && hook.group_size() == 1;
        if is_shell_event
            && hook.server().is_none()
            && !hook.missed_tools.is_empty()
            && !will_mend_matcher
        {
            subplan.obstacle(file, Flaw::MatcherLeavesOut(hook.missed_tools.join(", ")));
        }
    }

    fn update(&self, hook: &Hook, current: &HookCommand, subplan: &mut Subplan) {
        let (support, config) = (self.support, &hook.file.config);
        let wanted = self.command(&hook.file, Some(current));
        let (line, mut edits) = (wanted.line(support), Vec::from_iter(self.version(&hook.file)));
        let mut may_fail_to_deny = !edits.is_empty();
        let written = config.root.follow(&hook.path).text_at("command").unwrap_or_default();
        if let Layout::JavaScript(template) = support.layout {
            let code = javascript(template, &wanted);
            if code != config.text.replace("\r\n", "\n") {
                edits.push(Edit::SetHookFileText(code));
                may_fail_to_deny |= current.words() == wanted.words();
            }
        } else if written != line {
            edits.push(Edit::Set(hook.path.clone(), "command", line.clone()));
            let host = &current.flags.host;
            let is_shared = support.shared_with.is_some();
            let denies_by_status =
                host.is_none() || (!is_shared && support.dialect == Dialect::ExitStatus);
            // If the old command denies by exiting with status 2, a final `|| true` turns that into
            // 0, and the host lets the shell command run.
            let loses_status =
                denies_by_status && written.ends_with(support.shell().success_suffix());
            // `--host` chooses the format of the hook's answer. If the old command names another
            // host, this host may not recognize that answer as a denial.
            let has_other_dialect = host.is_some() && *host != wanted.flags.host;
            may_fail_to_deny |= loses_status || has_other_dialect;
        }
        edits.extend(self.mend_matcher(hook));
        if self.lacks_name(hook) {
            edits.push(Edit::Set(hook.path.clone(), "name", GUARD_NAME.into()));
        }
        let mut flaw = may_fail_to_deny.then_some(Flaw::MayFailToDeny);
        if current.executable == Executable::Missing {
            let gone = Flaw::GuardGone(current.program.clone());
            if wanted.program == current.program {
                subplan.obstacle(&hook.file, gone);
            } else {
                flaw = Some(gone);
            }
        }
        if !edits.is_empty() {
            subplan.step(&hook.file, Change::UpdateHook(line), edits).flaw = flaw;
        }
        let is_observing = self.guarded.iter().any(|entry| entry.observes);
        if wanted.flags.observe && !is_observing && support.is_shell_event(&hook.event) {
            subplan.obstacle(&hook.file, Flaw::HookOnlyObserves);
        }
    }

    fn lacks_name(&self, hook: &Hook) -> bool {
        self.support.needs_name && hook.file.config.root.follow(&hook.path).get("name").is_none()
    }

    /// The edit that corrects the matcher of the hook's group, unless other hooks share that group.
    fn mend_matcher(&self, hook: &Hook) -> Option<Edit> {
        let current = hook.file.config.root.follow(&hook.group).text_at("matcher");
        let reset = self.support.reset_events.iter().find(|(event, _)| *event == hook.event);
        let missed = hook.missed_tools.join("|");
        let matcher = match (reset, current) {
            (Some((_, Some(wanted))), None) => wanted.to_string(),
            (None, Some(current)) if !missed.is_empty() => format!("{current}|{missed}"),
            _ => return None,
        };
        (hook.group_size() == 1).then(|| Edit::Set(hook.group.clone(), "matcher", matcher))
    }

    /// The hook command to write into `file`. `current` is the command that is there now, if any.
    fn command(&self, file: &HostFile, current: Option<&HookCommand>) -> HookCommand {
        let (machine, host, scope) = (self.machine, self.state.host, file.scope());
        let mut flags = current.map(|command| command.flags.clone()).unwrap_or_default();
        if current.is_none() || naming::given_flags(machine).is_some() {
            let guard = naming::flags_for_new(machine, host, scope);
            (flags.observe, flags.audit_file, flags.config) =
                (guard.observe, guard.audit_file, guard.config);
        }
        // Codex skips a changed hook until the user has reviewed it. So `--host` is not added to
        // an existing hook that already answers in the right format without it.
        let works_without_host_flag =
            current.is_some() && flags.host.is_none() && self.support.dialect == Dialect::default();
        if !(self.support.needs_review && works_without_host_flag) {
            flags.host = Some(host.name_in_hook().into());
        }
        let current = current.map(|command| (command.program.as_str(), command.executable));
        let site = ProgramSite {
            scope,
            current,
            is_on_configured_path: None,
            home_variable: Some("~".into()),
        };
        let program = naming::program(machine, &site).unwrap_or_default();
        HookCommand { program, flags, executable: Executable::This }
    }
}

fn javascript(template: &str, command: &HookCommand) -> String {
    template.replace("\r\n", "\n").replace(COMMAND_PLACEHOLDER, &json!(command.words()).to_string())
}
