//! VS Code.

use super::copilot;
use crate::hook::Dialect;
use crate::install::host::Location::{Project, User};
use crate::install::host::{Hooks, Host, Servers};
use crate::install::variables::Variables;

pub const HOST: Host = Host {
    name: "vscode",
    title: "VS Code",
    folder: |paths| paths.application_data().join("Code/User"),
    servers: Servers {
        files: &[User("mcp.json"), User("profiles/*/mcp.json"), Project(".vscode/mcp.json")],
        read_only_files: &[User("settings.json"), Project(".vscode/settings.json")],
        key: "servers",
        other_keys: &[&["mcp", "servers"]],
        variables: Variables::Editor,
        ..Servers::USUAL
    },
    settings: &[Project(".github/hooks/*.json")],
    // Copilot CLI runs every hook in the folders that VS Code reads, and both understand its
    // answers. So the two get one hook.
    hooks: Some(Hooks {
        dialect: Dialect::ExitStatus,
        shared_with: Some(copilot::HOST.name),
        user_file: |paths| paths.home.join(".copilot/hooks/slop-mcp-guard.json"),
        shell_tools: &["run_in_terminal"],
        off_switches: &[(&["chat.useHooks"], false)],
        ..copilot::HOOKS
    }),
    plugins: None,
    afterwards: "Restart the server from VS Code's list of MCP servers.",
};
