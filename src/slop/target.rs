//! The name of a tool, and the other names under which slop-mcp runs the same tool.

use std::fmt;

use crate::text::display_name;

/// The server under which slop-mcp lists command-line tools. It lists `say` as `cli/cli_say`.
pub const CLI: &str = "cli";
const CLI_PREFIX: &str = "cli_";
/// The server under which slop-mcp lists custom tools, which are scripts that were defined as tools
/// with the `define_custom` action of `customize_tools`.
pub const CUSTOM: &str = "_custom";

/// Whether slop-mcp itself provides `server`. The tools of such a server appear in the replies of
/// `search_tools`, but not in those of `get_metadata`.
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

    /// The target under which `search_tools` lists a command-line tool: `say` gives `cli/cli_say`.
    pub fn of_cli_tool(name: &str) -> Self {
        Self { server: CLI.into(), tool: format!("{CLI_PREFIX}{name}") }
    }

    /// Returns the names that may stand for this tool, perhaps with repeats. For most tools that is
    /// only `self`. But slop-mcp accepts `say`, `cli_say` and `cli_cli_say` as names of the same
    /// command-line tool. Given any of the three, this returns `self`, `say` and `cli_say`.
    pub fn aliases(&self) -> Vec<Self> {
        if self.server != CLI {
            return vec![self.clone()];
        }
        let once = self.tool.strip_prefix(CLI_PREFIX).unwrap_or(&self.tool);
        let twice = once.strip_prefix(CLI_PREFIX).unwrap_or(once);
        vec![self.clone(), Self::new(CLI, once), Self::new(CLI, twice), Self::of_cli_tool(twice)]
    }

    /// Calls `find` with the tool name of each [alias](Self::aliases), and returns the first hit.
    pub fn find_by_any_name<T>(&self, find: impl Fn(&str) -> Option<T>) -> Option<T> {
        find(&self.tool).or_else(|| self.aliases().iter().find_map(|alias| find(&alias.tool)))
    }

    /// Returns the command-line tool that slop-mcp would run if `self.server` were not registered.
    /// Only a tool name that begins with `cli_` has a fallback: `x/cli_say` runs `cli/cli_say`.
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
