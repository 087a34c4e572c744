//! Guarded entries that take the place of plugins' servers, whose own files an update overwrites.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::config::Node;
use super::entry::{Entry, State};
use super::files::Files;
use super::host::{PluginServer, PluginUse, Plugins, Scope};
use super::options::Options;
use super::output::{Finding, Status};
use super::plan::{Change, Plan};
use super::program::{Mention, NAME};
use super::rules;
use super::servers::Prefix;
use super::setup::Setup;
use crate::settings::Flags;

/// Tells the guard's block from one that the user wrote.
const BLOCK_MARK: &str = "addedBy";

/// Leaves one stand-in for each plugin's server that starts slop-mcp, and no other.
pub fn install(setup: &Setup<'_>, options: &Options, files: &mut Files, plan: &mut Plan) {
    let Some(plugins) = editable_plugins(setup) else { return };
    let mut wanted = Vec::new();
    for server in plugin_servers(setup, plugins)
        .into_iter()
        .filter(|server| server.use_in != PluginUse::Nowhere)
    {
        let (words, text) = (words(&server), server.entry.to_string());
        let predicate = match setup.reader(&setup.servers[0]).state(&words, &server.name, &[&text])
        {
            State::Bare if server.needs_plugin => {
                "starts slop-mcp unguarded, with variables that only a plugin gets"
            }
            State::Bare => {
                wanted.push(server);
                continue;
            }
            State::OnPort => "starts slop-mcp on a port, which cannot be guarded",
            State::Unclear if words.is_empty() => {
                "seems to reach slop-mcp without a command that could be guarded"
            }
            State::Unclear => "seems to start slop-mcp, in a way that is not understood",
            _ => continue,
        };
        let finding = Finding::new(
            Status::Warning,
            format!("the plugin's server \"{}\" {predicate}", server.name),
        );
        let finding = finding
            .with_fix("turn the plugin off, add slop-mcp as a server, and run install again.");
        plan.findings.push(Finding { server: Some(server.name), ..finding });
    }
    let is_wanted = |entry: &Entry| wanted.iter().any(|server| stands_in(entry, server));
    let old_flags = remove(setup, plugins, &is_wanted, files, plan);
    for server in &wanted {
        let flags = options.given.clone().or(old_flags.clone());
        add(
            setup,
            server,
            flags.unwrap_or_else(|| options.for_new(setup.host.name, Scope::User)),
            files,
            plan,
        );
        if server.use_in == PluginUse::EverywhereButHere {
            plan.findings.extend(unwanted_here(setup, server, files));
        }
    }
}

pub fn uninstall(setup: &Setup<'_>, files: &mut Files, plan: &mut Plan) {
    if let Some(plugins) = editable_plugins(setup) {
        remove(setup, plugins, &|_| false, files, plan);
        unblock(setup, plugins, files, plan);
    }
}

/// While slop-mcp's plugin is not installed, blocks its server. That keeps out a copy that no file
/// shows, such as one given on the host's command line.
pub fn block_unseen_plugin(setup: &Setup<'_>, files: &mut Files, plan: &mut Plan) {
    let Some(plugins) = editable_plugins(setup) else { return };
    let (name, (list, name_key)) = (plugins.published_name, plugins.block_list);
    let entries = setup.entries(files);
    if plugin_servers(setup, plugins).iter().any(|server| server.name == name)
        || entries.iter().any(|entry| entry.name == name)
    {
        return unblock(setup, plugins, files, plan);
    }
    let file = setup.hook_files[0].file;
    let rules = files.config(file).map_or(&[][..], |settings| settings.root.under(&[list]));
    if entries.iter().any(Entry::is_guarded)
        && !rules.iter().any(|rule| rule.text_at(name_key) == Some(name))
    {
        files.edit(file, |settings| {
            settings.add(&[list], None, json!({name_key: name, BLOCK_MARK: NAME}))
        });
        let done = "blocked the slop-mcp plugin's server; if you add the plugin, run install again";
        plan.changes.push(Change::new(file, done));
    }
}

pub fn is_stand_in(setup: &Setup<'_>, name: &str) -> bool {
    setup.host.plugins.as_ref().is_some_and(|plugins| name.starts_with(plugins.prefix))
}

fn unblock(setup: &Setup<'_>, plugins: &Plugins, files: &mut Files, plan: &mut Plan) {
    let (file, (list, _)) = (setup.hook_files[0].file, plugins.block_list);
    let is_ours = |rule: &&Node| rule.text_at(BLOCK_MARK) == Some(NAME);
    let count = files.edit(file, |settings| {
        settings.remove_all(|root| root.under(&[list]).iter().find(is_ours))
    });
    if count > Some(0) {
        let change = Change::new(file, "lifted the block on the slop-mcp plugin's server");
        plan.changes.push(change.mending("the slop-mcp plugin's server is blocked"));
    }
}

