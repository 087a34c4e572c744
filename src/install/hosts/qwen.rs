//! Qwen Code. Its settings come from Gemini CLI, and its hooks from Claude Code.

use std::path::PathBuf;

use super::gemini;
use crate::install::host::Location::{Borrowed, Project, User};
use crate::install::host::{Hooks, Host, Servers};
use crate::install::paths::Paths;
use crate::install::quoting::ShellKind;
use crate::install::variables::Variables;

pub const HOST: Host = Host {
    name: "qwen",
    title: "Qwen Code",
    folder,
    servers: Servers {
        files: &[
            User("settings.json"),
            Project(".qwen/settings.json"),
            Borrowed(".mcp.json", Variables::None),
        ],
        read_only_files: &[
            User("extensions/*/qwen-extension.json"),
            User("agents/*.md"),
            Project(".qwen/agents/*.md"),
        ],
        other_keys: &[&["mcp", "serverCommand"]],
        variables: Variables::Shell,
        turns_off: gemini::turns_off,
        ..Servers::USUAL
    },
    settings: &[],
    hooks: Some(Hooks {
        user_file: |paths| folder(paths).join("settings.json"),
        project_file: ".qwen/settings.json",
        shell_tools: &["run_shell_command", "monitor"],
        forget_events: &["SessionStart"],
        windows_shell: ShellKind::Cmd,
        off_switches: &[(&["disableAllHooks"], true)],
        ..Hooks::USUAL
    }),
    plugins: None,
    afterwards: "Restart Qwen Code.",
};

fn folder(paths: &Paths) -> PathBuf {
    paths.folder("QWEN_HOME", ".qwen")
}
