//! GitHub Copilot CLI. It reads every file in its hooks folders, so the guard has one to itself.

use std::path::PathBuf;

use crate::hook::Dialect;
use crate::install::host::Location::{Borrowed, Project, User};
use crate::install::host::{Hooks, Host, Layout, Servers};
use crate::install::paths::Paths;
use crate::install::variables::Variables;

pub const HOST: Host = Host {
    name: "copilot",
    title: "Copilot CLI",
    folder,
    servers: Servers {
        files: &[
            User("mcp-config.json"),
            Project(".github/mcp.json"),
            Borrowed(".mcp.json", Variables::Shell),
        ],
        read_only_files: &[User("agents/*.md"), Project(".github/agents/*.md")],
        variables: Variables::Shell,
        turns_off: |settings, name, _| settings.lists(&["disabledMcpServers"], name),
        ..Servers::USUAL
    },
    settings: &[
        User("config.json"),
        User("settings.json"),
        User("hooks/*.json"),
        Project(".github/hooks/*.json"),
    ],
    hooks: Some(HOOKS),
    plugins: None,
    afterwards: "Restart Copilot CLI.",
};

pub const HOOKS: Hooks = Hooks {
    dialect: Dialect::PermissionDecision,
    user_file: |paths| folder(paths).join("hooks/slop-mcp-guard.json"),
    project_file: ".github/hooks/slop-mcp-guard.json",
    layout: Layout::Handlers,
    version: Some(1),
    shell_event_alias: Some("preToolUse"),
    forget_events: &["SessionStart", "PreCompact"],
    failure_blocks: true,
    off_switches: &[(&["disableAllHooks"], true)],
    ..Hooks::USUAL
};

fn folder(paths: &Paths) -> PathBuf {
    paths.folder("COPILOT_HOME", ".copilot")
}
