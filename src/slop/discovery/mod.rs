//! Reads discovery requests and their replies. A discovery request is a call of a meta-tool that
//! lists servers, tools or schemas, such as `get_metadata` or `search_tools`.

pub mod cache;
mod failure;
mod listing;
mod lookup;
mod query;

use std::borrow::Cow;

pub use failure::{KeyComplaint, shows_failure_of};
pub use listing::{
    ListedDefinition, Listing, MAX_UNCUT_REPLY_CHARACTERS, MetadataScope, ServerListing, State,
    ToolListing,
};
pub use lookup::{Request, Subject};
pub use query::{Query, QueryKind};

use crate::wire::json::Json;

/// The text of a tool result, which is where every meta-tool puts its answer or its error.
pub fn result_text(result: Json<'_>) -> Option<Cow<'_, str>> {
    result.get("content")?.items().next()?.get("text")?.string()
}
