//! What a discovery request asked for, as far as that is needed to read its reply.

use super::listing::{self, Listing, MetadataScope};
use crate::slop::suggestion::Suggestion;
use crate::wire::json::Object;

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
        }
    }
}
