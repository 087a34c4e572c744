//! How the guard gets one server's schemas without waiting for any other server.
//!
//! `get_metadata` asks every connected server in turn, so one long call stalls it. A lookup of a
//! server therefore takes these steps, none of which involves another server:
//!
//! 1. `manage_mcps status` gives the server's state.
//! 2. `reconnect` starts the server, if the call itself would have started it.
//! 3. `search_tools` gives the names of the tools that the server started with.
//! 4. slop-mcp's cache file gives their schemas, if its entry has those names.

use std::time::Duration;

use super::Next;
use crate::gate::Gate;
use crate::gate::held::LookupOutcome;
use crate::gate::ids::Tick;
use crate::slop::discovery::{Listing, Request, State, cache};

/// slop-mcp does not restart a failed server for this long, and neither does the guard.
const RESTART_INTERVAL: Duration = Duration::from_secs(30);
/// slop-mcp reports a server as connected before it has rewritten its cache file, which takes about
/// 50 ms for each MiB. So a lookup that saw the server starting retries up to this many times if
/// the file lacks the expected entry.
const CACHE_FILE_RETRIES: u8 = 8;

/// What a lookup of a server remembers from one step to the next.
#[derive(Default)]
pub struct Progress {
    /// The lookup has started the server, or found it starting.
    pub has_seen_a_start: bool,
    retries_left: u8,
}

/// The first page of the names that `search_tools` gives for a server.
pub struct ExpectedNames {
    pub server: String,
    names: Vec<String>,
    /// The number of the server's tools, on all pages.
    total: usize,
}

impl Gate {
    /// Takes the reply to `manage_mcps status`, and decides whether to start the server.
    pub(super) fn after_states(
        &mut self,
        server: &str,
        states: &Listing<'_>,
        asked_at: Tick,
        progress: &mut Progress,
    ) -> Next {
        let may_have_other_tools = self.may_have_other_tools(server, asked_at);
        let is_changed_by_agent =
            self.requests.is_changing(server) || self.catalog.has_changed_since(server, asked_at);
        self.learn(states, asked_at);
        // The catalog has the newest state, which may come from the reply to another lookup.
        match states.server(server).and(self.catalog.server(server)).map(|known| known.state) {
            Some(State::Connecting) => {
                *progress = Progress { has_seen_a_start: true, retries_left: CACHE_FILE_RETRIES };
                Next::Pause
            }
            _ if is_changed_by_agent => Next::Pause,
            None => Next::End(LookupOutcome::NoSuchServer),
            Some(State::Ready | State::Empty) if may_have_other_tools => Next::Pause,
            Some(State::Ready | State::Empty) => Next::Send(Request::Names(server.into())),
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
            // A request of the host's is about to start the server. A `reconnect` would cut it off.
            Some(state) if self.requests.any_would_start(server, state) => Next::Pause,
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
        // `search_tools` gives the tool names that the server had at its start. The catalog is told
        // that they date from then, so that they replace nothing newer from `get_metadata`.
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
            // The entry is learned even if it is in doubt. The lookup then ends as if there were no
            // entry, so that the judge asks `get_metadata`, but the call has this schema to fall
            // back on if that stalls.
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
        Next::Pause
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
