//! Why a tool cannot run on what a conversation has seen. The words for that are in `advice`.
//!
//! The guard tells no bad news from memory: before it says that a server is down or lacks a tool,
//! it looks. So the reason is true, and a tool that has just come back is not turned away.

use super::Judge;
use crate::gate::held::LookupOutcome;
use crate::gate::memory::attempts::Attempt;
use crate::gate::memory::catalog::Server;
use crate::gate::settings::Discovery;
use crate::nearest;
use crate::slop::call::ServerChange;
use crate::slop::discovery::State;
use crate::slop::suggestion::Suggestion;
use crate::slop::{CUSTOM, Target};

/// `meant` is the real tool that the name is most likely a mistake for.
pub enum Situation<'g> {
    /// Nothing speaks against the tool, and the conversation has yet to see it.
    NotShown,
    NoSuchServer {
        meant: Option<Target>,
    },
    NoSuchTool {
        server: &'g Server,
        meant: Option<Target>,
    },
    /// The server shows no tools just now.
    Outage(&'g Server),
    /// The name looks wrong, and the guard could not find out whether it is.
    Unconfirmed {
        meant: Option<Target>,
    },
}

impl<'g> Judge<'g> {
    pub(super) fn classify(&mut self, target: &Target) -> Situation<'g> {
        let catalog = self.catalog;
        let is_known = catalog.tool(target).is_some();
        let meant = if is_known { None } else { self.meant(target) };
        if catalog.is_absent(&target.server) {
            return Situation::NoSuchServer {
                meant: meant.and_then(|meant| self.unless_ruled_out(meant)),
            };
        }
        let was_missed = self.was_made(&Suggestion::Show(target.clone()));
        let looks_wrong = was_missed || meant.is_some();
        let outcome = (looks_wrong || self.needs_lookup(target)).then(|| self.look_up_tool(target));
        if outcome == Some(LookupOutcome::NotFound) {
            return Situation::Unconfirmed { meant };
        }
        // The agent's own request showed no such tool, so the cache file's word is not enough.
        if was_missed && outcome == Some(LookupOutcome::Found) {
            self.confirm(&target.server);
        }
        let has_failed = outcome == Some(LookupOutcome::Failed);
        // That another server has a tool of this name says nothing against this one's.
        let is_settled = has_failed && catalog.is_registered(&target.server);
        let meant = meant.filter(|meant| !is_settled || meant.server == target.server);
        match catalog.server(&target.server) {
            Some(server)
                if is_out(server)
                    || (matches!(server.state, State::Queued | State::Connecting)
                        && outcome.is_some()) =>
            {
                Situation::Outage(server)
            }
            Some(server)
                if server.has_all_tools
                    && server.tool(target).is_none()
                    && outcome == Some(LookupOutcome::Found) =>
            {
                Situation::NoSuchTool { server, meant }
            }
            _ if (was_missed || meant.is_some()) && !is_known => Situation::Unconfirmed { meant },
            _ => Situation::NotShown,
        }
    }

    pub(super) fn was_made(&self, suggestion: &Suggestion) -> bool {
        self.attempts.contains(Attempt::Made(suggestion))
    }

    /// In `strict` mode a plain blind call needs no lookup, since the agent is to make it.
    fn needs_lookup(&self, target: &Target) -> bool {
        let has_bad_news = self.catalog.server(&target.server).is_some_and(|server| {
            is_out(server)
                || server.last_change == Some(ServerChange::Unregister)
                || (server.has_all_tools && self.catalog.tool(target).is_none())
        });
        // No reply will show a custom tool's keys, so its refusal has to.
        let needs_definition = self.ledger.has_schema(target) || target.server == CUSTOM;
        has_bad_news
            || self.discovery != Discovery::Strict
            || (needs_definition && self.catalog.current_definition(target).is_none())
    }

    fn meant(&mut self, target: &Target) -> Option<Target> {
        self.hints_left = self.hints_left.checked_sub(1)?;
        let catalog = self.catalog;
        let on = |server: &str| Target::new(server, &target.tool);
        let near = if catalog.is_registered(&target.server) {
            self.nearest_tool(target)
        } else {
            let there = nearest::best(&target.server, catalog.server_names()).map(on);
            there.map(|there| self.nearest_tool(&there).unwrap_or(there))
        };
        let elsewhere =
            || catalog.server_names().map(on).find(|other| catalog.tool(other).is_some());
        near.or_else(elsewhere).filter(|meant| self.policy.denial(meant).is_none())
    }

    fn nearest_tool(&self, target: &Target) -> Option<Target> {
        let tools = self.catalog.server(&target.server)?.tool_names();
        Some(Target::new(&target.server, nearest::best(&target.tool, tools)?))
    }

    /// A near server need not have the tool, so its tools are looked up before it is suggested.
    fn unless_ruled_out(&mut self, meant: Target) -> Option<Target> {
        let is_known = self.catalog.tool(&meant).is_some();
        let is_ruled_out = !is_known
            && self.look_up_tool(&meant) == LookupOutcome::Found
            && self.catalog.server(&meant.server).is_some_and(|server| server.has_all_tools);
        (!is_ruled_out).then_some(meant)
    }
}

fn is_out(server: &Server) -> bool {
    matches!(server.state, State::Failed | State::Disconnected | State::NeedsLogin | State::Empty)
}
