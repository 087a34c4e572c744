//! Cursor.

use crate::hook::Dialect;
use crate::install::host::Location::{Project, User};
use crate::install::host::{Hooks, Host, Layout, Servers, Shape};
use crate::install::variables::Variables;

pub const HOST: Host = Host {
    name: "cursor",
    title: "Cursor",
    folder: |paths| paths.home.join(".cursor"),
    servers: Servers {
        files: &[User("mcp.json"), Project(".cursor/mcp.json")],
        shape: Shape::LineAndArguments,
        variables: Variables::Editor,
        ..Servers::USUAL
    },
    settings: &[],
    hooks: Some(Hooks {
        dialect: Dialect::Permission,
        user_file: |paths| paths.home.join(".cursor/hooks.json"),
        project_file: ".cursor/hooks.json",
        layout: Layout::Commands,
        version: Some(1),
        shell_event: "beforeShellExecution",
        shell_tools: &["Shell"],
        ..Hooks::USUAL
    }),
    plugins: None,
    afterwards: "Restart Cursor.",
};
