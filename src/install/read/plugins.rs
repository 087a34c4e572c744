//! The servers in Claude Code's plugins.
//!
//! A plugin's files are never edited, since an update would overwrite them. Claude Code names a
//! plugin's server `plugin:PLUGIN:SERVER`, and an entry of that name in the user's file overrides
//! the server. The tools keep their names, so the user's permission rules still apply.

use std::collections::HashMap;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use serde_json::{Value, json};

use super::Env;
use crate::install::config::{Kind, Node};
use crate::os::paths::join;

pub const NAME_PREFIX: &str = "plugin:";
/// The arguments of `npx` in slop-mcp's own plugin.
const NPX_ARGUMENTS: [&str; 3] = ["-y", "@standardbeagle/slop-mcp@latest", "serve"];

/// Whether each plugin is on, by an id such as `slop-mcp@marketplace`.
type Switches = HashMap<String, bool>;

#[derive(Clone, Default)]
pub struct PluginServer {
    pub name: String,
    /// The folder of the project that turns the plugin on, or `None` if it is on for the user.
    pub project: Option<String>,
    /// Whether the plugin is on for the user, but off in the project where the command runs.
    pub is_off_here: bool,
    /// The server's entry, with `${CLAUDE_PLUGIN_ROOT}` and `${CLAUDE_PLUGIN_DATA}` expanded.
    pub entry: Value,
}

impl PluginServer {
    /// Whether the entry still has a variable that Claude Code expands only in a plugin's files,
    /// and so would not expand in an override.
    pub fn has_unexpanded_variable(&self) -> bool {
        let text = self.entry.to_string();
        text.contains("${user_config.") || text.contains("${CLAUDE_PROJECT_DIR}")
    }

    /// The server's command and arguments.
    pub fn words(&self) -> Vec<String> {
        let arguments = self.entry["args"].as_array().into_iter().flatten();
        let words = [&self.entry["command"]].into_iter().chain(arguments);
        words.filter_map(Value::as_str).map(String::from).collect()
    }
}

/// The servers of every plugin that is on, for the user or in any known project. `folder` is the
/// host's folder, such as `~/.claude`.
pub fn servers(env: &Env, folder: &Path, other_projects: &[&Path]) -> Vec<PluginServer> {
    let user = switches(env, [folder.join("settings.json")]);
    let mut projects =
        vec![project_switches(env, &env.paths.project, &env.paths.project_folders())];
    projects.extend(other_projects.iter().map(|root| project_switches(env, root, &[root])));
    let projects_where = |is_set: &dyn Fn(&Switches) -> bool| -> Vec<Option<String>> {
        projects.iter().filter(|(_, it)| is_set(it)).map(|(key, _)| Some(key.clone())).collect()
    };

    let installed = env.open(&join(folder, "plugins/installed_plugins.json"));
    let (mut found, mut has_slop_mcp) = (Vec::new(), false);
    for plugin in installed.config.root.under(&["plugins"]) {
        let is_on = |switches: &Switches| switches.get(&plugin.key) == Some(&true);
        let is_off = |switches: &Switches| switches.get(&plugin.key) == Some(&false);
        let is_list = plugin.kind == Kind::List;
        for record in if is_list { &plugin.children } else { std::slice::from_ref(plugin) } {
            let Some(root) = record.text_at("installPath") else { continue };
            let declared = declared(env, folder, &plugin.key, root);
            has_slop_mcp |=
                declared.iter().any(|server| server.name.starts_with("plugin:slop-mcp:"));
            // Each item of `used_in` is one project's folder, or `None` for every project.
            let used_in = match record.text_at("projectPath").map(String::from) {
                // The plugin is installed for the user, who has it off. A project can turn it on.
                None if is_off(&user) => projects_where(&is_on),
                None => vec![None],
                // The plugin is installed for one project, which has it off.
                project if projects_where(&is_off).contains(&project) => Vec::new(),
                project => vec![project],
            };
            for project in used_in {
                let is_off_here = project.is_none() && is_off(&projects[0].1);
                let placed =
                    |server| PluginServer { project: project.clone(), is_off_here, ..server };
                found.extend(declared.iter().cloned().map(placed));
            }
        }
    }
    // If slop-mcp's plugin is enabled but not yet installed, its usual server is listed anyway,
    // since Claude Code will install the plugin when it next starts.
    if !has_slop_mcp {
        let is_on =
            |it: &Switches| it.iter().any(|(id, is_on)| *is_on && id.starts_with("slop-mcp@"));
        for project in if is_on(&user) { vec![None] } else { projects_where(&is_on) } {
            let name = "plugin:slop-mcp:slop-mcp".into();
            let entry = json!({"command": "npx", "args": NPX_ARGUMENTS});
            found.push(PluginServer { name, project, entry, is_off_here: false });
        }
    }
    found
}

