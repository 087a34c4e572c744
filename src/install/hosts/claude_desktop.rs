//! Claude Desktop. It has no shell and no hooks.

use std::path::PathBuf;

use crate::install::host::{Host, Places};

pub const HOST: Host = Host {
    flag: "claude-desktop",
    title: "Claude Desktop",
    user_file: |places| application_data(places).join("Claude/claude_desktop_config.json"),
    project_file: None,
    servers_key: "mcpServers",
    hooks: None,
    plugins: None,
    afterwards: "Quit Claude Desktop and start it again.",
};

fn application_data(places: &Places) -> PathBuf {
    match std::env::consts::OS {
        "macos" => places.home.join("Library/Application Support"),
        "windows" => places.folder("APPDATA", "AppData/Roaming"),
        _ => places.folder("XDG_CONFIG_HOME", ".config"),
    }
}
