//! What a discovery request asked for, as far as that is needed to read its reply.

use serde_json::{Value, json};

use super::listing::{self, Listing, MetadataScope};
use crate::slop::suggestion::Suggestion;
use crate::slop::{CLI, CUSTOM};
use crate::wire::json::Object;

/// The most hits that `search_tools` gives on one page.
const MAX_SEARCH_HITS: usize = 100;

#[derive(Clone, Debug)]
pub struct Query {
    pub kind: QueryKind,
    /// The suggested call that this request amounts to.
    pub suggestion: Option<Suggestion>,
}

#[derive(Clone, Copy, Debug)]
pub enum QueryKind {
    Servers,
    HealthCheck,
    Metadata(MetadataScope),
    Search,
    /// Custom tools of any scope, so a definition in the reply may not be the one that runs.
    CustomNames,
    /// For each custom tool, the definition that wins among the scopes.
    CustomDefinitions,
    CommandLineTools,
}

/// What the guard can look up for itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// Which servers are registered. This starts none, and one that hangs does not stall it.
    Servers,
    /// A server's state, and all that slop-mcp tells of its tools. This starts a cached server.
    Server(String),
}

impl QueryKind {
    /// This is `None` where `text` is not the reply that such a request gets.
    pub fn read(self, text: &str) -> Option<Listing<'_>> {
        let body = Object::parse(text).ok()?;
        match self {
            Self::Servers => listing::servers(&body),
            Self::Metadata(scope) => listing::metadata(&body, scope, text),
            Self::HealthCheck => Some(listing::unhealthy_servers(&body)),
            Self::Search => Some(listing::search(&body)),
            Self::CustomNames => Some(listing::custom_names(&body)),
            Self::CustomDefinitions => listing::custom_definitions(&body),
            Self::CommandLineTools => listing::command_line_tools(&body),
        }
    }
}

impl Subject {
    /// The meta-tool to call, its arguments, and how to read its reply.
    pub fn request(&self) -> (&'static str, Value, QueryKind) {
        match self.server() {
            None => ("manage_mcps", json!({"action": "list"}), QueryKind::Servers),
            Some(CUSTOM) => {
                ("customize_tools", json!({"action": "export"}), QueryKind::CustomDefinitions)
            }
            Some(CLI) => {
                let arguments = json!({"mcp_name": CLI, "limit": MAX_SEARCH_HITS});
                ("search_tools", arguments, QueryKind::CommandLineTools)
            }
            Some(server) => {
                let kind = QueryKind::Metadata(MetadataScope::WHOLE_SERVER);
                ("get_metadata", json!({"mcp_name": server, "verbose": true}), kind)
            }
        }
    }

    pub fn server(&self) -> Option<&str> {
        match self {
            Self::Servers => None,
            Self::Server(server) => Some(server),
        }
    }
}
