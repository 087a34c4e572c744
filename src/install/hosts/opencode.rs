//! OpenCode. Its config cannot name a command as a hook, so `install` writes a JavaScript plugin
//! that runs the guard's hook.

use super::Location::{Project, User};
use super::{CommandForm, HookSupport, Host, Layout, ServerSupport, VariableSyntax};

pub const HOST: Host = Host {
    name: "opencode",
    title: "OpenCode",
    folder: |env| env.folder("XDG_CONFIG_HOME", ".config").join("opencode"),
    servers: ServerSupport {
        files: &[
            User("opencode.json"),
            User("opencode.jsonc"),
            User("config.json"),
            Project("opencode.json"),
            Project("opencode.jsonc"),
            Project(".opencode/opencode.json"),
            Project(".opencode/opencode.jsonc"),
        ],
        key: "mcp",
        form: CommandForm::List,
        environment_key: "environment",
        variables: VariableSyntax::EnvInBraces,
        merges_entries: true,
        can_ask: false,
        ..ServerSupport::USUAL
    },
    other_files: &[],
    hooks: Some(HookSupport {
        layout: Layout::JavaScript(include_str!("opencode.js")),
        ..HookSupport::usual(
            User("plugins/slop-mcp-guard.js"),
            ".opencode/plugins/slop-mcp-guard.js",
        )
    }),
};
