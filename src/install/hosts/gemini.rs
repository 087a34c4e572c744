//! Gemini CLI. Servers and hooks share one file.

use super::Location::{Project, User};
use super::{HookSupport, Host, Scope, ServerSupport, VariableSyntax};
use crate::hook::Dialect;
use crate::install::config::Node;

pub const HOST: Host = Host {
    name: "gemini",
    title: "Gemini CLI",
    folder: |env| env.folder("GEMINI_CLI_HOME", "").join(".gemini"),
    servers: ServerSupport {
        files: &[User("settings.json"), Project(".gemini/settings.json")],
        read_only_files: &[
            User("extensions/*/gemini-extension.json"),
            User("agents/*.md"),
            Project(".gemini/agents/*.md"),
        ],
        other_server_keys: &[&["mcp", "serverCommand"]],
        variables: VariableSyntax::Shell,
        turns_off,
        can_ask: false,
        ..ServerSupport::USUAL
    },
    other_files: &[User("mcp-server-enablement.json")],
    hooks: Some(HookSupport {
        dialect: Dialect::Decision,
        shell_event: "BeforeTool",
        shell_tools: &["run_shell_command"],
        // Gemini CLI fires `PreCompress` before every turn, even if it then compacts nothing. The
        // matcher `manual` restricts the hook to compactions that the user asks for.
        reset_events: &[("SessionStart", Some("clear")), ("PreCompress", Some("manual"))],
        needs_name: true,
        blocks_shell_on_failure: true,
        off_switches: &[(&["hooksConfig", "enabled"], false)],
        turns_off: |settings, hook| {
            settings.list_contains(&["hooksConfig", "disabled"], hook.name())
        },
        ..HookSupport::usual(User("settings.json"), ".gemini/settings.json")
    }),
};

fn turns_off(settings: &Node, name: &str, _: Scope) -> bool {
    let allowed = ["mcp", "allowed"];
    settings.list_contains(&["mcp", "excluded"], name)
        || !(settings.under(&allowed).is_empty() || settings.list_contains(&allowed, name))
        || settings.boolean_at(&[&name.to_lowercase(), "enabled"]) == Some(false)
}
