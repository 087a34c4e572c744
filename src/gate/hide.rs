//! The setting `hide`, which takes tools out of discovery replies if they are denied or differ from
//! the lock.

use std::collections::BTreeSet;

use super::Gate;
use super::held::PendingCall;
use super::input::call::Intent;
use super::input::child_frame::Reply;
use crate::lock::Fingerprint;
use crate::slop::Target;
use crate::slop::discovery::{Listing, Query, QueryKind, State, Subject};
use crate::slop::suggestion::Suggestion;
use crate::wire::json::{Json, quote};

impl Gate {
    /// Removes the hidden tools from `listing`, and returns the reply's whole frame without them.
    /// Returns `None` if there is nothing to hide, and the reply then passes byte for byte.
    pub(super) fn hide_tools(
        &self,
        query: &Query,
        reply: &Reply<'_>,
        listing: &mut Listing<'_>,
    ) -> Option<String> {
        if !self.is_hiding() || !matches!(query.kind, QueryKind::Search | QueryKind::Metadata(_)) {
            return None;
        }
        let frame = reply.body.as_ref()?.frame;
        let quoted = frame.get("result")?.get("content")?.items().next()?.get("text")?;
        let text = quoted.string()?;
        let body = Json::parse(&text)?;
        let entries = tool_lists(body).flat_map(Json::items);
        let hidden = entries.filter(|entry| self.is_hidden(*entry, query.kind)).map(target_of);
        let hidden = Some(BTreeSet::from_iter(hidden)).filter(|hidden| !hidden.is_empty())?;
        for server in &mut listing.servers {
            server.tools.retain(|tool| !hidden.contains(&Target::new(&server.name, &tool.name)));
        }
        frame.replace(quoted, &quote(&without_tools(body, &hidden)?))
    }

    /// The lookup that a discovery request has to wait for, if any.
    ///
    /// To hide a changed tool, the gate compares the tool's schema with the lock. Some replies,
    /// such as that of `search_tools`, list tools without schemas. For those, the schemas have to
    /// be in the catalog by the time the reply arrives.
    pub(super) fn lookup_for_hiding(&self, pending: &PendingCall) -> Option<Subject> {
        let lock = self.settings.lock.as_deref().filter(|_| self.is_hiding())?;
        let Intent::Discover(query) = &pending.call.intent else { return None };
        let mut lacking_definitions =
            lock.servers().keys().filter(|name| self.catalog.lacks_definitions(name));
        let subject = match (query.kind, &query.as_suggestion) {
            (QueryKind::Metadata(scope), _) if scope.has_schemas => return None,
            (_, Some(Suggestion::ListTools(server))) => {
                Subject::Metadata(lacking_definitions.find(|name| *name == server)?.clone())
            }
            (QueryKind::Metadata(_) | QueryKind::Search, _) => {
                lacking_definitions.next().map(|_| Subject::AllMetadata)?
            }
            _ => return None,
        };
        pending.outcome_of(&subject).is_none().then_some(subject)
    }

    fn is_hiding(&self) -> bool {
        self.settings.hide && !self.settings.observe
    }

    /// Whether the tool that `entry` lists is denied, or differs from the lock.
    fn is_hidden(&self, entry: Json<'_>, kind: QueryKind) -> bool {
        let target = &target_of(entry);
        if self.settings.policy.denial(target).is_some() {
            return true;
        }
        let Some(lock) = &self.settings.lock else { return false };
        // A definition that is in doubt is ignored, unless the server is cached. Then the
        // definition and the reply both come from the cache file, so the reply is no newer.
        let known = match self.catalog.server(&target.server) {
            Some(server) if server.state == State::Cached => self.catalog.definition(target),
            _ => self.catalog.current_definition(target),
        };
        let differs = |fingerprint: &Fingerprint| lock.difference(target, fingerprint).is_some();
        let entry_differs = || differs(&Fingerprint::of_listed_tool(entry));
        match (known, kind) {
            (None, _) => entry_differs(),
            // `entry` is not compared, because a search may show the user's rewording as if it were
            // the server's description, which would look like a change.
            (Some(known), QueryKind::Search) => differs(known.fingerprint()),
            (Some(known), _) => differs(known.fingerprint()) || entry_differs(),
        }
    }
}

/// The lists of tools in a reply. A search has one, `{"tools": […]}`. `get_metadata` has one for
/// each server, as in `{"metadata": [{"name": "db", "tools": […]}]}`.
fn tool_lists(body: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    let servers = body.get("metadata").into_iter().flat_map(Json::items);
    servers.chain([body]).filter_map(|owner| owner.get("tools"))
}

fn target_of(entry: Json<'_>) -> Target {
    let name = |key| entry.get(key).and_then(Json::string).unwrap_or_default();
    Target::new(&name("mcp_name"), &name("name"))
}

/// The text of a reply without the `hidden` tools. The reply's `total`, which counts tools in a
/// search and servers in `get_metadata`, is lowered to match.
fn without_tools(body: Json<'_>, hidden: &BTreeSet<Target>) -> Option<String> {
    let shown = |tools: Json<'_>| -> Vec<String> {
        let shown = tools.items().filter(|entry| !hidden.contains(&target_of(*entry)));
        shown.map(|entry| entry.text().into()).collect()
    };
    // A server is removed if hiding leaves it with no tools, just as slop-mcp omits a server that
    // lacks a requested tool. A server that listed no tools to begin with is kept.
    let shown_server = |server: Json<'_>| {
        let Some(tools) = server.get("tools").filter(|tools| tools.items().next().is_some()) else {
            return Some(server.text().into());
        };
        server.replace(tools, &array(&Some(shown(tools)).filter(|kept| !kept.is_empty())?))
    };
    let (list, kept) = match body.get("metadata") {
        Some(servers) => (servers, servers.items().filter_map(shown_server).collect()),
        None => (body.get("tools")?, shown(body.get("tools")?)),
    };
    let left_out = list.items().count() - kept.len();
    let body = body.replace(list, &array(&kept))?;
    Some(with_total_lowered(&body, left_out).unwrap_or(body))
}

fn array(items: &[String]) -> String {
    format!("[{}]", items.join(","))
}

fn with_total_lowered(body: &str, left_out: usize) -> Option<String> {
    let body = Json::parse(body)?;
    let total = body.get("total")?;
    body.replace(total, &total.text().parse::<usize>().ok()?.checked_sub(left_out)?.to_string())
}
