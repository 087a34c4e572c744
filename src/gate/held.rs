//! The calls that wait for something before they are forwarded or refused.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::ids::{ConversationId, HostPosition, Ticket};
use super::input::call::ToolCall;
use super::input::files::{ParsedScript, TemplateVerdict};
use super::questions::Digest;
use crate::slop::Target;
use crate::slop::discovery::Subject;
use crate::wire::id::Id;

/// Once this limit or `MAX_HELD_BYTES` is reached, no further call is held. A new call is then
/// judged on what is already known.
const MAX_HELD: usize = 1024;
const MAX_HELD_BYTES: usize = 256 << 20;
/// slop-mcp serves requests concurrently, so two held calls to one server could swap places if they
/// were released together. They are therefore released as far apart as they arrived, up to this
/// limit.
const MAX_DELAY: Duration = Duration::from_millis(10);

/// A call from its arrival until the gate is done with it.
pub struct PendingCall {
    pub call: ToolCall,
    pub conversation: ConversationId,
    /// The offset of the end of this call in the host's stream.
    pub position: HostPosition,
    pub ticket: Ticket,
    pub stage: Stage,
    pub arrived_at: Instant,
    /// The call is not released before this time, so that it does not overtake an earlier call.
    pub not_before: Instant,
    /// The call's waits for lookups, both open and ended.
    pub waits: Vec<Wait>,
    /// The servers that the call uses, in order of first use. This is empty until the call is held
    /// for a lookup or for its turn.
    pub servers: Vec<String>,
    pub script_file: Option<ParsedScript>,
    /// The template files that were read for the call, each with its path as the script wrote it.
    pub templates: Vec<(String, TemplateVerdict)>,
    /// The hash of the call that the user approved. The approval holds only while the call, with
    /// its script file and custom tools, still has this hash.
    pub approved: Option<Digest>,
}

pub enum Stage {
    /// The call has never been held, so the relay still has its frame and can forward it directly.
    Arrived,
    AwaitsFiles,
    AwaitsLookups,
    /// The call is allowed, but waits behind an earlier call, or for the guard to start its server.
    AwaitsTurn,
    AwaitsUser,
    /// The call was already forwarded under `observe`. It is kept only to be judged again once its
    /// tools have been looked up, so the gate neither answers nor cancels it.
    InReview(Box<Review>),
}

/// What a call's review needs to know about the first judgement of that call.
pub struct Review {
    /// The call was blind, so `strict` would have refused it.
    pub was_blind: bool,
    pub tools_with_recorded_faults: Vec<Target>,
}

