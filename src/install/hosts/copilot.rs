//! GitHub Copilot CLI. It reads every file in its hooks folders, so the guard's hooks get a file of
//! their own.

use super::Location::{OfOtherHost, Project, User};
use super::{HookSupport, Host, Layout, ServerSupport, VariableSyntax};
use crate::hook::Dialect;

pub const HOST: Host = Host {
    name: "copilot",
    title: "Copilot CLI",
    folder: |env| env.folder("COPILOT_HOME", ".copilot"),
    servers: ServerSupport {
        files: &[
            User("mcp-config.json"),
            Project(".github/mcp.json"),
            // Copilot CLI reads Claude Code's `.mcp.json` too.
            OfOtherHost(".mcp.json", VariableSyntax::Shell),
        ],
        read_only_files: &[User("agents/*.md"), Project(".github/agents/*.md")],
        variables: VariableSyntax::Shell,
        turns_off: |settings, name, _| settings.list_contains(&["disabledMcpServers"], name),
        ..ServerSupport::USUAL
    },
    // These may hold hooks, or settings that turn servers or hooks off.
    other_files: &[
        User("config.json"),
        User("settings.json"),
        User("hooks/*.json"),
        Project(".github/hooks/*.json"),
    ],
    hooks: Some(HOOKS),
};

pub const HOOKS: HookSupport = HookSupport {
    dialect: Dialect::PermissionDecision,
    layout: Layout::HandlersWithType,
    version: Some(1),
    shell_event_alias: Some("preToolUse"),
    reset_events: &[("SessionStart", None), ("PreCompact", None)],
    blocks_shell_on_failure: true,
    off_switches: &[(&["disableAllHooks"], true)],
    ..HookSupport::usual(User("hooks/slop-mcp-guard.json"), ".github/hooks/slop-mcp-guard.json")
};
