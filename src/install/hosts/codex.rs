//! Codex. It names each call's conversation itself.

use std::path::PathBuf;

use crate::install::config::Node;
use crate::install::host::Location::{Project, User};
use crate::install::host::{HookId, Hooks, Host, Servers};
use crate::install::paths::Paths;

pub const HOST: Host = Host {
    name: "codex",
    title: "Codex",
    folder,
    servers: Servers {
        files: &[User("config.toml"), User("*.config.toml"), Project(".codex/config.toml")],
        read_only_files: &[User("agents/*.toml"), Project(".codex/agents/*.toml")],
        key: "mcp_servers",
        projects_key: Some("projects"),
        other_keys: &[&["profiles"]],
        merges_keys: true,
        ..Servers::USUAL
    },
    // Hooks may stand inline. Those in a profile run for that profile alone, so they do not count.
    settings: &[User("config.toml"), Project(".codex/config.toml")],
    hooks: Some(Hooks {
        user_file: |paths| folder(paths).join("hooks.json"),
        project_file: ".codex/hooks.json",
        off_switches: &[(&["features", "hooks"], false), (&["features", "codex_hooks"], false)],
        skips,
        needs_review: true,
        ..Hooks::USUAL
    }),
    plugins: None,
    afterwards: "Restart Codex, and review its hooks with /hooks: it skips a new one until then.",
};

fn folder(paths: &Paths) -> PathBuf {
    paths.folder("CODEX_HOME", ".codex")
}

fn skips(settings: &Node, hook: &HookId) -> bool {
    let (group, handler) = hook.position;
    let key = format!("{}:pre_tool_use:{group}:{handler}", hook.file.display());
    settings.boolean_at(&["hooks", "state", &key, "enabled"]) == Some(false)
}
