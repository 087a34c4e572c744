//! Finds out why a tool's schema is not at hand. The name may be wrong, the server may be down, or
//! the agent may just not have asked. `advice.rs` and `wrong_names.rs` turn that `Situation` into a
//! refusal.
//!
//! Before the guard says that a server is down or lacks a tool, it asks slop-mcp again, in case the
//! server or the tool has just come back.

use super::Judge;
use crate::gate::held::LookupOutcome;
use crate::gate::memory::attempts::Attempt;
use crate::gate::memory::catalog::Server;
use crate::gate::record::SERVER_DOWN;
use crate::gate::settings::Discovery;
use crate::slop::discovery::State;
use crate::slop::suggestion::Suggestion;
use crate::slop::{CUSTOM, Target};

pub enum Situation<'g> {
    /// Nothing is known to be wrong with the tool or its server, though the call may be blind.
    Available,
    NoSuchServer,
    NoSuchTool,
    /// The server is down, needs a login, is still starting, or lists no tools.
    Outage(&'g Server),
    /// A discovery request or a lookup did not find the tool, but it may still exist.
    MaybeMissing,
}

impl Situation<'_> {
    /// The `reason` field of the audit record. It distinguishes situations that are refused under
    /// the same rule.
    pub fn reason(&self) -> Option<&'static str> {
        match self {
            Self::NoSuchServer => Some("no such server"),
            Self::NoSuchTool => Some("no such tool"),
            Self::Outage(_) => Some(SERVER_DOWN),
            Self::Available | Self::MaybeMissing => None,
        }
    }
}

impl<'g> Judge<'g> {
    /// Classifies a tool whose schema was not shown, or whose definition is missing or in doubt.
    pub(super) fn classify(&mut self, target: &Target) -> Situation<'g> {
        let catalog = self.catalog;
        if catalog.is_absent(&target.server) {
            return Situation::NoSuchServer;
        }
        // The gate remembers only those requests for a schema that failed. So if this one is
        // remembered, the agent asked for the schema and did not get it.
        let agent_got_no_schema = self.agent_has_tried(&Suggestion::Show(target.clone()));
        let outcome = (agent_got_no_schema || self.needs_lookup(target))
            .then(|| self.look_up_whether_tool_exists(target));
        // An earlier lookup for this call found no such server, yet the catalog no longer rules it
        // out. The agent may have registered it while the call was held.
        if outcome == Some(LookupOutcome::NoSuchServer) {
            return Situation::MaybeMissing;
        }
        // The agent's request found no schema, so the tool may be gone, though the cache file still
        // lists it. The running server is asked, to settle that.
        if agent_got_no_schema && outcome == Some(LookupOutcome::Answered) {
            self.request_refresh(&target.server);
        }
        match catalog.server(&target.server) {
            Some(server)
                if is_down(server)
                    || (matches!(server.state, State::Queued | State::Connecting)
                        && outcome.is_some()) =>
            {
                Situation::Outage(server)
            }
            Some(server)
                if self.knows_all_tools(&target.server)
                    && server.tool(target).is_none()
                    && outcome == Some(LookupOutcome::Answered) =>
            {
                Situation::NoSuchTool
            }
            _ if agent_got_no_schema && catalog.tool(target).is_none() => Situation::MaybeMissing,
            _ => Situation::Available,
        }
    }

    pub(super) fn is_cached(&self, server: &str) -> bool {
        self.catalog.server(server).is_some_and(|server| server.state == State::Cached)
    }

    /// Whether the catalog has all of the server's tools. If the server has not been started, the
    /// tools of its last run count as the full list, since nothing newer is available.
    pub(super) fn knows_all_tools(&self, server: &str) -> bool {
        self.catalog.server(server).is_some_and(|server| server.has_all_tools)
            || (self.is_cached(server) && !self.catalog.lacks_definitions(server))
    }

    /// Whether the agent has already made this call, so that suggesting it again would not help.
    pub(super) fn agent_has_tried(&self, suggestion: &Suggestion) -> bool {
        self.attempts.contains(&Attempt::Made(suggestion.clone()))
    }

    /// Whether the tool needs a lookup. Under `assist` and `auto` it always does. Under `strict` it
    /// does only if the tool may be unavailable, or the guard lacks a definition that it needs.
    fn needs_lookup(&self, target: &Target) -> bool {
        let may_be_unavailable = self.catalog.tool(target).is_none()
            || self.catalog.server(&target.server).is_some_and(is_down);
        let will_check_parameters = self.ledger.has_schema(target);
        // Discovery does not show a custom tool's keys, so its refusal lists them.
        let will_list_keys = target.server == CUSTOM;
        let needs_definition = will_check_parameters || will_list_keys;
        may_be_unavailable
            || self.discovery != Discovery::Strict
            || (needs_definition && self.catalog.current_definition(target).is_none())
    }
}

fn is_down(server: &Server) -> bool {
    matches!(server.state, State::Failed | State::Disconnected | State::NeedsLogin | State::Empty)
}
