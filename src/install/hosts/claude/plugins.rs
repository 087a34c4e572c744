//! The servers in Claude Code's plugins.
//!
//! An update overwrites a plugin's files, so they are only read. Claude Code calls a server
//! `plugin:PLUGIN:SERVER`, and a user's entry of that name takes its place, tool names and all.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::rc::Rc;

use serde_json::json;

use crate::install::config::{Kind, Node};
use crate::install::hosts::{PluginServer, PluginUse, Plugins};
use crate::install::read::{Env, File, join};

pub const FOLDER_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
pub const DENIED: &str = "deniedMcpServers";
const ENABLED: &str = "enabledPlugins";

pub const PLUGINS: Plugins = Plugins { servers, prefix: "plugin:", block_list: DENIED };

pub fn folder(env: &Env) -> PathBuf {
    env.folder(FOLDER_VARIABLE, ".claude")
}

fn servers(env: &Env, other_projects: &[&Path]) -> Vec<PluginServer> {
    let switches = Switches::read(env, other_projects);
    let installed = env.open(&join(&folder(env), "plugins/installed_plugins.json"));
    let mut is_installed = false;
    let mut found = Vec::new();
    for plugin in installed.config.root.under(&["plugins"]) {
        let is_list = plugin.kind == Kind::List;
        for record in if is_list { &plugin.children } else { std::slice::from_ref(plugin) } {
            let Some(root) = record.text_at("installPath") else { continue };
            let declared = |use_in: &PluginUse| declared(env, &plugin.key, root, use_in);
            let is_slop_mcp = |server: &PluginServer| server.name.starts_with("plugin:slop-mcp:");
            is_installed |= declared(&PluginUse::Everywhere).iter().any(is_slop_mcp);
            found.extend(
                switches.uses(&plugin.key, record.text_at("projectPath")).iter().flat_map(declared),
            );
        }
    }
    // Claude Code fetches a plugin that is turned on, but not installed, when it next starts.
    if !is_installed {
        let arguments = ["-y", "@standardbeagle/slop-mcp@latest", "serve"];
        found.extend(switches.awaited_uses().into_iter().map(|use_in| PluginServer {
            name: "plugin:slop-mcp:slop-mcp".into(),
            use_in,
            entry: json!({"command": "npx", "args": arguments}),
            needs_plugin: false,
        }));
    }
    found
}

/// Servers stand in the manifest, in files that it names, or in `.mcp.json`.
fn declared(env: &Env, id: &str, root: &str, use_in: &PluginUse) -> Vec<PluginServer> {
    let data_name = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let data = join(&folder(env), "plugins/data").join(data_name).display().to_string();
    let variables = [("CLAUDE_PLUGIN_ROOT", root), ("CLAUDE_PLUGIN_DATA", &data)];
    let expand = |text: &str| {
        let replace = |text: String, (name, value): &(&str, &str)| {
            text.replace(&format!("${{{name}}}"), value)
        };
        variables.iter().fold(text.to_owned(), replace)
    };
    let read = |file: &str| env.open(&Path::new(root).join(expand(file)));
    let manifest = &read(".claude-plugin/plugin.json").config;
    let named = manifest
        .root
        .get("mcpServers")
        .into_iter()
        .flat_map(|node| node.children.iter().chain([node]));
    let files: Vec<Rc<File>> =
        named.filter_map(Node::text).chain([".mcp.json"]).map(read).collect();
    let plugin = manifest.root.text_at("name").or(id.split('@').next()).unwrap_or(id);

    // A manifest's other objects, such as its repository, can have a `url` too.
    let inline = [(manifest, manifest.root.under(&["mcpServers"]))].into_iter();
    let in_files = files.iter().map(|file| &file.config).map(|config| {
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
    user: Vec<Rc<File>>,
    /// Each project's key with its settings, weakest first. This project comes first.
    projects: Vec<(String, Vec<Rc<File>>)>,
}

impl Switches {
    fn read(env: &Env, other_projects: &[&Path]) -> Self {
        let project = |root: &Path, folders: &[&Path]| {
            let files = folders.iter().flat_map(|folder| {
                [".claude/settings.json", ".claude/settings.local.json"]
                    .map(|name| join(folder, name))
            });
            let key = root.display().to_string().replace(MAIN_SEPARATOR, "/");
            (key, files.map(|file| env.open(&file)).collect())
        };
        let others = other_projects.iter().map(|root| project(root, &[root]));
        Self {
            user: vec![env.open(&folder(env).join("settings.json"))],
            projects: [project(&env.paths.project, &env.paths.project_folders())]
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
            Some(project) if set_to(false).any(|key| key == project) => Vec::new(),
            Some(project) => vec![PluginUse::Project(project.into())],
            None if switch(&self.user, id) == Some(false) => {
                set_to(true).cloned().map(PluginUse::Project).collect()
            }
            None if set_to(false).any(|key| *key == self.projects[0].0) => {
                vec![PluginUse::EverywhereButHere]
            }
            None => vec![PluginUse::Everywhere],
        }
    }

    /// Where settings turn slop-mcp's plugin on, from whichever marketplace.
    fn awaited_uses(&self) -> Vec<PluginUse> {
        let turn_it_on = |settings: &[Rc<File>]| {
            let mut plugins = settings.iter().flat_map(|file| file.config.root.under(&[ENABLED]));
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

fn switch(settings: &[Rc<File>], id: &str) -> Option<bool> {
    settings.iter().rev().find_map(|file| file.config.root.boolean_at(&[ENABLED, id]))
}