/// Stand-ins are in the user's main file, so a run has no plugins unless it may edit that.
fn editable_plugins(setup: &Setup<'_>) -> Option<&'static Plugins> {
    setup.host.plugins.as_ref().filter(|_| setup.may_edit(&setup.servers[0]))
}

fn plugin_servers(setup: &Setup<'_>, plugins: &Plugins) -> Vec<PluginServer> {
    let other_projects: Vec<_> = setup.other_projects.iter().map(PathBuf::as_path).collect();
    (plugins.servers)(&setup.context.paths, &other_projects)
}

fn words(server: &PluginServer) -> Vec<String> {
    let arguments = server.entry["args"].as_array().into_iter().flatten();
    [&server.entry["command"]]
        .into_iter()
        .chain(arguments)
        .filter_map(Value::as_str)
        .map(String::from)
        .collect()
}

fn project(server: &PluginServer) -> Option<&str> {
    if let PluginUse::Project(key) = &server.use_in { Some(key) } else { None }
}

fn stands_in(entry: &Entry, server: &PluginServer) -> bool {
    let mut variables = server.entry["env"].as_object().into_iter().flatten();
    let is_set = |(name, value): (&String, &Value)| {
        !value.is_string()
            || entry.environment.iter().any(|(own_name, own)| own_name == name && value == own)
    };
    entry.name == server.name
        && entry.project.as_deref() == project(server)
        && entry.command() == words(server)
        && variables.all(is_set)
}

/// Returns the options that a removed stand-in had.
fn remove(
    setup: &Setup<'_>,
    plugins: &Plugins,
    is_wanted: &dyn Fn(&Entry) -> bool,
    files: &mut Files,
    plan: &mut Plan,
) -> Option<Flags> {
    let (source, mut flags) = (&setup.servers[0], None);
    let is_stale = |entry: &Entry| {
        entry.name.starts_with(plugins.prefix) && entry.is_wrapped() && !is_wanted(entry)
    };
    // A removal moves the entries after it, so the last goes first.
    for stale in setup.entries_in(source, files).into_iter().rev().filter(is_stale) {
        files.edit(source.file, |config| {
            config.apply(stale.node(config).map(|node| config.removal(node)).unwrap_or_default())
        });
        let fault = format!("{} stands in for a plugin that has changed or gone", stale.title());
        let change = Change::new(source.file, format!("removed {}", stale.title()));
        plan.changes.push(change.of_server(&stale.name).mending(fault));
        flags = stale.flags().cloned();
    }
    flags
}

fn add(setup: &Setup<'_>, server: &PluginServer, flags: Flags, files: &mut Files, plan: &mut Plan) {
    let (servers, file, name) = (&setup.host.servers, setup.servers[0].file, &server.name);
    let in_project = servers.projects_key.zip(project(server));
    let table: Vec<&str> =
        in_project.into_iter().flat_map(<[&str; 2]>::from).chain([servers.key]).collect();
    if files
        .config(file)
        .is_some_and(|config| config.root.under(&table).iter().any(|node| node.key == *name))
    {
        return;
    }
    let mention =
        Mention { scope: Scope::User, current: None, found: None, search_path: None, home: None };
    let Some(program) = setup.context.program.name(&mention, &setup.context.paths) else { return };
    let (prefix, bare) = (Prefix { program, flags }, words(server));
    let guarded = [prefix.words(), bare.clone()].concat();
    if let Some(obstacle) = rules::command_obstacle(setup, files, name, &bare, &guarded) {
        return plan.findings.push(obstacle);
    }
    let mut entry = server.entry.clone();
    (entry["type"], entry["command"], entry["args"]) =
        (json!("stdio"), json!(guarded[0]), json!(guarded[1..]));
    files.edit(file, |config| config.add(&table, Some(name), entry));
    let change = Change::new(
        file,
        format!("\"{name}\" takes the plugin's place, and runs through {prefix}"),
    );
    plan.changes.push(
        change
            .of_server(name)
            .mending(format!("the plugin's server \"{name}\" has no guarded entry in its place")),
    );
}

/// A stand-in is no plugin, so it runs even where a project turns the plugin off.
fn unwanted_here(setup: &Setup<'_>, server: &PluginServer, files: &Files) -> Option<Finding> {
    let entries = setup.entries_in(&setup.servers[0], files);
    let entry = entries
        .iter()
        .find(|entry| stands_in(entry, server) && !rules::is_turned_off(setup, files, entry))?;
    let finding = setup.about(
        files,
        entry,
        Status::Warning,
        "runs here, although this project turns its plugin off",
    );
    Some(finding.with_fix(format!("disable that server for this project in {}.", setup.host.title)))
}
