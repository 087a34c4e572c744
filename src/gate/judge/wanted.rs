//! The lookups that a judge asks for, and how long the call should wait for each.
//!
//! The methods here send nothing. They add to `Judge::wanted_lookups`, and the gate makes the lookups
//! afterwards. When the call is judged again, the same methods find the outcomes.

use super::Judge;
use crate::gate::held::LookupOutcome;
use crate::gate::settings::Discovery;
use crate::slop::discovery::{State, Subject};
use crate::slop::{Target, is_builtin_server};

/// How many lookups one call may wait for in all. Further ones are not made, and the call is judged
/// on what the catalog has.
const MAX_LOOKUPS: usize = 128;

/// How long a call waits for a lookup.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Patience {
    /// The call can be judged without the answer, for example against an older schema.
    Brief,
    /// The call would be refused without the answer.
    Long,
}

impl Judge<'_> {
    /// Asks for the list of servers, unless the catalog knows whether `name` is on it.
    pub(super) fn look_up_whether_registered(&mut self, name: &str) {
        let is_settled = self.catalog.is_absent(name)
            || self.catalog.is_registered(name)
            || is_builtin_server(name);
        if !is_settled {
            self.look_up(Subject::Servers, Patience::Long);
        }
    }

    /// Asks for the server's state and tools. This lookup avoids `get_metadata`, so another server
    /// that is busy cannot stall it.
    pub(super) fn look_up_server(&mut self, server: &str) -> LookupOutcome {
        self.look_up(Subject::Server(server.into()), Patience::Long)
    }

    pub(super) fn look_up_tool_names(&mut self, server: &str) {
        if self.look_up_server(server) == LookupOutcome::NeedsMetadata {
            self.look_up(Subject::AllMetadata, Patience::Long);
        }
    }

    /// Asks for the lookups that find the tool's schema or prove that the tool does not exist.
    /// Returns `Answered` once the catalog has enough to judge the call. If the catalog's data may
    /// be out of date, this also asks for a `Patience::Brief` lookup to update it.
    pub(super) fn look_up_tool(&mut self, target: &Target) -> LookupOutcome {
        match self.look_up_server(&target.server) {
            LookupOutcome::NeedsMetadata if self.lacks_schema_of(target) => {
                self.look_up(Subject::AllMetadata, Patience::Long)
            }
            LookupOutcome::NeedsMetadata => {
                self.look_up(Subject::AllMetadata, Patience::Brief);
                LookupOutcome::Answered
            }
            LookupOutcome::Answered if self.catalog.current_definition(target).is_none() => {
                self.request_refresh(&target.server);
                LookupOutcome::Answered
            }
            outcome => outcome,
        }
    }

    /// Does the same as `look_up_tool`, except that it does not start a cached server for a blind
    /// call under `strict`. That call will be refused anyway.
    pub(super) fn look_up_whether_tool_exists(&mut self, target: &Target) -> LookupOutcome {
        let (catalog, name) = (self.catalog, &target.server);
        let may_be_cached = catalog.started_at(name).is_none() && !is_builtin_server(name);
        if self.discovery != Discovery::Strict || self.ledger.has_schema(target) || !may_be_cached {
            return self.look_up_tool(target);
        }
        match self.look_up(Subject::Servers, Patience::Long) {
            // `get_metadata` lists the tools of the server's last run, without starting it.
            LookupOutcome::Answered if self.is_cached(name) => {
                self.look_up(Subject::AllMetadata, Patience::Brief)
            }
            LookupOutcome::Answered => self.look_up_tool(target),
            outcome => outcome,
        }
    }

    /// Asks `get_metadata` for the tools of every server. This lookup starts no server, and the
    /// call waits only briefly for it.
    pub(super) fn look_up_all_tools(&mut self) {
        self.look_up(Subject::AllMetadata, Patience::Brief);
    }

    /// Asks `get_metadata` for a running server's latest tools, so that a refusal is not based on
    /// outdated ones. Unlike the cache file, `get_metadata` also has the user's rewordings.
    pub(super) fn request_refresh(&mut self, name: &str) {
        let is_running = self
            .catalog
            .server(name)
            .is_some_and(|server| matches!(server.state, State::Ready | State::Empty));
        if is_builtin_server(name) {
            // `get_metadata` does not cover the built-in servers.
            self.look_up_server(name);
        } else if is_running && self.pending.outcome_of(&Subject::AllMetadata).is_none() {
            self.look_up(Subject::Metadata(name.into()), Patience::Brief);
        }
    }

    /// Whether the call needs a schema, and the catalog has none at all. A blind call under
    /// `strict` needs none, and neither does a tool that is known not to exist.
    fn lacks_schema_of(&self, target: &Target) -> bool {
        let is_ruled_out = self.catalog.tool(target).is_none()
            && self.catalog.server(&target.server).is_some_and(|server| server.has_all_tools);
        let is_needed = self.discovery != Discovery::Strict || self.ledger.has_schema(target);
        is_needed && !is_ruled_out && self.catalog.definition(target).is_none()
    }

    /// Returns the outcome if `subject` has already been looked up for this call. Otherwise returns
    /// `Awaited`, and asks for that lookup unless the call has reached `MAX_LOOKUPS`.
    fn look_up(&mut self, subject: Subject, patience: Patience) -> LookupOutcome {
        if let Some(outcome) = self.pending.outcome_of(&subject) {
            return outcome;
        }
        if self.pending.waits.len() + self.wanted_lookups.len() < MAX_LOOKUPS {
            let longest = self.wanted_lookups.entry(subject).or_insert(patience);
            *longest = patience.max(*longest);
        }
        LookupOutcome::Awaited
    }
}
