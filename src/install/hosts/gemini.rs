//! Gemini CLI. Servers and hooks share one file.

use std::path::PathBuf;

use crate::install::host::{Hooks, Host, Places};

const SETTINGS: &str = ".gemini/settings.json";

pub const HOST: Host = Host {
    flag: "gemini",
    title: "Gemini CLI",
    user_file: settings,
    project_file: Some(SETTINGS),
    servers_key: "mcpServers",
    hooks: Some(Hooks {
        file: settings,
        shell_event: "BeforeTool",
        shell_tool: Some("run_shell_command"),
        report_conversations: false,
        off_switch: Some((&["hooksConfig", "enabled"], "false")),
    }),
    plugins: None,
    afterwards: "Restart Gemini CLI.",
};

fn settings(places: &Places) -> PathBuf {
    places.folder("GEMINI_CLI_HOME", "").join(SETTINGS)
}
