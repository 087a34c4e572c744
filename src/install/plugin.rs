//! slop-mcp as a Claude Code plugin.
//!
//! An update overwrites a plugin's files, so they are only read. Claude Code calls its server
//! `plugin:PLUGIN:SERVER`, and a user's entry of that name takes its place, tool names and all.

use std::path::Path;

use serde_json::{Value, json};

use super::config::{Config, Kind, Node, Trouble};
use super::entry::{Entry, State};
use super::guard::Guard;

pub const PREFIX: &str = "plugin:";
/// The published plugin's server.
pub const USUAL_NAME: &str = "plugin:slop-mcp:slop-mcp";
const USUAL_COMMAND: [&str; 4] = ["npx", "-y", "@standardbeagle/slop-mcp@latest", "serve"];
const BLOCKED_KEY: &str = "deniedMcpServers";
/// Tells the guard's block from one that the user wrote.
const BLOCK_MARK: (&str, &str) = ("addedBy", env!("CARGO_PKG_NAME"));

/// A plugin's server that starts slop-mcp.
pub struct Server {
    pub name: String,
    /// The one project that the plugin is installed for.
    pub project: Option<String>,
    pub words: Vec<String>,
    environment: Vec<(String, String)>,
}

impl Server {
    /// The entry that takes its place, and runs `words`.
    pub fn stand_in(&self, words: &[String]) -> Value {
        let environment: Value = self.environment.iter().cloned().collect();
        let (command, arguments) = words.split_first().unzip();
        json!({"type": "stdio", "command": command, "args": arguments, "env": environment})
    }

    pub fn is_replaced_by(&self, entry: &Entry<'_>) -> bool {
        entry.node.key == self.name
            && entry.project == self.project.as_deref()
            && entry.parts().1 == self.words
    }
}

/// `settings` says which plugins are enabled.
pub fn servers(installed: &Config, settings: &Config, guard: &Guard) -> Vec<Server> {
    let is_set = |id: &str, value: &str| settings.is_set(&["enabledPlugins", id], value);
    let mut found: Vec<Server> = Vec::new();
    for plugin in installed.root.under(&["plugins"]) {
        let name = plugin.key.split('@').next().unwrap_or_default();
        let is_list = plugin.kind == Kind::List;
        for record in if is_list { &plugin.children } else { std::slice::from_ref(plugin) } {
            let project = record.text_at("projectPath");
            if let Some(root) = record.text_at("installPath")
                && (project.is_some() || !is_set(&plugin.key, "false"))
            {
                found.extend(declared(name, root, project, guard));
            }
        }
    }
    // Claude Code fetches an enabled plugin when it next starts.
    let is_awaited = |it: &Node| it.key.starts_with("slop-mcp@") && is_set(&it.key, "true");
    if found.is_empty() && settings.root.under(&["enabledPlugins"]).iter().any(is_awaited) {
        let (name, words) = (USUAL_NAME.into(), USUAL_COMMAND.map(Into::into).into());
        found.push(Server { name, project: None, words, environment: Vec::new() });
    }
    found.sort_by(|a, b| (&a.name, &a.project).cmp(&(&b.name, &b.project)));
    found.dedup_by(|a, b| (&a.name, &a.project) == (&b.name, &b.project));
    found
}

/// Servers stand in the manifest, in files that it names, or in `.mcp.json`.
fn declared(plugin: &str, root: &str, project: Option<&str>, guard: &Guard) -> Vec<Server> {
    let expand = |text: &str| text.replace("${CLAUDE_PLUGIN_ROOT}", root);
    let read = |file: &str| Config::read(&Path::new(root).join(expand(file))).ok();
    let manifest = read(".claude-plugin/plugin.json");
    let named = manifest.iter().filter_map(|it| it.root.get("mcpServers"));
    let named = named.flat_map(|it| it.children.iter().chain([it])).filter_map(Node::text);
    let files: Vec<Config> = named.chain([".mcp.json"]).filter_map(read).collect();
    let plugin = manifest.as_ref().and_then(|it| it.root.text_at("name")).unwrap_or(plugin);

    let entries = manifest.iter().chain(&files).flat_map(|config| {
        let table = config.root.get("mcpServers").unwrap_or(&config.root);
        table.children.iter().filter_map(|node| Entry::read(config, node, None, guard))
    });
    let server = |entry: Entry<'_>| Server {
        name: format!("{PREFIX}{plugin}:{}", entry.node.key),
        project: project.map(Into::into),
        words: entry.words.iter().map(|word| expand(word)).collect(),
        environment: entry.environment().into_iter().map(|(a, b)| (a, expand(&b))).collect(),
    };
    entries.filter(|entry| entry.state == State::Bare).map(server).collect()
}

/// Keeps out a copy that no file shows, as from `--plugin-dir`. Returns whether that is new.
pub fn block(settings: &mut Config) -> Result<bool, Trouble> {
    let mut blocked = settings.root.under(&[BLOCKED_KEY]).iter();
    if blocked.any(|it| it.text_at("serverName") == Some(USUAL_NAME)) {
        return Ok(false);
    }
    let item = json!({"serverName": USUAL_NAME, BLOCK_MARK.0: BLOCK_MARK.1});
    settings.add(&[BLOCKED_KEY], None, item).map(|()| true)
}

/// Returns whether it was blocked.
pub fn unblock(settings: &mut Config) -> Result<bool, Trouble> {
    let is_ours = |item: &&Node| item.text_at(BLOCK_MARK.0) == Some(BLOCK_MARK.1);
    Ok(settings.remove_all(|root| root.under(&[BLOCKED_KEY]).iter().find(is_ours))? > 0)
}