/// One call's wait for one lookup.
pub struct Wait {
    pub subject: Subject,
    pub outcome: LookupOutcome,
    pub until: Instant,
    /// The lookup's `get_metadata` request had already been sent when this wait began. Its reply
    /// may show tools as they were before the call arrived, so the wait ends as `Outdated`.
    pub was_sent_before_call: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookupOutcome {
    Awaited,
    /// The catalog now holds the answer.
    Answered,
    /// The server's schemas could not be read from slop-mcp's cache file, so `get_metadata` has to
    /// be asked for them.
    NeedsMetadata,
    /// slop-mcp showed no server of that name.
    NoSuchServer,
    /// No answer came in time, or the answer could not be read.
    Failed,
    /// The answer may be too old for this call, so the call has to ask again.
    Outdated,
}

impl PendingCall {
    pub fn new(
        call: ToolCall,
        conversation: ConversationId,
        position: HostPosition,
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

    /// The request's id, or `None` if the call has no id or has already been forwarded.
    pub fn unanswered_id(&self) -> Option<&Id> {
        self.call.id.as_ref().filter(|_| !matches!(self.stage, Stage::InReview(_)))
    }

    /// The outcome of the call's latest wait for `subject`. `None` means that the call has yet to
    /// ask for that lookup, or has to ask again because the answer is outdated.
    pub fn outcome_of(&self, subject: &Subject) -> Option<LookupOutcome> {
        let newest = self.waits.iter().rfind(|wait| wait.subject == *subject)?;
        (newest.outcome != LookupOutcome::Outdated).then_some(newest.outcome)
    }

    /// Marks the call's lookups of restarting servers as outdated, so that the call repeats them.
    ///
    /// A restarted server may have different tools. A restart can happen without any failure:
    /// slop-mcp starts each server in turn at launch, even one that a lookup has already started.
    pub fn mark_lookups_outdated(&mut self, is_restarting: impl Fn(&str) -> bool) {
        let is_outdated = |wait: &Wait| {
            wait.outcome != LookupOutcome::Failed
                && wait.subject.server().is_some_and(&is_restarting)
        };
        // The reply to `get_metadata` includes the restarting server's old tools, so that lookup is
        // repeated too.
        if self.waits.iter().any(is_outdated) {
            for wait in
                self.waits.iter_mut().filter(|wait| is_outdated(wait) || wait.subject.is_metadata())
            {
                wait.outcome = LookupOutcome::Outdated;
            }
        }
    }

    /// The server that this call reserves. Later calls to that server queue behind this call, to
    /// keep their order. A call that waits for the user, or is in review, reserves none.
    fn reserved_server(&self) -> Option<&String> {
        let is_in_line = !matches!(self.stage, Stage::AwaitsUser | Stage::InReview(_));
        // A script that calls several servers reserves only the first. Even without the guard,
        // another request could overtake the script's later calls.
        self.servers.first().filter(|_| is_in_line)
    }

    /// Drops the call's files, so that they are read again. They may have changed during the wait,
    /// and slop-mcp runs what is on disk when the call reaches it.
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

    /// Whether some held call still needs the catalog to keep what its lookups found. A call that
    /// waits for the user does not, since it repeats its lookups after the user has answered.
    pub fn any_needs_lookup_results(&self) -> bool {
        let mut calls = self.calls.values();
        calls
            .any(|pending| !pending.waits.is_empty() && !matches!(pending.stage, Stage::AwaitsUser))
    }

    /// Ends all waits for the lookup of `subject`. Returns the calls that have no open wait left.
    pub fn on_lookup_ended(&mut self, subject: &Subject, outcome: LookupOutcome) -> Vec<Ticket> {
        self.end_waits(|wait| match outcome {
            _ if wait.subject != *subject => None,
            LookupOutcome::Answered if wait.was_sent_before_call => Some(LookupOutcome::Outdated),
            _ => Some(outcome),
        })
    }

    /// Ends each open wait for which `outcome_of` returns an outcome. Returns the calls whose last
    /// open wait this ended.
    pub fn end_waits(
        &mut self,
        outcome_of: impl Fn(&Wait) -> Option<LookupOutcome>,
    ) -> Vec<Ticket> {
        let mut ready = Vec::new();
        for (ticket, PendingCall { waits, .. }) in &mut self.calls {
            let was_waiting = waits.iter().any(Wait::is_open);
            for wait in waits.iter_mut().filter(|wait| wait.is_open()) {
                wait.outcome = outcome_of(wait).unwrap_or(LookupOutcome::Awaited);
            }
            if was_waiting && !waits.iter().any(Wait::is_open) {
                ready.push(*ticket);
            }
        }
        ready
    }

    /// Whether a held call that arrived before `pending` has reserved `server`.
    pub fn is_reserved(&self, server: &str, pending: &PendingCall) -> bool {
        let mut earlier = self.calls.range(..pending.ticket);
        earlier.any(|(_, held)| held.reserved_server().is_some_and(|reserved| reserved == server))
    }

    /// Keeps later calls to the same server from overtaking `released`. A call that arrived 3 ms
    /// after it is delayed by 3 ms, and none by more than [`MAX_DELAY`].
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

    /// The oldest call whose turn has come: its `not_before` has passed, and none of its servers is
    /// starting or is reserved by an earlier call.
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

    /// The oldest unanswered call that has this request id.
    pub fn find(&self, id: &Id) -> Option<Ticket> {
        let key = Some(id.key());
        let mut calls = self.calls.iter();
        calls
            .find(|(_, pending)| pending.unanswered_id().map(Id::key) == key)
            .map(|(ticket, _)| *ticket)
    }

    /// Removes and returns every call, oldest first.
    pub fn drain(&mut self) -> impl Iterator<Item = PendingCall> + use<> {
        self.bytes = 0;
        std::mem::take(&mut self.calls).into_values()
    }
}
