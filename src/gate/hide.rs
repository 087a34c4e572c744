//! `hide`: discovery replies without the tools that cannot run.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::Gate;
use super::held::PendingCall;
use super::input::call::Intent;
use super::input::child_frame::Reply;
use crate::lock::{Fingerprint, Lock};
use crate::slop::Target;
use crate::slop::discovery::{Listing, Query, QueryKind, State, Subject};
use crate::slop::suggestion::Suggestion;
use crate::wire::json::{Json, quote};

impl Gate {
    /// Takes the hidden tools out of `listing`, and returns the reply without them. This is `None`
    /// if there is nothing to hide, so that the reply passes byte for byte.
    pub(super) fn hide_tools(
        &self,
        query: &Query,
        reply: &Reply<'_>,
        listing: &mut Listing<'_>,
    ) -> Option<String> {
        if !self.is_hiding() || !matches!(query.kind, QueryKind::Search | QueryKind::Metadata(_)) {
            return None;
        }
        let mut hidden = BTreeSet::new();
        let frame = without_tools(reply.body.as_ref()?.frame, &mut |entry| {
            let name = |key| entry.get(key).and_then(Json::string).unwrap_or_default();
            let target = Target::new(&name("mcp_name"), &name("name"));
            let lock = self.settings.lock.as_deref();
            let is_hidden = self.settings.policy.denial(&target).is_some()
                || lock.is_some_and(|lock| self.differs(lock, &target, entry, query.kind));
            hidden.extend(is_hidden.then_some(target));
            is_hidden
        })?;
        for server in &mut listing.servers {
            server.tools.retain(|tool| !hidden.contains(&Target::new(&server.name, &tool.name)));
        }
        Some(frame)
    }

    /// What to look up before a request whose reply will show no schemas. A search does not even
    /// show whether a description is the server's or the user's.
    pub(super) fn lookup_for_filter(&self, pending: &PendingCall) -> Option<Subject> {
        let lock = self.settings.lock.as_deref().filter(|_| self.is_hiding())?;
        let Intent::Discover(query) = &pending.call.intent else { return None };
        let mut unknown = lock.servers().keys().filter(|name| self.catalog.lacks_definitions(name));
        let subject = match (query.kind, &query.suggestion) {
            (QueryKind::Metadata(scope), _) if scope.has_schemas => return None,
            (_, Some(Suggestion::ListTools(server))) => {
                Subject::Metadata(unknown.find(|name| *name == server)?.clone())
            }
            (QueryKind::Metadata(_) | QueryKind::Search, _) => {
                unknown.next().map(|_| Subject::AllMetadata)?
            }
            _ => return None,
        };
        pending.outcome_of(&subject).is_none().then_some(subject)
    }

    fn is_hiding(&self) -> bool {
        self.settings.hide && !self.settings.observe
    }

    /// Whether the tool that `entry` lists differs from the lock, by that entry or by the catalog.
    fn differs(&self, lock: &Lock, target: &Target, entry: Json<'_>, kind: QueryKind) -> bool {
        // Until a server starts, slop-mcp keeps showing what the catalog has from its cache.
        let is_cached =
            self.catalog.server(&target.server).is_some_and(|server| server.state == State::Cached);
        let known = if is_cached {
            self.catalog.definition(target)
        } else {
            self.catalog.current_definition(target)
        };
        let differs = |fingerprint: &Fingerprint| lock.difference(target, fingerprint).is_some();
        match (known, kind) {
            (Some(known), QueryKind::Search) => differs(known.fingerprint()),
            _ => {
                known.is_some_and(|known| differs(known.fingerprint()))
                    || differs(&Fingerprint::of_entry(entry))
            }
        }
    }
}

/// A reply of `search_tools` or `get_metadata` without the tools whose entries `is_hidden` picks,
/// and with its `total` lowered. This is `None` if it picks none.
fn without_tools(frame: Json<'_>, is_hidden: &mut dyn FnMut(Json<'_>) -> bool) -> Option<String> {
    let quoted = frame.get("result")?.get("content")?.items().next()?.get("text")?;
    let text = quoted.string()?;
    let body = Json::parse(&text)?;
    let (list, kept) = match body.get("metadata") {
        Some(servers) => (servers, servers_without(servers, is_hidden)?),
        None => (body.get("tools")?, items_without(body.get("tools")?, is_hidden)?),
    };
    let left_out = list.items().count() - kept.len();
    let body = body.replace(list, &array(&kept))?;
    frame.replace(quoted, &quote(&with_total_less(&body, left_out).unwrap_or(body)))
}

/// A server that has no tool left goes too, as it does when slop-mcp finds no tool of a name.
fn servers_without<'a>(
    servers: Json<'a>,
    is_hidden: &mut dyn FnMut(Json<'_>) -> bool,
) -> Option<Vec<Cow<'a, str>>> {
    let (mut kept, mut has_hidden) = (Vec::new(), false);
    for server in servers.items() {
        let tools = server.get("tools");
        let shown = tools.and_then(|tools| items_without(tools, is_hidden));
        has_hidden |= shown.is_some();
        match shown {
            None => kept.push(server.text().into()),
            Some(shown) if shown.is_empty() => {}
            Some(shown) => kept.push(server.replace(tools?, &array(&shown))?.into()),
        }
    }
    has_hidden.then_some(kept)
}

/// This is `None` if no item is hidden.
fn items_without<'a>(
    list: Json<'a>,
    is_hidden: &mut dyn FnMut(Json<'_>) -> bool,
) -> Option<Vec<Cow<'a, str>>> {
    let (hidden, shown): (Vec<_>, Vec<_>) = list.items().partition(|item| is_hidden(*item));
    (!hidden.is_empty()).then(|| shown.iter().map(|item| item.text().into()).collect())
}

fn array(items: &[Cow<'_, str>]) -> String {
    format!("[{}]", items.join(","))
}

fn with_total_less(body: &str, left_out: usize) -> Option<String> {
    let body = Json::parse(body)?;
    let total = body.get("total")?;
    body.replace(total, &total.text().parse::<usize>().ok()?.checked_sub(left_out)?.to_string())
}
