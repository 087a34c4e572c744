//! What a discovery request asked for, as far as that is needed to read its reply.

use super::listing::{self, Listing, MetadataScope};
use crate::slop::suggestion::Suggestion;
use crate::wire::json::Object;

#[derive(Clone, Debug)]
pub struct Query {
    pub kind: QueryKind,
    /// The suggestion that matches this request. A refusal can then tell that the agent has
    /// followed it already, and does not repeat it.
    pub suggestion: Option<Suggestion>,
}

#[derive(Clone, Copy, Debug)]
pub enum QueryKind {
    Servers,
    HealthCheck,
    Metadata(MetadataScope),
    Search,
    /// A list of custom tools. Only their names are learned, because a tool of the same name in
    /// another of slop-mcp's scopes may override the definition that is listed.
    CustomNames,
}

impl QueryKind {
    /// What the reply lists. This is `None` where `text` is not the reply that was expected.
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
