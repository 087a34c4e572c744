//! The guard's own requests to slop-mcp. The host sees neither them nor their replies.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use super::Gate;
use super::door::Effect;
use super::held::LookupOutcome;
use super::ids::Tick;
use super::input::child_frame::Reply;
use crate::slop::discovery::{State, Subject};
use crate::wire::compose;
use crate::wire::id::Id;
use crate::wire::protocol::Protocol;

/// One server that hangs stalls `get_metadata` for all, so a lookup has to end by itself.
pub const TIMEOUT: Duration = Duration::from_secs(20);
/// A server that is still starting is asked again after a pause, which doubles up to the longest.
const FIRST_PAUSE: Duration = Duration::from_millis(25);
const LONGEST_PAUSE: Duration = Duration::from_millis(400);
/// A pipe ends its input right after its last call. Most lookups take milliseconds, so they get
/// this long, or that call would be judged without them.
const END_OF_INPUT_GRACE: Duration = Duration::from_millis(500);
/// slop-mcp exits 1 if its input ends with a request open, so a cancelled one is awaited this long.
const CANCEL_GRACE: Duration = Duration::from_millis(500);
const MAX_CANCELLED: usize = 1024;

#[derive(Default)]
pub struct Lookups {
    /// Calls that need the same thing share one lookup.
    open: BTreeMap<Subject, Lookup>,
    /// The requests that were cancelled and not yet answered, each with the time of that.
    cancelled: VecDeque<(Id, Instant)>,
    /// Once the host's input has ended, every lookup is given up by this time.
    last_deadline: Option<Instant>,
}

struct Lookup {
    /// It is that of the first call that needed the lookup.
    protocol: Protocol,
    stage: Stage,
    next_pause: Duration,
    give_up_at: Instant,
}

enum Stage {
    Sent { id: Id, asked_at: Tick },
    Paused { until: Instant },
}

impl Lookups {
    /// Whether a reply may still come, however late.
    pub fn expects_replies(&self) -> bool {
        !self.open.is_empty() || !self.cancelled.is_empty()
    }

    pub fn can_start(&self, now: Instant) -> bool {
        self.last_deadline.is_none_or(|deadline| now < deadline)
    }

    pub fn on_end_of_input(&mut self, now: Instant) {
        let deadline = *self.last_deadline.insert(now + END_OF_INPUT_GRACE);
        for lookup in self.open.values_mut() {
            lookup.give_up_at = lookup.give_up_at.min(deadline);
        }
    }

    /// Until when the child's input should stay open for lookups, at the least.
    pub fn awaited_until(&self, now: Instant) -> Option<Instant> {
        let cancelled = self.cancelled.back().map(|(_, cancelled_at)| *cancelled_at + CANCEL_GRACE);
        self.next_deadline().or(cancelled.filter(|until| *until > now))
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        let deadline = |lookup: &Lookup| match lookup.stage {
            Stage::Sent { .. } => lookup.give_up_at,
            Stage::Paused { until } => until.min(lookup.give_up_at),
        };
        self.open.values().map(deadline).min()
    }

    fn take_by_id(&mut self, wanted: &Id) -> Option<(Subject, Lookup, Tick)> {
        let (subject, asked_at) =
            self.open.iter().find_map(|(subject, lookup)| match &lookup.stage {
                Stage::Sent { id, asked_at } if id == wanted => Some((subject.clone(), *asked_at)),
                _ => None,
            })?;
        let lookup = self.open.remove(&subject)?;
        Some((subject, lookup, asked_at))
    }

    fn subjects_where(&self, holds: impl Fn(&Lookup) -> bool) -> Vec<Subject> {
        self.open
            .iter()
            .filter(|(_, lookup)| holds(lookup))
            .map(|(subject, _)| subject.clone())
            .collect()
    }
}

impl Gate {
    pub(super) fn start_lookup(&mut self, subject: &Subject, protocol: &Protocol) {
        if !self.lookups.open.contains_key(subject) {
            let stage = self.send_lookup(subject, protocol);
            let lookup = Lookup {
                protocol: protocol.clone(),
                stage,
                next_pause: FIRST_PAUSE,
                give_up_at: self.lookups.last_deadline.unwrap_or(self.now + TIMEOUT),
            };
            self.lookups.open.insert(subject.clone(), lookup);
        }
    }

    pub(super) fn on_lookup_reply(&mut self, reply: &Reply<'_>) {
        let Some((subject, mut lookup, asked_at)) = self.lookups.take_by_id(&reply.id) else {
            // slop-mcp answers a cancelled request as if no server had any tool, so this teaches nothing.
            return self.lookups.cancelled.retain(|(id, _)| *id != reply.id);
        };
        let (_, _, kind) = subject.request();
        let Some(listing) = reply.answer().and_then(|text| kind.read(text)) else {
            return self.resume_held(&subject, LookupOutcome::Failed);
        };
        let is_unsettled = subject.server().is_some_and(|name| {
            listing.server(name).is_some_and(|server| server.state == Some(State::Connecting))
                || self.catalog.is_doubted_since(name, asked_at)
                || self.requests.is_changing(name)
        });
        self.learn(&listing, asked_at);
        if is_unsettled {
            lookup.stage = Stage::Paused { until: self.now + lookup.next_pause };
            lookup.next_pause = LONGEST_PAUSE.min(lookup.next_pause * 2);
            self.lookups.open.insert(subject, lookup);
        } else if subject.server().is_some_and(|name| listing.server(name).is_none()) {
            self.resume_held(&subject, LookupOutcome::NotFound);
        } else {
            self.resume_held(&subject, LookupOutcome::Found);
        }
    }

    pub(super) fn on_deadline(&mut self) {
        let now = self.now;
        for subject in self.lookups.subjects_where(|lookup| lookup.give_up_at <= now) {
            self.give_up(&subject);
        }
        let is_due =
            |lookup: &Lookup| matches!(lookup.stage, Stage::Paused { until } if until <= now);
        for subject in self.lookups.subjects_where(is_due) {
            if let Some(lookup) = self.lookups.open.remove(&subject) {
                let stage = self.send_lookup(&subject, &lookup.protocol);
                self.lookups.open.insert(subject, Lookup { stage, ..lookup });
            }
        }
    }

    fn give_up(&mut self, subject: &Subject) {
        if let Some(Lookup { stage: Stage::Sent { id, .. }, .. }) =
            self.lookups.open.remove(subject)
        {
            self.emit(Effect::ToChild(compose::cancellation(&id)));
            if self.lookups.cancelled.len() == MAX_CANCELLED {
                self.lookups.cancelled.pop_front();
            }
            self.lookups.cancelled.push_back((id, self.now));
        }
        self.resume_held(subject, LookupOutcome::Failed);
    }

    fn send_lookup(&mut self, subject: &Subject, protocol: &Protocol) -> Stage {
        let (id, (name, arguments, _)) = (self.own_ids.next(), subject.request());
        self.emit(Effect::ToChild(compose::tool_call(&id, protocol, name, &arguments)));
        Stage::Sent { id, asked_at: self.catalog.tick() }
    }
}
