//! Guards a plugin's server with an override, since a plugin's update would undo a direct edit.

use serde_json::{Value, json};

use super::naming::{self, Prefix};
use super::{Change, Edit, Flaw, Guarded, HostPlan, Obstacle, Place, entries};
use crate::install::hosts::{DENY_LIST, Scope};
use crate::install::read::{Entry, GUARD_NAME, Goal, HostState, Machine, PluginServer, State};

/// Plans an override for each plugin's server that starts slop-mcp, and removes unneeded overrides.
pub fn plan(machine: &Machine, plan: &mut HostPlan<'_>) {
    let state = plan.state;
    if !state.host.servers.has_plugins || !state.main_file().may_edit() {
        return;
    }
    remove_old_ban(plan);
    let is_uninstall = machine.request.goal == Goal::Uninstall;
    for entry in state.entries().filter(|entry| is_override(state, entry)) {
        if is_uninstall || is_stale(state, entry) {
            let edit = Edit::Remove(entry.path.clone());
            let step = plan.entries.step(entry, Change::RemoveOverride, [edit]);
            step.flaw = Some(Flaw::OverrideStale);
        }
    }
    for (server, guard_state) in state.plugin_servers.iter().filter(|_| !is_uninstall) {
        let place = Place { server: Some(server.name.clone()), ..Place::default() };
        let flaw = match guard_state {
            State::Unguarded if server.has_unexpanded_variable() => {
                Some(Flaw::PluginNeedsVariables)
            }
            other => Flaw::of_command(other),
        };
        match flaw {
            Some(flaw) => plan.entries.obstacle(place, flaw),
            None if *guard_state == State::Unguarded => add(machine, server, plan),
            None => {}
        }
    }
}

pub fn is_override(state: &HostState, entry: &Entry) -> bool {
    entry.is_wrapped()
        && entry.file.is(state.main_file())
        && state.is_name_of_plugin_server(&entry.name)
}

/// Whether the entry is an override that no longer matches any plugin's server. The plugin may have
/// been removed. Or an update may have changed its command, or added or changed an item of its
/// `env`.
pub fn is_stale(state: &HostState, entry: &Entry) -> bool {
    let is_set = |(name, value): (&String, &Value)| {
        value.as_str().is_none_or(|value| entry.environment.contains(&(name.clone(), value.into())))
    };
    let is_its_server = |(server, guard_state): &(PluginServer, State)| {
        let gets_override = *guard_state == State::Unguarded && !server.has_unexpanded_variable();
        gets_override
            && takes_place_of(entry, server)
            && entry.command() == server.words()
            && server.entry["env"].as_object().into_iter().flatten().all(is_set)
    };
    is_override(state, entry) && !state.plugin_servers.iter().any(is_its_server)
}

fn takes_place_of(entry: &Entry, server: &PluginServer) -> bool {
    entry.name == server.name && entry.project == server.project
}

fn add(machine: &Machine, server: &PluginServer, plan: &mut HostPlan<'_>) {
    let (state, file, name) = (plan.state, plan.state.main_file(), &server.name);
    let place = Place { project: server.project.clone(), ..Place::of_server(file, name) };
    let current =
        state.entries().rfind(|entry| entry.file.is(file) && takes_place_of(entry, server));
    // An override is an ordinary entry, so it runs even in a project that turns the plugin off.
    if server.is_off_here && !current.is_some_and(|entry| state.is_turned_off(entry)) {
        plan.entries.obstacle(place.clone(), Flaw::OverrideUnwanted);
    }
    if current.is_some_and(|entry| !is_stale(state, entry)) {
        return;
    }
    let known = naming::given_flags(machine).or(current.and_then(Entry::flags)).cloned();
    let flags = known.unwrap_or_else(|| naming::flags_for_new(machine, state.host, Scope::User));
    let prefix = Prefix { program: machine.program.path.display().to_string(), flags };
    if let Some((place, flaw)) =
        entries::ban_conflict(state, name, &prefix.words(), &server.words())
    {
        // `GuardLiftsBan` means that the host bans the plugin's own command. The server therefore
        // does not run now, and counts as turned off.
        let is_turned_off = matches!(flaw, Flaw::GuardLiftsBan(_));
        return plan.entries.obstacles.push(Obstacle { place, flaw, is_turned_off });
    }
    let (words, mut entry) = ([prefix.words(), server.words()].concat(), server.entry.clone());
    (entry["type"], entry["command"], entry["args"]) =
        (json!("stdio"), json!(words[0]), json!(words[1..]));
    let keys = state.host.servers.table_keys(server.project.as_deref());
    let edit = Edit::Add(keys.into_iter().map(Into::into).collect(), Some(name.clone()), entry);
    let (is_for_one_project, observes) = (server.project.is_some(), prefix.flags.observe);
    plan.guarded.push(Guarded {
        file: file.clone(),
        name: name.clone(),
        is_for_one_project,
        observes,
    });
    plan.entries.step(place, Change::AddOverride(prefix), [edit]).flaw =
        Some(Flaw::OverrideMissing);
}

/// Removes the ban on slop-mcp's plugin that versions up to 0.2.0 of the guard put in
/// `deniedMcpServers`. The plugin's server now gets an override instead.
fn remove_old_ban(plan: &mut HostPlan<'_>) {
    let Some(file) = plan.state.hook_files.first() else { return };
    for rule in file.config.root.under(&[DENY_LIST]) {
        if rule.text_at("addedBy") == Some(GUARD_NAME) {
            let mut servers = plan.state.plugin_servers.iter();
            let blocks = servers.any(|(server, _)| rule.texts().contains(&server.name.as_str()));
            let step =
                plan.entries.step(file, Change::RemoveOldBan, [Edit::Remove(rule.path.clone())]);
            step.flaw = blocks.then_some(Flaw::PluginBanned);
        }
    }
}
