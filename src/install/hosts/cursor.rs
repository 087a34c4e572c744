//! Cursor.

use crate::install::host::{Hooks, Host};

pub const HOST: Host = Host {
    flag: "cursor",
    title: "Cursor",
    user_file: |places| places.home.join(".cursor/mcp.json"),
    project_file: Some(".cursor/mcp.json"),
    servers_key: "mcpServers",
    hooks: Some(Hooks {
        file: |places| places.home.join(".cursor/hooks.json"),
        shell_event: "beforeShellExecution",
        shell_tool: None,
        report_conversations: false,
        off_switch: None,
    }),
    plugins: None,
    afterwards: "Restart Cursor.",
};
