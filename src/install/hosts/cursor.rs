//! Cursor. Unlike the other hosts, it splits an entry's `command` into words.

use super::Location::{Project, User};
use super::{CommandForm, HookSupport, Host, Layout, ServerSupport, VariableSyntax};
use crate::hook::Dialect;

pub const HOST: Host = Host {
    name: "cursor",
    title: "Cursor",
    folder: |env| env.paths.home.join(".cursor"),
    servers: ServerSupport {
        files: &[User("mcp.json"), Project(".cursor/mcp.json")],
        form: CommandForm::Line,
        variables: VariableSyntax::VsCode,
        ..ServerSupport::USUAL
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
