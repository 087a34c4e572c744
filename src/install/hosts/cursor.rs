//! Cursor.

use super::Location::{Project, User};
use super::{CommandForm, HookSupport, Host, Layout, Servers, Variables};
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
    other_files: &[],
    hooks: Some(HookSupport {
        dialect: Dialect::Permission,
        layout: Layout::BareCommands,
        version: Some(1),
        shell_event: "beforeShellExecution",
        shell_tools: &["Shell"],
        ..HookSupport::usual(User("hooks.json"), ".cursor/hooks.json")
    }),
};
