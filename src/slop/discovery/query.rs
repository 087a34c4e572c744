//! An agent's request to list servers, tools or schemas. The guard remembers it, to know how to
//! parse the reply.

use super::listing::{self, Listing, MetadataScope};
use crate::slop::suggestion::Suggestion;
use crate::wire::json::Object;

#[derive(Clone, Debug)]
pub struct Query {
    pub kind: QueryKind,
    /// This request in the form of a `Suggestion`, so that a later refusal does not suggest a call
    /// that the agent has already made. It is `None` for a call that refusals never suggest.
    pub as_suggestion: Option<Suggestion>,
}

#[derive(Clone, Copy, Debug)]
pub enum QueryKind {
    Servers,
    HealthCheck,
    Metadata(MetadataScope),
    Search,
    /// A list or export of custom tools. Only the names are read, because the definitions may not
    /// be the ones that run: if the user and the project both define a tool, the reply may show the
    /// user's, while slop-mcp runs the project's.
    CustomNames,
}

impl QueryKind {
    /// What the reply `text` lists, or `None` if the reply does not have the expected form.
    pub fn read(self, text: &str) -> Option<Listing<'_>> {
        let body = Object::parse(text)?;
        match self {
            Self::Servers => listing::servers(&body),
            Self::Metadata(scope) => listing::metadata(&body, scope, text),
            Self::HealthCheck => Some(listing::unhealthy_servers(&body)),
            Self::Search => Some(listing::search(&body)),
            Self::CustomNames => Some(listing::custom_names(&body)),
        }
    }
}