/// The servers of the plugin at `root`. They come from its manifest, from files that the manifest
/// names, and from its `.mcp.json`.
fn declared(env: &Env, folder: &Path, id: &str, root: &str) -> Vec<PluginServer> {
    let data_name = id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
    let data = join(folder, "plugins/data").join(data_name).display().to_string();
    let expand = |text: &str| {
        text.replace("${CLAUDE_PLUGIN_ROOT}", root).replace("${CLAUDE_PLUGIN_DATA}", &data)
    };
    let read = |file: &str| env.open(&Path::new(root).join(expand(file)));
    let manifest = &read(".claude-plugin/plugin.json").config;
    let named = manifest.root.under(&["mcpServers"]).iter().chain(manifest.root.get("mcpServers"));
    let files: Vec<_> = named.filter_map(Node::text).chain([".mcp.json"]).map(read).collect();
    let plugin = manifest.root.text_at("name").or(id.split('@').next()).unwrap_or(id);

    // The manifest lists servers under `mcpServers`. The other files may omit that key.
    let inline = [(manifest, manifest.root.under(&["mcpServers"]))].into_iter();
    let in_files = files.iter().map(|file| &file.config).map(|config| {
        (config, &config.root.get("mcpServers").unwrap_or(&config.root).children[..])
    });
    let mut servers = Vec::new();
    for (config, table) in inline.chain(in_files) {
        for node in table.iter().filter(|node| node.get("command").or(node.get("url")).is_some()) {
            let mut entry = config.value(node, &expand);
            // Claude Code sets `CLAUDE_PLUGIN_ROOT` and `CLAUDE_PLUGIN_DATA` for a plugin's server,
            // but not for an override. So an entry that mentions either gets both in its `env`.
            if config.literal(node).contains("CLAUDE_PLUGIN_") {
                if !entry["env"].is_object() {
                    entry["env"] = json!({});
                }
                entry["env"]["CLAUDE_PLUGIN_ROOT"] = json!(root);
                entry["env"]["CLAUDE_PLUGIN_DATA"] = json!(data);
            }
            let name = format!("{NAME_PREFIX}{plugin}:{}", node.key);
            servers.push(PluginServer { name, entry, ..Default::default() });
        }
    }
    servers
}

/// The plugins that these settings files turn on or off. A later file wins.
fn switches(env: &Env, files: impl IntoIterator<Item = PathBuf>) -> Switches {
    let mut switches = Switches::new();
    for file in files.into_iter().map(|path| env.open(&path)) {
        for plugin in file.config.root.under(&["enabledPlugins"]) {
            switches.extend(plugin.boolean_at(&[]).map(|is_on| (plugin.key.clone(), is_on)));
        }
    }
    switches
}

/// Returns the project's key in `~/.claude.json`, which is `root` with forward slashes, and its
/// plugin switches. The switches are read from the settings files in `folders`.
fn project_switches(env: &Env, root: &Path, folders: &[&Path]) -> (String, Switches) {
    let names = [".claude/settings.json", ".claude/settings.local.json"];
    let files = folders.iter().flat_map(|folder| names.map(|name| join(folder, name)));
    (root.display().to_string().replace(MAIN_SEPARATOR, "/"), switches(env, files))
}
