//! Keeps the differences between versions of MCP in one place, so that the gate's rules need not
//! depend on the version. This file reads the messages of both styles, and `compose` writes them.
//!
//! |                           | Up to 2025-11-25: a session | From 2026-07-28: stateless      |
//! |---------------------------|-----------------------------|---------------------------------|
//! | The handshake             | `initialize`                | `server/discover`               |
//! | The host describes itself | In `initialize`             | In the `_meta` of every request |
//! | A question to the user    | A request to the host       | An `input_required` result      |
//! | Its answer                | The reply to that request   | In the host's retry of the call |

use itertools::Itertools;

use super::id::Id;
use super::json::{Json, Object, quote};
use crate::text::clip;

/// In a stateless request, the `_meta` keys with this prefix hold what `initialize` would say.
const PREFIX: &str = "io.modelcontextprotocol/";
/// The key of the guard's question in `inputRequests`, and of its answer in `inputResponses`.
pub(super) const QUESTION_KEY: &str = "slop-mcp-guard";

#[derive(Clone, Debug)]
pub enum Protocol {
    /// The request belongs to a session that `initialize` began.
    Session,
    /// The request belongs to no session. `meta` is the request's `_meta` object, reduced to the
    /// keys that begin with `PREFIX`. The guard's lookups for the request must send `meta` too.
    Stateless { meta: Box<str> },
}

/// What the guard has learned so far from the MCP handshake between the host and the child.
#[derive(Default)]
pub struct Handshake {
    /// Whether the protocol version in use has no JSON-RPC batches. slop-mcp would then exit on a
    /// batch, so the guard must not forward one.
    pub forbids_batches: bool,
    has_met_host: bool,
    /// The host as `initialize` described it, which holds for the whole session.
    host: Host,
}

/// What a host says of itself.
#[derive(Clone, Default)]
pub struct Host {
    pub name: Option<String>,
    pub version: Option<String>,
    /// The host can show its user a form, which MCP calls elicitation.
    pub has_forms: bool,
}

impl Protocol {
    pub fn read(meta: Json<'_>) -> Self {
        if meta.get("io.modelcontextprotocol/protocolVersion").is_none() {
            return Self::Session;
        }
        let members = meta.members().filter(|(key, _)| key.starts_with(PREFIX));
        let mut members = members.map(|(key, value)| format!("{}:{}", quote(&key), value.text()));
        Self::Stateless { meta: format!("{{{}}}", members.join(",")).into() }
    }

    /// The host that made this request.
    pub fn host(&self, handshake: &Handshake) -> Host {
        match self {
            Self::Session => handshake.host.clone(),
            Self::Stateless { meta } => Host::in_meta(Json::parse(meta)),
        }
    }

    /// Whether the host's call stays open while the user is asked a question. A stateless host gets
    /// the question as the call's result instead, and repeats the call with the answer.
    pub fn keeps_call_open(&self) -> bool {
        matches!(self, Self::Session)
    }
}

impl Handshake {
    /// Notes a request from the host. If it is a handshake, returns the host that it describes.
    pub fn on_request(&mut self, method: &str, params: &Object<'_>) -> Option<Host> {
        let host = match method {
            "initialize" => {
                // The host may send a batch before the reply to `initialize` settles the version.
                // Until then, the guard goes by the version that the host asks for.
                self.forbids_batches = forbids_batches(params.get("protocolVersion"));
                self.host = Host::read(params.get("clientInfo"), params.get("capabilities"));
                self.host.clone()
            }
            "server/discover" => Host::in_meta(params.get("_meta")),
            _ => return None,
        };
        self.has_met_host = true;
        Some(host)
    }

    /// A stateless host may skip the handshake, since each of its tool calls describes it. Returns
    /// that description for the first tool call of such a host, and `None` otherwise.
    pub fn host_if_first_stateless_call(&mut self, protocol: &Protocol) -> Option<Host> {
        let is_new = matches!(protocol, Protocol::Stateless { .. }) && !self.has_met_host;
        self.has_met_host |= is_new;
        is_new.then(|| protocol.host(self))
    }

    /// Reads the child's reply to a handshake, and returns the child's software version. Also notes
    /// whether the protocol version forbids batches. A stateless reply has a `supportedVersions`
    /// list instead of one version, and always forbids them.
    pub fn on_result(&mut self, result: Json<'_>) -> Option<String> {
        if let Some(version) = result.get("protocolVersion").or(result.get("supportedVersions")) {
            self.forbids_batches = forbids_batches(Some(version));
        }
        let info = result.get("serverInfo").or(meta_value(result.get("_meta"), "serverInfo"));
        label(info, "version")
    }
}

impl Host {
    fn in_meta(meta: Option<Json<'_>>) -> Self {
        Self::read(meta_value(meta, "clientInfo"), meta_value(meta, "clientCapabilities"))
    }

    fn read(info: Option<Json<'_>>, capabilities: Option<Json<'_>>) -> Self {
        // The keys of `elicitation` are the modes that the host supports: `form`, `url` or both. If
        // neither is listed, the host supports forms.
        let modes = capabilities.and_then(|all| all.get("elicitation")?.object());
        let has_forms =
            modes.is_some_and(|modes| modes.get("form").is_some() || modes.get("url").is_none());
        Self { name: label(info, "name"), version: label(info, "version"), has_forms }
    }
}

/// The name or version in a `clientInfo` or `serverInfo`, cut so that it cannot flood the audit.
fn label(info: Option<Json<'_>>, key: &str) -> Option<String> {
    Some(clip(&info?.get(key)?.string()?, 256).into_owned())
}

/// Returns the id of a question and the user's answer, if a call's `params` hold them. A stateless
/// host answers a question by repeating the call with these two added.
pub fn answer_in<'a>(params: &Object<'a>) -> Option<(Id, Json<'a>)> {
    let question = Id::new(params.get("requestState")?)?;
    Some((question, params.get("inputResponses")?.get(QUESTION_KEY)?))
}

/// The value under one of the protocol's own keys in a `_meta`.
fn meta_value<'a>(meta: Option<Json<'a>>, name: &str) -> Option<Json<'a>> {
    meta?.get(&format!("{PREFIX}{name}"))
}

/// Only the two versions before 2025-06-18 allow batches. An unknown version forbids them, because
/// slop-mcp treats it as the newest version.
fn forbids_batches(version: Option<Json<'_>>) -> bool {
    !matches!(version.and_then(Json::string).as_deref(), Some("2024-11-05" | "2025-03-26"))
}
