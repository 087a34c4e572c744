//! What differs between the versions of MCP.

use super::json::{Json, quote};

/// Each key under which a stateless request says in its `_meta` what a session says only once.
const STATELESS_PREFIX: &str = "io.modelcontextprotocol/";

#[derive(Clone, Debug)]
pub enum Protocol {
    /// The request belongs to a session that `initialize` began.
    Session,
    /// The request stands by itself. Any request made on its behalf needs this `_meta` too.
    Stateless { meta: Box<str> },
}

impl Protocol {
    pub fn read(meta: Json<'_>) -> Self {
        if meta.get("io.modelcontextprotocol/protocolVersion").is_none() {
            return Self::Session;
        }
        let members = meta.members().filter(|(key, _)| key.starts_with(STATELESS_PREFIX));
        let members: Vec<String> =
            members.map(|(key, value)| format!("{}:{}", quote(&key), value.text())).collect();
        Self::Stateless { meta: format!("{{{}}}", members.join(",")).into() }
    }
}

/// Batches were dropped in 2025-06-18, and slop-mcp takes a version that it does not know for its newest.
pub fn has_batches(version: &str) -> bool {
    matches!(version, "2024-11-05" | "2025-03-26")
}
