//! Codex. Each call names its conversation in `_meta`, so Codex needs no reset hook.

use super::Location::{Project, User};
use super::{HookSupport, Host, ServerSupport};
use crate::install::config::Node;
use crate::install::read::Hook;

pub const HOST: Host = Host {
    name: "codex",
    title: "Codex",
    folder: |env| env.folder("CODEX_HOME", ".codex"),
    servers: ServerSupport {
        files: &[User("config.toml"), User("*.config.toml"), Project(".codex/config.toml")],
        read_only_files: &[User("agents/*.toml"), Project(".codex/agents/*.toml")],
        key: "mcp_servers",
        projects_key: Some("projects"),
        other_server_keys: &[&["profiles"]],
        merges_entries: true,
        ..ServerSupport::USUAL
    },
    // These are searched for hooks, in addition to `hooks.json`. Profiles (`*.config.toml`) are
    // left out on purpose: a hook there runs only under that profile, so it must not count as
    // installed.
    other_files: &[User("config.toml"), Project(".codex/config.toml")],
    hooks: Some(HookSupport {
        off_switches: &[(&["features", "hooks"], false), (&["features", "codex_hooks"], false)],
        turns_off: turns_off_hook,
        needs_review: true,
        ..HookSupport::usual(User("hooks.json"), ".codex/hooks.json")
    }),
};

/// Whether the user has turned this hook off. Codex's settings identify a hook by its file and two
/// indices, its group's and its own: `FILE:pre_tool_use:GROUP:HANDLER`.
fn turns_off_hook(settings: &Node, hook: &Hook) -> bool {
    let [_hooks, _event, group, _handlers, handler] = hook.path[..] else { return false };
    let key = format!("{}:pre_tool_use:{group}:{handler}", hook.file.path.display());
    settings.boolean_at(&["hooks", "state", &key, "enabled"]) == Some(false)
}
