//! Claude Code.

use crate::install::host::{Hooks, Host};

const FOLDER: &str = "CLAUDE_CONFIG_DIR";

pub const HOST: Host = Host {
    flag: "claude",
    title: "Claude Code",
    user_file: |places| places.folder(FOLDER, "").join(".claude.json"),
    project_file: Some(".mcp.json"),
    servers_key: "mcpServers",
    hooks: Some(Hooks {
        file: |places| places.folder(FOLDER, ".claude").join("settings.json"),
        shell_event: "PreToolUse",
        shell_tool: Some("Bash"),
        report_conversations: true,
        off_switch: Some((&["disableAllHooks"], "true")),
    }),
    plugins: Some(|places| places.folder(FOLDER, ".claude").join("plugins")),
    afterwards: "Restart Claude Code.",
};
