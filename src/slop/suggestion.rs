//! The meta-tool calls that a refusal can suggest.

use std::fmt;

use serde_json::{Value, json};

use super::{Target, is_builtin_server};

/// Each hit of a search has the tool's whole description, so a suggested search asks for few hits.
const SEARCH_LIMIT: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Suggestion {
    ListServers,
    ListTools(String),
    /// Shows one tool's schema. `get_metadata` does not cover built-in servers, so their tools get
    /// a search instead, which shows no schema.
    Show(Target),
    /// The one call that shows the schemas of all of a server's tools.
    ShowServer(String),
    Search {
        server: Option<String>,
        query: String,
    },
    Reconnect(String),
    Login(String),
}

impl Suggestion {
    pub fn name(&self) -> &'static str {
        match self {
            Self::ListServers | Self::Reconnect(_) => "manage_mcps",
            Self::Login(_) => "auth_mcp",
            Self::Search { .. } => "search_tools",
            Self::ShowServer(_) => "get_metadata",
            Self::ListTools(server) | Self::Show(Target { server, .. }) => {
                if is_builtin_server(server) { "search_tools" } else { "get_metadata" }
            }
        }
    }

    pub fn arguments(&self) -> Value {
        match self {
            Self::ListServers => json!({"action": "list"}),
            Self::ListTools(server) => json!({"mcp_name": server}),
            Self::Show(Target { server, tool }) if is_builtin_server(server) => {
                json!({"mcp_name": server, "query": tool})
            }
            Self::Show(Target { server, tool }) => {
                json!({"mcp_name": server, "tool_name": tool, "verbose": true})
            }
            Self::ShowServer(server) => json!({"mcp_name": server, "verbose": true}),
            Self::Search { server: None, query } => json!({"query": query, "limit": SEARCH_LIMIT}),
            Self::Search { server: Some(server), query } => {
                json!({"mcp_name": server, "query": query, "limit": SEARCH_LIMIT})
            }
            Self::Reconnect(server) => json!({"action": "reconnect", "name": server}),
            Self::Login(server) => json!({"action": "login", "name": server}),
        }
    }

    /// The name under which policy can deny this call, such as `manage_mcps/reconnect`. A
    /// suggestion that only reads has none.
    pub fn action(&self) -> Option<Target> {
        match self {
            Self::Reconnect(_) => Some(Target::new(self.name(), "reconnect")),
            Self::Login(_) => Some(Target::new(self.name(), "login")),
            _ => None,
        }
    }

    /// The `params` of a `tools/call` that follows this suggestion.
    pub fn call(&self) -> Value {
        json!({"name": self.name(), "arguments": self.arguments()})
    }
}

impl fmt::Display for Suggestion {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.name(), self.arguments())
    }
}
