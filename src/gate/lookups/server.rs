//! How the guard gets one server's schemas without waiting for any other server.
//!
//! `get_metadata` asks every connected server in turn, so a long tool call on any server stalls it.
//! A lookup of a server takes these steps instead, none of which involves another server:
//!
//! 1. `manage_mcps status` gives the server's state.
//! 2. `reconnect` starts the server, if it is not running and the held call would start it anyway.
//! 3. `search_tools` gives the names of the tools that the server started with.
//! 4. slop-mcp's cache file gives their schemas, if the server's entry there lists the same tools.

use std::time::Duration;

use super::Next;
use crate::gate::Gate;
use crate::gate::held::LookupOutcome;
use crate::gate::ids::Tick;
use crate::slop::discovery::{Listing, Request, State, cache};

/// After a server fails, slop-mcp waits this long before restarting it, and so does the guard.
const RESTART_INTERVAL: Duration = Duration::from_secs(30);
/// How many times a lookup rereads the cache file while it waits for slop-mcp to rewrite it.
/// slop-mcp reports `connected` before that write, which takes about 50 ms for each MiB. This
/// applies only if the lookup found the server already starting. A lookup that starts the server
/// itself gets the reply to its `reconnect` after the write.
const CACHE_FILE_RETRIES: u8 = 8;

/// What a lookup of a server remembers from one step to the next.
#[derive(Default)]
pub struct Progress {
    /// The lookup has started the server, or found it starting.
    pub has_seen_a_start: bool,
    retries_left: u8,
}

/// The tool names that a server's entry in the cache file must have. They are the first page of
/// what `search_tools` gave for the server.
pub struct ExpectedNames {
    pub server: String,
    names: Vec<String>,
    /// The number of the server's tools, on all pages.
    total: usize,
}

impl Gate {
    /// Learns from the reply to `manage_mcps status`, and chooses the lookup's next step from the
    /// server's state.
    pub(super) fn after_states(
        &mut self,
        server: &str,
        states: &Listing<'_>,
        asked_at: Tick,
        progress: &mut Progress,
    ) -> Next {
        let tools_may_have_changed = self.tools_may_have_changed(server, asked_at);
        let is_changed_by_agent =
            self.requests.is_changing(server) || self.catalog.has_changed_since(server, asked_at);
        self.learn(states, asked_at);
        // The server exists only if this reply lists it. Its state is taken from the catalog, in
        // case another reply has given a newer state.
        let known = states.server(server).and(self.catalog.server(server));
        match known.map(|known| known.state) {
            Some(State::Connecting) => {
                *progress = Progress { has_seen_a_start: true, retries_left: CACHE_FILE_RETRIES };
                Next::StartOver
            }
            // The agent's own action, such as a `reconnect`, may have made this reply out of date.
            _ if is_changed_by_agent => Next::StartOver,
            None => Next::End(LookupOutcome::NoSuchServer),
            // Something, such as a failed call, put the server's schemas in doubt after the status
            // request was sent. The reply may be stale, so the lookup asks again.
            Some(State::Ready | State::Empty) if tools_may_have_changed => Next::StartOver,
            Some(State::Ready | State::Empty)
                if known.is_some_and(|known| known.is_started_by_register) =>
            {
                Next::End(LookupOutcome::NeedsMetadata)
            }
            Some(State::Ready | State::Empty) => Next::Send(Request::ToolNames(server.into())),
            Some(State::NeedsLogin | State::Disconnected) => Next::End(LookupOutcome::Answered),
            Some(State::Failed) if progress.has_seen_a_start => {
                self.hold_off_restarts(server);
                Next::End(LookupOutcome::Answered)
            }
            Some(State::Failed) if self.settings.observe || self.is_restart_held_off(server) => {
                Next::End(LookupOutcome::Answered)
            }
            Some(State::Cached | State::Queued)
                if self.settings.observe || progress.has_seen_a_start =>
            {
                Next::End(LookupOutcome::NeedsMetadata)
            }
            // A request from the host is about to start the server. The lookup waits for that
            // start, which a `reconnect` would abort.
            Some(state) if self.requests.any_would_start(server, state) => Next::StartOver,
            Some(state) => {
                if state == State::Failed {
                    self.hold_off_restarts(server);
                }
                progress.has_seen_a_start = true;
                Next::Send(Request::Start(server.into()))
            }
        }
    }

    pub(super) fn after_names(&mut self, server: &str, page: Option<Listing<'_>>) -> Next {
        let (Some(page), Some(started_at)) = (page, self.catalog.started_at(server)) else {
            return Next::End(LookupOutcome::NeedsMetadata);
        };
        // `search_tools` gives the names that the server had when it started. Passing `started_at`
        // tells the catalog that they are that old, so they do not replace a newer list.
        self.learn(&page, started_at);
        let names = page.tools().map(|tool| tool.name.to_string()).collect();
        Next::ReadCacheFile(ExpectedNames { server: server.into(), names, total: page.total_tools })
    }

    pub(super) fn after_cache_file(
        &mut self,
        server: &str,
        entry: Option<&str>,
        expected: &ExpectedNames,
        progress: &mut Progress,
    ) -> Next {
        let listing = entry.and_then(|entry| cache::listing(server, entry));
        // All projects share the cache file, so the entry may describe another project's server of
        // the same name. It is used only if its tool names are those that `search_tools` gave.
        let listing = listing.filter(|listing| expected.match_tools_of(listing));
        if let (Some(listing), Some(started_at)) = (listing, self.catalog.started_at(server)) {
            self.learn(&listing, started_at);
            // If the server's schemas were put in doubt after it started, the entry may be stale,
            // so `get_metadata` has to be asked too. The entry stays in the catalog as a fallback,
            // in case `get_metadata` stalls.
            let is_in_doubt = self.catalog.is_doubted_since(server, started_at);
            return Next::End(if is_in_doubt {
                LookupOutcome::NeedsMetadata
            } else {
                LookupOutcome::Answered
            });
        }
        if progress.retries_left == 0 {
            return Next::End(LookupOutcome::NeedsMetadata);
        }
        progress.retries_left -= 1;
        Next::StartOver
    }

    fn hold_off_restarts(&mut self, server: &str) {
        self.lookups.no_restart_before.insert(server.into(), self.now + RESTART_INTERVAL);
    }

    fn is_restart_held_off(&self, server: &str) -> bool {
        self.lookups.no_restart_before.get(server).is_some_and(|time| self.now < *time)
    }
}

impl ExpectedNames {
    fn match_tools_of(&self, listing: &Listing<'_>) -> bool {
        listing.tools().count() == self.total
            && self.names.iter().all(|name| listing.tools().any(|tool| tool.name == *name))
    }
}
