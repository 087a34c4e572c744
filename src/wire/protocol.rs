//! What differs between the versions of MCP, so that no rule has to know of it. This file
//! reads the differences, and `compose` writes them.
//!
//! |                           | Up to 2025-11-25: a session | From 2026-07-28: stateless      |
//! |---------------------------|-----------------------------|---------------------------------|
//! | The handshake             | `initialize`                | `server/discover`               |
//! | The host describes itself | In `initialize`             | In the `_meta` of every request |
//! | A question to the user    | A request to the host       | An `input_required` result      |
//! | Its answer                | The reply to that request   | In the host's retry of the call |

use super::id::Id;
use super::json::{Json, Object, quote};

/// The keys with this prefix in a stateless request's `_meta` say what a session says only once.
const PREFIX: &str = "io.modelcontextprotocol/";
/// The key of the guard's question in `inputRequests`, and of its answer in `inputResponses`.
pub(super) const QUESTION_KEY: &str = "slop-mcp-guard";

#[derive(Clone, Debug)]
pub enum Protocol {
    /// The request belongs to a session that `initialize` began.
    Session,
    /// The request stands by itself. Any request made on its behalf needs this `_meta` too.
    Stateless { meta: Box<str> },
}

/// What the handshake has settled so far.
pub struct Terms {
    /// slop-mcp exits on a batch under a protocol version that has none.
    pub has_batches: bool,
    host: HostTraits,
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

    /// The host that made this request.
    pub fn host(&self, terms: &Terms) -> HostTraits {
        let Self::Stateless { meta } = self else { return terms.host.clone() };
        let get = |name| reserved(Json::parse(meta), name);
        HostTraits::read(get("clientInfo"), get("clientCapabilities"))
    }

    /// Whether a call stays open while the user is asked. Otherwise the question is its result.
    pub fn waits_for_answer(&self) -> bool {
        matches!(self, Self::Session)
    }
}

impl Default for Terms {
    fn default() -> Self {
        Self { has_batches: true, host: HostTraits::default() }
    }
}

impl Terms {
    /// Takes in a request of the host's, and returns whether it is a handshake.
    pub fn on_request(&mut self, method: &str, params: &Object<'_>) -> bool {
        if method == "initialize" {
            // A frame may follow before the reply does, so the request decides until then.
            self.has_batches = has_batches(params.get("protocolVersion"));
            self.host = HostTraits::read(params.get("clientInfo"), params.get("capabilities"));
        }
        matches!(method, "initialize" | "server/discover")
    }

    /// Takes in the result of a handshake.
    pub fn on_result(&mut self, result: Json<'_>) {
        if let Some(version) = result.get("protocolVersion").or(result.get("supportedVersions")) {
            self.has_batches = has_batches(Some(version));
        }
    }
}

impl HostTraits {
    fn read(info: Option<Json<'_>>, capabilities: Option<Json<'_>>) -> Self {
        let name = info.and_then(|info| info.get("name")?.string()).unwrap_or_default().into();
        // An empty capability means forms, and one that names only `url` does not.
        let modes = capabilities.and_then(|all| all.get("elicitation")?.object());
        let has_forms =
            modes.is_some_and(|modes| modes.get("form").is_some() || modes.get("url").is_none());
        Self { name, has_forms }
    }
}

/// The host's name and version, from the `params` of a handshake.
pub fn client_info<'a>(params: &Object<'a>) -> Option<Json<'a>> {
    params.get("clientInfo").or_else(|| reserved(params.get("_meta"), "clientInfo"))
}

/// The child's name and version, from the result of a handshake.
pub fn server_info(result: Json<'_>) -> Option<Json<'_>> {
    result.get("serverInfo").or_else(|| reserved(result.get("_meta"), "serverInfo"))
}

/// The id of the question that a retried call answers, and the result of its form.
pub fn answer_in<'a>(params: &Object<'a>) -> Option<(Id, Json<'a>)> {
    let question = Id::new(params.get("requestState")?)?;
    Some((question, params.get("inputResponses")?.get(QUESTION_KEY)?))
}

/// The value under one of the protocol's own keys in a `_meta`.
fn reserved<'a>(meta: Option<Json<'a>>, name: &str) -> Option<Json<'a>> {
    meta?.get(&format!("{PREFIX}{name}"))
}

/// Batches were dropped in 2025-06-18. slop-mcp treats a version that it does not know as its newest.
fn has_batches(version: Option<Json<'_>>) -> bool {
    matches!(version.and_then(Json::string).as_deref(), Some("2024-11-05" | "2025-03-26"))
}
