//! OpenCode. It has no command hooks, so a small plugin runs the guard's.

use std::path::PathBuf;

use crate::install::host::Location::{Project, User};
use crate::install::host::{Hooks, Host, Layout, Servers, Shape};
use crate::install::paths::Paths;
use crate::install::variables::Variables;

pub const HOST: Host = Host {
    name: "opencode",
    title: "OpenCode",
    folder,
    servers: Servers {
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
        shape: Shape::List,
        environment_key: "environment",
        variables: Variables::Tagged,
        merges_keys: true,
        ..Servers::USUAL
    },
    settings: &[],
    hooks: Some(Hooks {
        user_file: |paths| folder(paths).join("plugins/slop-mcp-guard.js"),
        project_file: ".opencode/plugins/slop-mcp-guard.js",
        layout: Layout::Script(include_str!("opencode.js")),
        ..Hooks::USUAL
    }),
    plugins: None,
    afterwards: "Restart OpenCode.",
};

fn folder(paths: &Paths) -> PathBuf {
    paths.folder("XDG_CONFIG_HOME", ".config").join("opencode")
}
