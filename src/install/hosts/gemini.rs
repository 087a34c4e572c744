//! Gemini CLI. Servers and hooks share one file.

use std::path::PathBuf;

use crate::hook::Dialect;
use crate::install::config::Node;
use crate::install::host::Location::{Project, User};
use crate::install::host::{Hooks, Host, Scope, Servers};
use crate::install::paths::Paths;
use crate::install::variables::Variables;

pub const HOST: Host = Host {
    name: "gemini",
    title: "Gemini CLI",
    folder,
    servers: Servers {
        files: &[User("settings.json"), Project(".gemini/settings.json")],
        read_only_files: &[
            User("extensions/*/gemini-extension.json"),
            User("agents/*.md"),
            Project(".gemini/agents/*.md"),
        ],
        other_keys: &[&["mcp", "serverCommand"]],
        variables: Variables::Shell,
        turns_off,
        ..Servers::USUAL
    },
    settings: &[User("mcp-server-enablement.json")],
    hooks: Some(Hooks {
        dialect: Dialect::Decision,
        user_file: |paths| folder(paths).join("settings.json"),
        project_file: ".gemini/settings.json",
        shell_event: "BeforeTool",
        shell_tools: &["run_shell_command"],
        forget_events: &["SessionStart", "PreCompress"],
        failure_blocks: true,
        off_switches: &[(&["hooksConfig", "enabled"], false)],
        skips: |settings, hook| settings.lists(&["hooksConfig", "disabled"], &hook.name),
        ..Hooks::USUAL
    }),
    plugins: None,
    afterwards: "Restart Gemini CLI.",
};

fn folder(paths: &Paths) -> PathBuf {
    paths.folder("GEMINI_CLI_HOME", "").join(".gemini")
}

pub fn turns_off(settings: &Node, name: &str, _: Scope) -> bool {
    let allowed = ["mcp", "allowed"];
    settings.lists(&["mcp", "excluded"], name)
        || !(settings.under(&allowed).is_empty() || settings.lists(&allowed, name))
        || settings.boolean_at(&[&name.to_lowercase(), "enabled"]) == Some(false)
}
