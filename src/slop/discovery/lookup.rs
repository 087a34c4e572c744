//! What the guard can look up for itself, and the meta-tool calls that each lookup makes.

use serde_json::{Value, json};

use super::listing::{self, Listing, MetadataScope};
use crate::slop::{CLI, CUSTOM};
use crate::wire::json::Object;

/// The most hits that `search_tools` gives on one page.
const MAX_SEARCH_HITS: usize = 100;

/// What a lookup is to find out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// Which servers are registered, and their states.
    Servers,
    /// A server's state, and the tools that it had when it started. If the call that waits would
    /// start the server anyway, the lookup starts it.
    Server(String),
    /// The tools that a running server has now, with the user's descriptions for reworded tools.
    /// Even when asked about one server, slop-mcp queries all running servers before it replies, so
    /// a long call on any of them delays the reply.
    Metadata(String),
    /// The tools of every server. This takes no longer than `Metadata`, and starts no server.
    AllMetadata,
}

/// One call that a lookup makes.
pub enum Request {
    States,
    Start(String),
    ToolNames(String),
    Metadata(String),
    AllMetadata,
    CustomTools,
    CommandLineTools,
}

impl Subject {
    pub fn first_request(&self) -> Request {
        match self {
            Self::Server(server) if server == CUSTOM => Request::CustomTools,
            Self::Server(server) if server == CLI => Request::CommandLineTools,
            Self::Servers | Self::Server(_) => Request::States,
            Self::Metadata(server) => Request::Metadata(server.clone()),
            Self::AllMetadata => Request::AllMetadata,
        }
    }

    /// The name in a [`Subject::Server`]. Any other subject, even `Metadata`, gives `None`.
    pub fn server(&self) -> Option<&str> {
        if let Self::Server(server) = self { Some(server) } else { None }
    }

    pub fn is_metadata(&self) -> bool {
        matches!(self, Self::Metadata(_) | Self::AllMetadata)
    }
}

impl Request {
    /// The meta-tool to call, and its arguments.
    pub fn call(&self) -> (&'static str, Value) {
        let search =
            |server: &str| ("search_tools", json!({"mcp_name": server, "limit": MAX_SEARCH_HITS}));
        match self {
            Self::States => ("manage_mcps", json!({"action": "status"})),
            Self::Start(server) => ("manage_mcps", json!({"action": "reconnect", "name": server})),
            Self::ToolNames(server) => search(server),
            Self::Metadata(server) => {
                ("get_metadata", json!({"mcp_name": server, "verbose": true}))
            }
            Self::AllMetadata => ("get_metadata", json!({"verbose": true})),
            Self::CustomTools => ("customize_tools", json!({"action": "export"})),
            Self::CommandLineTools => search(CLI),
        }
    }

    /// What the reply `text` lists. Returns `None` if the reply does not have the expected form,
    /// and always for `Start`, whose reply lists nothing.
    pub fn read<'a>(&self, text: &'a str) -> Option<Listing<'a>> {
        let body = Object::parse(text)?;
        let scope = |has_all_servers: bool| MetadataScope {
            has_all_servers,
            has_all_tools: true,
            has_schemas: true,
        };
        match self {
            Self::States => listing::servers(&body),
            Self::Start(_) => None,
            Self::ToolNames(server) => listing::tool_names(server, &body),
            Self::Metadata(_) => listing::metadata(&body, scope(false), text),
            Self::AllMetadata => listing::metadata(&body, scope(true), text),
            Self::CustomTools => listing::custom_definitions(&body),
            Self::CommandLineTools => listing::command_line_tools(&body),
        }
    }
}
