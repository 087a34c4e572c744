//! Qwen Code. Its settings have Gemini CLI's format, and its hooks have Claude Code's.

use super::Location::{OfOtherHost, Project, User};
use super::{HookSupport, Host, ServerSupport, VariableSyntax, gemini};
use crate::install::quoting::ShellKind;

pub const HOST: Host = Host {
    name: "qwen",
    title: "Qwen Code",
    folder: |env| env.folder("QWEN_HOME", ".qwen"),
    servers: ServerSupport {
        files: &[
            User("settings.json"),
            Project(".qwen/settings.json"),
            // Qwen Code reads Claude Code's `.mcp.json` too, but expands no `${VAR}` in it.
            OfOtherHost(".mcp.json", VariableSyntax::None),
        ],
        read_only_files: &[
            User("extensions/*/qwen-extension.json"),
            User("agents/*.md"),
            Project(".qwen/agents/*.md"),
        ],
        ..gemini::HOST.servers
    },
    other_files: &[],
    hooks: Some(HookSupport {
        shell_tools: &["run_shell_command", "monitor"],
        reset_events: &[("SessionStart", None)],
        windows_shell: ShellKind::Cmd,
        off_switches: &[(&["disableAllHooks"], true)],
        ..HookSupport::usual(User("settings.json"), ".qwen/settings.json")
    }),
};
