//! The edits of `install` and `uninstall`, made in memory.

use std::collections::BTreeMap;

use super::config::{Config, Trouble};
use super::entry::{self, State};
use super::guard::{Guard, command_line};
use super::setup::{Change, Setup};
use super::{hooks, plugin};

const UNBLOCKED: &str = "lifted the block on the slop-mcp plugin's server";

pub fn install(setup: &mut Setup<'_>) {
    let (host, guard) = (setup.host, setup.guard);
    let settings = host.hooks.as_ref().map(|hooks| (hooks.file)(setup.places));
    if let (Some(folder), Some(settings)) = (host.plugins, &settings) {
        let installed = setup.open(&folder(setup.places).join("installed_plugins.json"));
        let settings = setup.open(settings);
        if let (Some(installed), Some(settings)) = (setup.config(installed), setup.config(settings))
        {
            let servers = plugin::servers(installed, settings, guard);
            setup.edit(Setup::USER_FILE, |it| stand_in(it, host.servers_key, guard, &servers));
        }
    }
    for at in setup.server_files() {
        setup.edit(at, |config| wrap(config, host.servers_key, guard, at != Setup::USER_FILE));
    }

    let mut servers = BTreeMap::<String, bool>::new();
    let entries = setup.entries();
    for (at, entry) in &entries {
        *servers.entry(entry.node.key.clone()).or_default() |=
            *at == Setup::USER_FILE && entry.project.is_none();
    }
    let (Some(hooks), Some(settings), Some((_, first))) = (&host.hooks, settings, entries.first())
    else {
        return;
    };
    let options = guard.options_or(first.parts().0).to_vec();
    let settings = setup.open(&settings);
    setup.edit(settings, |config| hooks::add_shell(config, hooks, guard, &options));
    if hooks.report_conversations {
        setup.edit(settings, |config| hooks::add_conversations(config, &servers));
    }
    if host.plugins.is_some() {
        setup.edit(settings, |config| follow_plugins(config, &servers));
    }
}

pub fn uninstall(setup: &mut Setup<'_>) {
    let (host, guard) = (setup.host, setup.guard);
    if host.plugins.is_some() {
        setup.edit(Setup::USER_FILE, |config| stand_in(config, host.servers_key, guard, &[]));
    }
    for at in setup.server_files() {
        setup.edit(at, |config| {
            let entries = entry::find(config, host.servers_key, guard);
            let unwrapped = entries.iter().filter_map(|entry| {
                let done =
                    format!("{} runs {} again", entry.title(), command_line(entry.parts().1));
                Some((entry.restore()?, Change::new(done, "")))
            });
            let (splices, changes): (Vec<_>, Vec<_>) = unwrapped.unzip();
            config.apply(splices.into_iter().flatten().collect()).map(|()| changes)
        });
    }
    let Some(hooks) = &host.hooks else { return };
    let settings = setup.open(&(hooks.file)(setup.places));
    setup.edit(settings, |config| {
        let unblocked = plugin::unblock(config)?.then(|| Change::new(UNBLOCKED, ""));
        let count = hooks::remove(config, |handler| {
            hooks::shell_words(handler, guard).is_some()
                || hooks::reported_server(handler).is_some()
        })?;
        Ok((count > 0)
            .then(|| Change::new("removed the guard's hooks", ""))
            .into_iter()
            .chain(unblocked))
    });
}

fn wrap(
    config: &mut Config,
    key: &str,
    guard: &Guard,
    shared: bool,
) -> Result<Vec<Change>, Trouble> {
    let (mut splices, mut changes) = (Vec::new(), Vec::new());
    for entry in entry::find(config, key, guard).iter().filter(|it| it.state != State::ByHand) {
        let (prefix, title) = (entry.wanted_prefix(guard, shared), entry.title());
        let wanted = [&prefix, entry.parts().1].concat();
        if wanted != entry.words {
            let not_a_list = || format!("has {title} with \"args\" that is not a list");
            splices.extend(entry.wrap(&prefix).ok_or_else(not_a_list)?);
            let needed = match entry.state {
                State::Bare => format!("{title} starts slop-mcp unguarded"),
                _ => format!("{title} runs {}, which is not there", entry.words[0]),
            };
            changes
                .push(Change::new(format!("{title} now runs {}", command_line(&wanted)), needed));
        }
    }
    config.apply(splices).map(|()| changes)
}

/// Leaves one entry in place of each of `servers`, and no other.
fn stand_in(
    config: &mut Config,
    key: &str,
    guard: &Guard,
    servers: &[plugin::Server],
) -> Result<Vec<Change>, Trouble> {
    let (mut changes, mut options) = (Vec::new(), Vec::new());
    loop {
        let entries = entry::find(config, key, guard);
        let Some(stale) = entries.iter().find(|entry| {
            entry.node.key.starts_with(plugin::PREFIX)
                && matches!(entry.state, State::Wrapped(_))
                && !servers.iter().any(|server| server.is_replaced_by(entry))
        }) else {
            break;
        };
        let needed = format!("{} stands in for a plugin that has changed or gone", stale.title());
        changes.push(Change::new(format!("removed {}", stale.title()), needed));
        options = stale.parts().0.to_vec();
        config.apply(config.removal(stale.node))?;
    }
    for server in servers {
        let project = server.project.iter().flat_map(|path| ["projects", path]);
        let keys: Vec<&str> = project.chain([key]).collect();
        if config.root.at(&keys).is_some_and(|table| table.get(&server.name).is_some()) {
            continue;
        }
        let words = [guard.prefix(None, &options, false), server.words.clone()].concat();
        config.add(&keys, Some(&server.name), server.stand_in(&words))?;
        changes.push(Change::new(
            format!(
                "\"{}\" takes the plugin's place, and runs {}",
                server.name,
                command_line(&words)
            ),
            format!("the plugin's server \"{}\" has no guarded entry in its place", server.name),
        ));
    }
    Ok(changes)
}

/// Blocks the plugin's server while nothing stands in for it, and drops hooks that it outlived.
fn follow_plugins(
    settings: &mut Config,
    servers: &BTreeMap<String, bool>,
) -> Result<Vec<Change>, Trouble> {
    let is_gone = |name: &str| name.starts_with(plugin::PREFIX) && !servers.contains_key(name);
    let dropped = hooks::remove(settings, |it| hooks::reported_server(it).is_some_and(is_gone))?;
    let dropped =
        (dropped > 0).then(|| Change::new("removed the hooks of a plugin that is gone", ""));
    let block = if servers.contains_key(plugin::USUAL_NAME) {
        plugin::unblock(settings)?.then(|| Change::new(UNBLOCKED, "the plugin's server is blocked"))
    } else {
        let done = "blocked the slop-mcp plugin's server; if you add the plugin, run install again";
        plugin::block(settings)?.then(|| Change::new(done, ""))
    };
    Ok(dropped.into_iter().chain(block).collect())
}
