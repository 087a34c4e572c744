//! The calls that wait for something before they are forwarded or refused.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::ids::{ConversationId, HostBytes, Ticket};
use super::input::call::ToolCall;
use super::input::files::{ScriptText, Template};
use super::questions::Digest;
use crate::slop::Target;
use crate::slop::discovery::Subject;
use crate::wire::id::Id;

/// Past either limit no further call is held, so a new call is judged on what is known already.
const MAX_HELD: usize = 1024;
const MAX_HELD_BYTES: usize = 256 << 20;
/// slop-mcp serves requests concurrently, so two calls that are released together can swap places.
/// The second is therefore delayed by the gap between their arrivals, up to this much.
const MAX_DELAY: Duration = Duration::from_millis(10);

/// A call from its arrival until the gate is done with it.
pub struct PendingCall {
    pub call: ToolCall,
    pub conversation: ConversationId,
    /// How many bytes the host had written by the end of this call.
    pub position: HostBytes,
    pub ticket: Ticket,
    pub stage: Stage,
    pub arrived_at: Instant,
    /// The call is not released before this time, so that it does not overtake an earlier call.
    pub not_before: Instant,
    /// The lookups that the call has waited for, or still does.
    pub waits: Vec<Wait>,
    /// The servers that the call would reach, in order, as far as was known when it was last held.
    pub servers: Vec<String>,
    /// The script file and the template files that were read for the call. Each template is paired
    /// with its path as the script wrote it.
    pub script_file: Option<ScriptText>,
    pub templates: Vec<(String, Template)>,
    /// The hash of what the user approved. The approval holds only while the call has this hash.
    pub approved: Option<Digest>,
}

pub enum Stage {
    /// The call has never been held, so the relay still has its frame and can forward it directly.
    Arrived,
    AwaitsFiles,
    AwaitsLookups,
    /// The call may run, once the earlier calls to its servers have gone.
    AwaitsTurn,
    AwaitsUser,
    /// `observe` has forwarded the call, so it can neither be answered nor cancelled here. It is
    /// kept only to be judged again once its tools have been looked up.
    InReview(Box<Review>),
}

/// What was recorded of a call when `observe` forwarded it.
pub struct Review {
    /// The call broke a rule, and ran only because of `observe`.
    pub broke_a_rule: bool,
    pub tools_with_faults: Vec<Target>,
}

/// One call's wait for one lookup.
pub struct Wait {
    pub subject: Subject,
    pub outcome: LookupOutcome,
    pub until: Instant,
    /// The call shares a `get_metadata` lookup that was sent before the call arrived. The server
    /// may have changed in between, so the call does not rely on that reply.
    pub has_joined_late: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookupOutcome {
    Awaited,
    /// The catalog now holds the answer.
    Answered,
    /// slop-mcp's cache file cannot give the server's schemas, so only `get_metadata` can.
    NeedsMetadata,
    /// slop-mcp showed no server of that name.
    NoSuchServer,
    /// There was no answer in time, or none that could be read.
    Failed,
    /// A server has begun to start again since the answer, so the call has to ask again.
    Outdated,
}

impl PendingCall {
    pub fn new(
        call: ToolCall,
        conversation: ConversationId,
        position: HostBytes,
        ticket: Ticket,
        now: Instant,
    ) -> Self {
        Self {
            call,
            conversation,
            position,
            ticket,
            stage: Stage::Arrived,
            arrived_at: now,
            not_before: now,
            waits: Vec::new(),
            servers: Vec::new(),
            script_file: None,
            templates: Vec::new(),
            approved: None,
        }
    }

    pub fn in_stage(self, stage: Stage) -> Self {
        Self { stage, ..self }
    }

    /// The id of the request, as long as the gate owes the host an answer to it.
    pub fn unanswered_id(&self) -> Option<&Id> {
        self.call.id.as_ref().filter(|_| !matches!(self.stage, Stage::InReview(_)))
    }

    /// The state of the call's wait for a lookup. `None` means that the call still has to ask for
    /// it, either for the first time or because the answer is outdated.
    pub fn outcome_of(&self, subject: &Subject) -> Option<LookupOutcome> {
        let newest = self.waits.iter().rfind(|wait| wait.subject == *subject)?;
        (newest.outcome != LookupOutcome::Outdated).then_some(newest.outcome)
    }

    /// If a server that the call has looked up `is_restarting`, makes the call repeat that lookup
    /// and every `get_metadata` lookup. Such restarts happen at slop-mcp's start: it starts each
    /// server in turn, even one that the guard has already started.
    pub fn mark_lookups_outdated(&mut self, is_restarting: impl Fn(&str) -> bool) {
        let is_outdated = |wait: &Wait| {
            wait.outcome != LookupOutcome::Failed
                && wait.subject.server().is_some_and(&is_restarting)
        };
        if self.waits.iter().any(is_outdated) {
            for wait in
                self.waits.iter_mut().filter(|wait| is_outdated(wait) || wait.subject.is_metadata())
            {
                wait.outcome = LookupOutcome::Outdated;
            }
        }
    }

    /// The server whose later calls have to wait behind this one, so that they keep the order that
    /// they would have without the guard. For a script this is only the first server that it calls,
    /// since nothing orders its other calls against those of other requests.
    fn reserved_server(&self) -> Option<&String> {
        let is_in_line = !matches!(self.stage, Stage::AwaitsUser | Stage::InReview(_));
        self.servers.first().filter(|_| is_in_line)
    }

