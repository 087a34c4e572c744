//! The servers in Claude Code's plugins.
//!
//! An update overwrites a plugin's files, so they are only read. Claude Code calls a server
//! `plugin:PLUGIN:SERVER`, and a user's entry of that name takes its place, tool names and all.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use serde_json::json;

use crate::install::config::{Config, Kind, Node};
use crate::install::host::{PluginServer, PluginUse, Plugins};
use crate::install::paths::Paths;

pub const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
pub const DENIED: &str = "deniedMcpServers";
const ENABLED: &str = "enabledPlugins";

pub const PLUGINS: Plugins = Plugins {
    servers,
    prefix: "plugin:",
    published_name: "plugin:slop-mcp:slop-mcp",
    block_list: (DENIED, "serverName"),
};

pub fn folder(paths: &Paths) -> PathBuf {
    paths.folder(FOLDER_VARIABLE, ".claude")
}

fn servers(paths: &Paths, other_projects: &[&Path]) -> Vec<PluginServer> {
    let switches = Switches::read(paths, other_projects);
    let installed = Config::read(&folder(paths).join("plugins/installed_plugins.json"));
    let mut found = Vec::new();
    for plugin in installed.iter().flat_map(|installed| installed.root.under(&["plugins"])) {
        let is_list = plugin.kind == Kind::List;
        for record in if is_list { &plugin.children } else { std::slice::from_ref(plugin) } {
            let Some(root) = record.text_at("installPath") else { continue };
            for use_in in switches.uses(&plugin.key, record.text_at("projectPath")) {
                found.extend(declared(paths, &plugin.key, root, &use_in));
            }
        }
    }
    // Claude Code fetches an enabled plugin when it next starts.
    if !found.iter().any(|server| server.name.starts_with("plugin:slop-mcp:")) {
        let arguments = ["-y", "@standardbeagle/slop-mcp@latest", "serve"];
        found.extend(switches.awaited_uses().into_iter().map(|use_in| PluginServer {
            name: PLUGINS.published_name.into(),
            use_in,
            entry: json!({"command": "npx", "args": arguments}),
            needs_plugin: false,
        }));
    }
    found
}

/// Servers stand in the manifest, in files that it names, or in `.mcp.json`.
fn declared(paths: &Paths, id: &str, root: &str, use_in: &PluginUse) -> Vec<PluginServer> {
    let data_name = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let data = folder(paths).join("plugins/data").join(data_name).display().to_string();
    let variables = [("CLAUDE_PLUGIN_ROOT", root), ("CLAUDE_PLUGIN_DATA", &data)];
    let expand = |text: &str| {
        let replace = |text: String, (name, value): &(&str, &str)| {
            text.replace(&format!("${{{name}}}"), value)
        };
        variables.iter().fold(text.to_owned(), replace)
    };
    let read = |file: &str| Config::read(&Path::new(root).join(expand(file))).ok();
    let manifest = read(".claude-plugin/plugin.json");
    let named = manifest.iter().filter_map(|manifest| manifest.root.get("mcpServers"));
    let named = named.flat_map(|node| node.children.iter().chain([node])).filter_map(Node::text);
    let files: Vec<Config> = named.chain([".mcp.json"]).filter_map(read).collect();
    let own_name = manifest.as_ref().and_then(|manifest| manifest.root.text_at("name"));
    let plugin = own_name.or(id.split('@').next()).unwrap_or(id);

    // A manifest's other objects, such as its repository, can have a `url` too.
    let inline = manifest.iter().map(|config| (config, config.root.under(&["mcpServers"])));
    let in_files = files.iter().map(|config| {
        (config, &config.root.get("mcpServers").unwrap_or(&config.root).children[..])
    });
    let mut servers = Vec::new();
    for (config, table) in inline.chain(in_files) {
        for node in table.iter().filter(|node| node.get("command").or(node.get("url")).is_some()) {
            let mut entry = config.value(node, &expand);
            // Claude Code also puts them in the environment, where the plugin's scripts read them.
            if config.literal(node).contains("CLAUDE_PLUGIN_") {
                if !entry["env"].is_object() {
                    entry["env"] = json!({});
                }
                for (name, value) in variables {
                    entry["env"][name] = value.into();
                }
            }
            let text = entry.to_string();
            servers.push(PluginServer {
                name: format!("{}{plugin}:{}", PLUGINS.prefix, node.key),
                use_in: use_in.clone(),
                entry,
                needs_plugin: text.contains("${user_config.")
                    || text.contains("${CLAUDE_PROJECT_DIR}"),
            });
        }
    }
    servers
}

/// The settings that turn plugins on and off.
struct Switches {
    user: Vec<Config>,
    /// Each project's key with its settings, weakest first. This project comes first.
    projects: Vec<(String, Vec<Config>)>,
}

impl Switches {
    fn read(paths: &Paths, other_projects: &[&Path]) -> Self {
        let project = |root: &Path, folders: &[&Path]| {
            let files = folders.iter().flat_map(|folder| {
                [".claude/settings.json", ".claude/settings.local.json"]
                    .map(|name| folder.join(name))
            });
            let key = root.display().to_string().replace(MAIN_SEPARATOR, "/");
            (key, files.flat_map(|file| Config::read(&file)).collect())
        };
        let others = other_projects.iter().map(|root| project(root, &[root]));
        Self {
            user: Config::read(&folder(paths).join("settings.json")).into_iter().collect(),
            projects: [project(&paths.project, &paths.project_folders())]
                .into_iter()
                .chain(others)
                .collect(),
        }
    }

    /// Where a plugin runs that is installed for one project, or else for the user.
    fn uses(&self, id: &str, installed_for: Option<&str>) -> Vec<PluginUse> {
        let set_to = |value: bool| {
            let projects = self.projects.iter();
            projects
                .filter(move |(_, settings)| switch(settings, id) == Some(value))
                .map(|(key, _)| key)
        };
        match installed_for {
            Some(project) if set_to(false).any(|key| key == project) => vec![PluginUse::Nowhere],
            Some(project) => vec![PluginUse::Project(project.into())],
            None if switch(&self.user, id) == Some(false) => {
                set_to(true).cloned().map(PluginUse::Project).chain([PluginUse::Nowhere]).collect()
            }
            None if set_to(false).any(|key| *key == self.projects[0].0) => {
                vec![PluginUse::EverywhereButHere]
            }
            None => vec![PluginUse::Everywhere],
        }
    }

    /// Where settings turn slop-mcp's plugin on, from whichever marketplace.
    fn awaited_uses(&self) -> Vec<PluginUse> {
        let turn_it_on = |settings: &[Config]| {
            let mut plugins = settings.iter().flat_map(|config| config.root.under(&[ENABLED]));
            plugins.any(|plugin| {
                plugin.key.starts_with("slop-mcp@") && switch(settings, &plugin.key) == Some(true)
            })
        };
        if turn_it_on(&self.user) {
            return vec![PluginUse::Everywhere];
        }
        let projects = self.projects.iter().filter(|(_, settings)| turn_it_on(settings));
        projects.map(|(key, _)| PluginUse::Project(key.clone())).collect()
    }
}

fn switch(settings: &[Config], id: &str) -> Option<bool> {
    settings.iter().rev().find_map(|config| config.root.boolean_at(&[ENABLED, id]))
}
