//! What the guard remembers of the agent's request for a list of servers, tools or schemas, so that
//! it can read the reply.

use super::listing::{self, Listing, MetadataScope};
use crate::slop::suggestion::Suggestion;
use crate::wire::json::Object;

#[derive(Clone, Debug)]
pub struct Query {
    pub kind: QueryKind,
    /// This request, written as a refusal's suggestion, or `None` if no refusal would suggest it.
    /// It is kept so that a later refusal does not suggest a call that the agent has already made.
    pub as_suggestion: Option<Suggestion>,
}

#[derive(Clone, Copy, Debug)]
pub enum QueryKind {
    Servers,
    HealthCheck,
    Metadata(MetadataScope),
    Search,
    /// A list of the custom tools. Only their names are read. One name can be defined both for the
    /// user and for the project, so the definition that is listed may not be the one that runs.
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
