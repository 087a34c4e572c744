//! Codex. It names each call's conversation itself.

use crate::install::host::{Hooks, Host};

pub const HOST: Host = Host {
    flag: "codex",
    title: "Codex",
    user_file: |places| places.folder("CODEX_HOME", ".codex").join("config.toml"),
    project_file: Some(".codex/config.toml"),
    servers_key: "mcp_servers",
    hooks: Some(Hooks {
        file: |places| places.folder("CODEX_HOME", ".codex").join("hooks.json"),
        shell_event: "PreToolUse",
        shell_tool: Some("Bash"),
        report_conversations: false,
        off_switch: None,
    }),
    plugins: None,
    afterwards: "Restart Codex, and review its hooks with /hooks: it skips a new one until then.",
};
