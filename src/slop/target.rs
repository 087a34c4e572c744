//! The name of a tool, and the other names under which slop-mcp runs the same one.

use std::fmt;

use crate::text::display_name;

/// The server under which slop-mcp lists command-line tools. It lists `say` as `cli/cli_say`.
pub const CLI: &str = "cli";
const CLI_PREFIX: &str = "cli_";
/// The server under which slop-mcp lists the tools made by `define_custom`.
pub const CUSTOM: &str = "_custom";

/// Whether slop-mcp itself provides `server`. Its tools then appear in `search_tools` only.
pub fn is_builtin_server(server: &str) -> bool {
    server == CLI || server == CUSTOM
}

/// One tool of one server.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Target {
    pub server: String,
    pub tool: String,
}

impl Target {
    pub fn new(server: &str, tool: &str) -> Self {
        Self { server: server.into(), tool: tool.into() }
    }

    /// The command-line tool that was defined as `name`, as `search_tools` lists it.
    pub fn command_line(name: &str) -> Self {
        Self { server: CLI.into(), tool: format!("{CLI_PREFIX}{name}") }
    }

    /// Every name that may be this tool's, its own first. Only a command-line tool has several:
    /// slop-mcp runs `say` as `say`, `cli_say` and even `cli_cli_say`.
    pub fn aliases(&self) -> Vec<Self> {
        if self.server != CLI {
            return vec![self.clone()];
        }
        let once = self.tool.strip_prefix(CLI_PREFIX).unwrap_or(&self.tool);
        let twice = once.strip_prefix(CLI_PREFIX).unwrap_or(once);
        vec![self.clone(), Self::new(CLI, once), Self::new(CLI, twice), Self::command_line(twice)]
    }

    /// Calls `find` with each of the tool's [aliases](Self::aliases), and returns the first hit.
    pub fn find_by_any_name<T>(&self, find: impl Fn(&str) -> Option<T>) -> Option<T> {
        find(&self.tool).or_else(|| self.aliases().iter().find_map(|alias| find(&alias.tool)))
    }

    /// The tool that runs if this server is not registered, such as `cli/cli_say` for `x/cli_say`.
    pub fn fallback(&self) -> Option<Self> {
        (!is_builtin_server(&self.server) && self.tool.starts_with(CLI_PREFIX))
            .then(|| Self::new(CLI, &self.tool))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}/{}", display_name(&self.server), display_name(&self.tool))
    }
}
