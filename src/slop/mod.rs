//! slop-mcp's calls, replies and scripts as typed facts. Decides nothing.

pub mod call;
pub mod discovery;
pub mod script;
pub mod suggestion;

use std::fmt;

use crate::text;

/// The server under which slop-mcp lists command-line tools, each with [`CLI_PREFIX`].
pub const CLI: &str = "cli";
pub const CLI_PREFIX: &str = "cli_";
/// The server under which slop-mcp lists the tools made by `define_custom`.
pub const CUSTOM: &str = "_custom";

/// Whether slop-mcp itself provides `server`. Only `search_tools` shows the tools of such a one.
pub fn is_builtin_server(server: &str) -> bool {
    server == CLI || server == CUSTOM
}

/// One tool of one server.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    pub server: String,
    pub tool: String,
}

impl Target {
    pub fn new(server: &str, tool: &str) -> Self {
        Self { server: server.into(), tool: tool.into() }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", text::display_name(&self.server), text::display_name(&self.tool))
    }
}
