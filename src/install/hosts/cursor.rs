//! Cursor.

use super::Location::{Project, User};
use super::{CommandForm, Hooks, Host, Layout, Servers, Variables};
use crate::hook::Dialect;

pub const HOST: Host = Host {
    name: "cursor",
    title: "Cursor",
    folder: |env| env.paths.home.join(".cursor"),
    servers: Servers {
        files: &[User("mcp.json"), Project(".cursor/mcp.json")],
        form: CommandForm::Line,
        variables: Variables::VsCode,
        ..Servers::USUAL
    },
    settings: &[],
    hooks: Some(Hooks {
        dialect: Dialect::Permission,
        layout: Layout::Commands,
        version: Some(1),
        shell_event: "beforeShellExecution",
        shell_tools: &["Shell"],
        ..Hooks::usual(User("hooks.json"), ".cursor/hooks.json")
    }),
};
