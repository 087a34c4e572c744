//! Finds out why a call is blind: the schema was not shown, the name is wrong, or the server is
//! down. `advice.rs` and `wrong_names.rs` turn that `Situation` into a refusal.
//!
//! Before the guard says that a server is down or lacks a tool, it asks slop-mcp again. So a tool
//! that has just come back is not turned away.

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
    /// The tool may well exist, but the conversation has not seen its schema.
    NotShown,
    NoSuchServer,
    NoSuchTool,
    /// The server shows no tools just now.
    Outage(&'g Server),
    /// The tool was looked for and not found, but nothing proves that it does not exist. For
    /// example, the agent asked for its schema and got none, and the guard's own lookup failed.
    MaybeMissing,
}

impl Situation<'_> {
    /// The `reason` field of the audit record. It tells apart situations that are refused under the
    /// same rule.
    pub fn reason(&self) -> Option<&'static str> {
        match self {
            Self::NoSuchServer => Some("no such server"),
            Self::NoSuchTool => Some("no such tool"),
            Self::Outage(_) => Some(SERVER_DOWN),
            Self::NotShown | Self::MaybeMissing => None,
        }
    }
}

impl<'g> Judge<'g> {
    pub(super) fn classify(&mut self, target: &Target) -> Situation<'g> {
        let catalog = self.catalog;
        if catalog.is_absent(&target.server) {
            return Situation::NoSuchServer;
        }
        let agent_got_no_schema = self.agent_has_tried(&Suggestion::Show(target.clone()));
        let outcome = (agent_got_no_schema || self.needs_lookup(target))
            .then(|| self.look_up_whether_it_exists(target));
        // The lookup found no such server, but the catalog does not rule it out. It may be a
        // built-in server, or one that has been registered since the lookup.
        if outcome == Some(LookupOutcome::NoSuchServer) {
            return Situation::MaybeMissing;
        }
        // The agent asked for this tool's schema and got none, which suggests that the server lacks
        // the tool. The lookup above may still have found it, in an outdated cache file. So a
        // second lookup asks the running server, through `get_metadata`.
        if agent_got_no_schema && outcome == Some(LookupOutcome::Answered) {
            self.refresh(&target.server);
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
            _ => Situation::NotShown,
        }
    }

    pub(super) fn is_cached(&self, server: &str) -> bool {
        self.catalog.server(server).is_some_and(|server| server.state == State::Cached)
    }

    /// Whether the catalog has all of the server's tools. For a server that has not started, those
    /// of its last run count, since no others can be known.
    pub(super) fn knows_all_tools(&self, server: &str) -> bool {
        self.catalog.server(server).is_some_and(|server| server.has_all_tools)
            || (self.is_cached(server) && !self.catalog.lacks_definitions(server))
    }

    /// Whether the agent has already made this call, so that advising it would lead nowhere.
    pub(super) fn agent_has_tried(&self, suggestion: &Suggestion) -> bool {
        self.attempts.contains(&Attempt::Made(suggestion.clone()))
    }

    /// Whether the tool has to be looked up. Under `strict` the agent asks for the schema itself,
    /// so the guard mostly looks only to make sure that the tool exists and its server is up.
    fn needs_lookup(&self, target: &Target) -> bool {
        let may_be_unavailable = self.catalog.tool(target).is_none()
            || self.catalog.server(&target.server).is_some_and(is_down);
        // The definition is needed in two cases. If the conversation has seen the schema, the call
        // has to be checked against it. For a custom tool, the refusal has to show the keys,
        // because `get_metadata` and `search_tools` do not.
        let needs_definition = self.ledger.has_schema(target) || target.server == CUSTOM;
        may_be_unavailable
            || self.discovery != Discovery::Strict
            || (needs_definition && self.catalog.current_definition(target).is_none())
    }
}

fn is_down(server: &Server) -> bool {
    matches!(server.state, State::Failed | State::Disconnected | State::NeedsLogin | State::Empty)
}
