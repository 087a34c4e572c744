//! Discovery requests, and what their replies delivered.

mod failure;
mod listing;
mod query;

use std::borrow::Cow;

pub use failure::{Objection, shows_failure_of};
pub use listing::{
    ListedDefinition, Listing, MetadataScope, ServerListing, State, UNCUT_CHARACTERS,
};
pub use query::{Query, QueryKind, Subject};

use crate::wire::json::Json;

/// The text of a tool result, which is where every meta-tool puts its answer or its error.
pub fn result_text(result: Json<'_>) -> Option<Cow<'_, str>> {
    result.get("content")?.items().next()?.get("text")?.string()
}
