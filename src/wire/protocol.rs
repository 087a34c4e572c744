//! All that differs between the versions of MCP, so that no rule has to know of it.

use super::json::{Json, quote};

/// The keys with this prefix in a stateless request's `_meta` say what a session says only once.
const PREFIX: &str = "io.modelcontextprotocol/";

#[derive(Clone, Debug)]
pub enum Protocol {
    /// The request belongs to a session that `initialize` began.
    Session,
    /// The request stands by itself. Any request made on its behalf needs this `_meta` too.
    Stateless { meta: Box<str> },
}

/// What a host says of itself that matters for asking its user.
#[derive(Clone, Default)]
pub struct HostTraits {
    pub name: String,
    /// The host can show its user a form, which MCP calls elicitation.
    pub has_forms: bool,
}

impl Protocol {
    pub fn read(meta: Json<'_>) -> Self {
        if meta.get("io.modelcontextprotocol/protocolVersion").is_none() {
            return Self::Session;
        }
        let members = meta.members().filter(|(key, _)| key.starts_with(PREFIX));
        let members: Vec<String> =
            members.map(|(key, value)| format!("{}:{}", quote(&key), value.text())).collect();
        Self::Stateless { meta: format!("{{{}}}", members.join(",")).into() }
    }
}

impl HostTraits {
    pub fn read(info: Option<Json<'_>>, capabilities: Option<Json<'_>>) -> Self {
        let name = info.and_then(|info| info.get("name")?.string()).unwrap_or_default().into();
        // An empty capability means forms, and one that names only `url` does not.
        let modes = capabilities.and_then(|all| all.get("elicitation")?.object());
        let has_forms =
            modes.is_some_and(|modes| modes.get("form").is_some() || modes.get("url").is_none());
        Self { name, has_forms }
    }
}

/// Batches were dropped in 2025-06-18. slop-mcp treats a version that it does not know as its newest.
pub fn has_batches(version: &str) -> bool {
    matches!(version, "2024-11-05" | "2025-03-26")
}