    /// Drops the call's files, so that they are read again. slop-mcp reads them only when the call
    /// reaches it, so what was read before a wait need not be what would run.
    pub fn without_files(self) -> Self {
        Self { script_file: None, templates: Vec::new(), ..self }
    }
}

impl Wait {
    fn is_open(&self) -> bool {
        self.outcome == LookupOutcome::Awaited
    }
}

#[derive(Default)]
pub struct HeldCalls {
    calls: BTreeMap<Ticket, PendingCall>,
    bytes: usize,
    last_ticket: Ticket,
}

impl HeldCalls {
    pub fn is_empty(&self) -> bool {
        self.calls.is_empty()
    }

    pub fn has_room(&self) -> bool {
        self.calls.len() < MAX_HELD && self.bytes < MAX_HELD_BYTES
    }

    pub fn next_ticket(&mut self) -> Ticket {
        self.last_ticket.0 += 1;
        self.last_ticket
    }

    pub fn hold(&mut self, pending: PendingCall) -> Ticket {
        let ticket = pending.ticket;
        self.bytes += pending.call.line.len();
        self.calls.insert(ticket, pending);
        ticket
    }

    pub fn take(&mut self, ticket: Ticket) -> Option<PendingCall> {
        let pending = self.calls.remove(&ticket)?;
        self.bytes -= pending.call.line.len();
        Some(pending)
    }

    pub fn open_waits(&self) -> impl Iterator<Item = &Wait> {
        self.calls.values().flat_map(|pending| &pending.waits).filter(|wait| wait.is_open())
    }

    /// Whether a held call has made a lookup, and so needs the catalog to keep the answer. A call
    /// that waits for the user does not count, since it makes its lookups again afterwards.
    pub fn any_has_looked_up(&self) -> bool {
        let mut calls = self.calls.values();
        calls
            .any(|pending| !pending.waits.is_empty() && !matches!(pending.stage, Stage::AwaitsUser))
    }

    /// Ends the waits for a lookup. Returns the calls that now wait for no other.
    pub fn on_lookup_ended(&mut self, subject: &Subject, outcome: LookupOutcome) -> Vec<Ticket> {
        let tickets = self.end_waits(|wait| wait.subject == *subject, outcome);
        // A call may have shared a lookup that was sent before the call arrived, so the reply may
        // be too old for it. Its wait is removed, so that it asks again if it still needs the
        // answer.
        for pending in self.calls.values_mut() {
            pending.waits.retain(|wait| {
                !(wait.has_joined_late
                    && wait.subject == *subject
                    && wait.outcome == LookupOutcome::Answered)
            });
        }
        tickets
    }

    /// Gives `outcome` to each open wait that `has_ended`. Returns the calls that wait no longer.
    pub fn end_waits(
        &mut self,
        should_end: impl Fn(&Wait) -> bool,
        outcome: LookupOutcome,
    ) -> Vec<Ticket> {
        let mut ready = Vec::new();
        for (ticket, PendingCall { waits, .. }) in &mut self.calls {
            let was_waiting = waits.iter().any(Wait::is_open);
            for wait in waits.iter_mut().filter(|wait| wait.is_open() && should_end(wait)) {
                wait.outcome = outcome;
            }
            if was_waiting && !waits.iter().any(Wait::is_open) {
                ready.push(*ticket);
            }
        }
        ready
    }

    /// Whether a call that came before `pending` has yet to go to `server`.
    pub fn is_reserved(&self, server: &str, pending: &PendingCall) -> bool {
        let mut earlier = self.calls.range(..pending.ticket);
        earlier.any(|(_, held)| held.reserved_server().is_some_and(|reserved| reserved == server))
    }

    /// Keeps the later calls to the same server a moment behind one that is being released.
    pub fn delay_later_calls(&mut self, released: &PendingCall, now: Instant) {
        let Some(server) = released.reserved_server() else { return };
        let later = self.calls.range_mut(released.ticket..).map(|(_, pending)| pending);
        for pending in later.filter(|pending| pending.servers.contains(server)) {
            let delay = MAX_DELAY.min(pending.arrived_at - released.arrived_at);
            pending.not_before = now + delay;
        }
    }

    pub fn release_times(&self) -> impl Iterator<Item = Instant> {
        self.calls.values().map(|pending| pending.not_before)
    }

    /// The oldest call whose turn has come. No call may go to a server that `is_starting`.
    pub fn next_in_turn(&self, now: Instant, is_starting: impl Fn(&str) -> bool) -> Option<Ticket> {
        let mut reserved = BTreeSet::new();
        for (ticket, pending) in &self.calls {
            let is_free = |server: &String| !reserved.contains(server) && !is_starting(server);
            if matches!(pending.stage, Stage::AwaitsTurn)
                && pending.not_before <= now
                && pending.servers.iter().all(is_free)
            {
                return Some(*ticket);
            }
            reserved.extend(pending.reserved_server());
        }
        None
    }

    /// The oldest call that has this request id.
    pub fn find(&self, id: &Id) -> Option<Ticket> {
        let key = Some(id.key());
        let mut calls = self.calls.iter();
        calls
            .find(|(_, pending)| pending.unanswered_id().map(Id::key) == key)
            .map(|(ticket, _)| *ticket)
    }

    /// Takes every call, oldest first.
    pub fn drain(&mut self) -> impl Iterator<Item = PendingCall> + use<> {
        self.bytes = 0;
        std::mem::take(&mut self.calls).into_values()
    }
}
