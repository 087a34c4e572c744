//! The calls that wait for something before they are forwarded or refused.

use std::collections::BTreeMap;

use super::ids::{ConversationId, HostBytes, Ticket};
use super::input::call::ToolCall;
use super::input::files::{ScriptText, Template};
use crate::slop::Target;
use crate::slop::discovery::Subject;
use crate::wire::id::Id;

/// Past either limit, a call is judged on what is known.
const MAX_HELD: usize = 1024;
const MAX_HELD_BYTES: usize = 256 << 20;

/// A call from its arrival until the gate is done with it.
pub struct PendingCall {
    pub call: ToolCall,
    pub conversation: ConversationId,
    /// Where the call ends in the host's stream.
    pub position: HostBytes,
    /// A call gets its ticket when it is first held.
    pub ticket: Option<Ticket>,
    pub stage: Stage,
    /// The lookups that the call has waited for, or still does.
    pub lookups: Vec<(Subject, LookupOutcome)>,
    /// The files that were read for the call. The templates have the paths that the script gave.
    pub script_file: Option<ScriptText>,
    pub templates: Vec<(String, Template)>,
    /// The tools that the user has approved for the call.
    pub approved: Vec<Target>,
}

pub enum Stage {
    /// The call has not been held, so it is the frame that the relay has in hand.
    Arrived,
    AwaitsFiles,
    AwaitsLookups,
    AwaitsUser,
    /// `observe` has forwarded the call, so it can neither be answered nor cancelled here. It is
    /// kept only to be judged again once its tools have been looked up.
    InReview(Box<Review>),
}

/// What was recorded of a call when `observe` forwarded it.
pub struct Review {
    pub was_observed: bool,
    pub tools_with_faults: Vec<Target>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LookupOutcome {
    Awaited,
    /// The catalog now holds the answer.
    Found,
    /// slop-mcp showed no server of that name.
    NotFound,
    /// There was no answer in time, or none that could be read.
    Failed,
}

impl PendingCall {
    pub fn new(call: ToolCall, conversation: ConversationId, position: HostBytes) -> Self {
        Self {
            call,
            conversation,
            position,
            ticket: None,
            stage: Stage::Arrived,
            lookups: Vec::new(),
            script_file: None,
            templates: Vec::new(),
            approved: Vec::new(),
        }
    }

    pub fn at(self, stage: Stage) -> Self {
        Self { stage, ..self }
    }

    /// The id of the request, as long as the gate owes the host an answer to it.
    pub fn unanswered_id(&self) -> Option<&Id> {
        self.call.id.as_ref().filter(|_| !matches!(self.stage, Stage::InReview(_)))
    }

    /// Has each lookup made and each file read again, if the call still needs it.
    pub fn forget_what_was_gathered(&mut self) {
        self.lookups.clear();
        self.script_file = None;
        self.templates.clear();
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

    pub fn hold(&mut self, mut pending: PendingCall) -> Ticket {
        let ticket = *pending.ticket.get_or_insert_with(|| {
            self.last_ticket.0 += 1;
            self.last_ticket
        });
        self.bytes += pending.call.line.len();
        self.calls.insert(ticket, pending);
        ticket
    }

    pub fn take(&mut self, ticket: Ticket) -> Option<PendingCall> {
        let pending = self.calls.remove(&ticket)?;
        self.bytes -= pending.call.line.len();
        Some(pending)
    }

    /// Tells each call that awaits a lookup how it ended. Returns those that await no other.
    pub fn note_outcome(&mut self, subject: &Subject, outcome: LookupOutcome) -> Vec<Ticket> {
        let is_awaited = |lookup: &(Subject, LookupOutcome)| lookup.1 == LookupOutcome::Awaited;
        let mut ready = Vec::new();
        for (ticket, PendingCall { lookups, .. }) in &mut self.calls {
            if let Some(lookup) =
                lookups.iter_mut().find(|lookup| is_awaited(lookup) && lookup.0 == *subject)
            {
                lookup.1 = outcome;
                if !lookups.iter().any(is_awaited) {
                    ready.push(*ticket);
                }
            }
        }
        ready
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
