//! The guard's own requests to slop-mcp. The host sees neither them nor their replies.
//!
//! A lookup has no deadline, but the calls that wait for it do. When they give up, the lookup's
//! request is not cancelled, because that could abort the start of a server. A late reply still
//! updates the catalog, and then the lookup ends.

mod server;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use server::{ExpectedNames, Progress};

use super::Gate;
use super::held::{LookupOutcome, Wait};
use super::ids::Tick;
use super::input::child_frame::Reply;
use super::interface::Effect;
use super::judge::Patience;
use crate::slop::discovery::{Request, Subject};
use crate::wire::compose;
use crate::wire::id::Id;
use crate::wire::protocol::Protocol;

/// How long a call waits for a lookup when the call would be refused without the answer.
pub const LONG_WAIT: Duration = Duration::from_secs(20);
/// How long a call waits for a lookup when the call can be judged without the answer, for example
/// against an older schema.
pub const BRIEF_WAIT: Duration = Duration::from_secs(1);
/// How long a lookup pauses before it asks again. It has to poll, because slop-mcp sends no
/// notification when a server has started.
const PAUSE: Duration = Duration::from_millis(20);
/// How long calls still wait for lookups once the host's input has ended. In
/// `echo CALL | slop-mcp-guard …` the input ends right after the call, which would otherwise be
/// judged without its lookup.
const END_OF_INPUT_GRACE: Duration = Duration::from_millis(500);
/// How long the reply to a cancelled lookup is awaited. The guard waits because slop-mcp exits with
/// status 1 if its input ends while a request is unanswered.
const CANCEL_GRACE: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct Lookups {
    /// The unfinished lookups, by what they look up. Calls that need the same thing share one.
    open: BTreeMap<Subject, Lookup>,
    /// For each server that has failed, the time before which the guard does not start it again.
    no_restart_before: BTreeMap<String, Instant>,
    /// Once the host's input has ended, no call waits for a lookup beyond this time.
    end_of_input_deadline: Option<Instant>,
    /// When the guard cancelled its open lookups, which it does once the host's input has ended and
    /// all the host's calls are answered.
    cancelled_at: Option<Instant>,
}

struct Lookup {
    /// The protocol version of the call that began the lookup. The lookup's requests use it too.
    protocol: Protocol,
    began: Instant,
    step: Step,
    progress: Progress,
}

/// What a lookup is waiting for.
enum Step {
    Reply { id: Id, request: Request, asked_at: Tick },
    Pause { until: Instant },
    CacheFile(ExpectedNames),
}

/// What a lookup does once its step has ended.
enum Next {
    Send(Request),
    /// Waits for [`PAUSE`], and then starts the lookup over from its first request.
    StartOver,
    ReadCacheFile(ExpectedNames),
    End(LookupOutcome),
}

impl Lookups {
    pub fn expects_replies(&self) -> bool {
        self.open.values().any(|lookup| matches!(lookup.step, Step::Reply { .. }))
    }

    /// This is false once the host's input has ended and [`END_OF_INPUT_GRACE`] has passed.
    pub fn calls_may_still_wait(&self, now: Instant) -> bool {
        self.end_of_input_deadline.is_none_or(|deadline| now < deadline)
    }

    /// Whether the guard is starting the server, with a `reconnect` that is still unanswered. A
    /// `reconnect` disconnects first, so a call that is forwarded now could fail.
    pub fn is_starting(&self, server: &str) -> bool {
        self.open.values().any(|lookup| {
            matches!(&lookup.step, Step::Reply { request: Request::Start(name), .. } if name == server)
        })
    }

    pub fn on_end_of_input(&mut self, now: Instant) {
        self.end_of_input_deadline = Some(now + END_OF_INPUT_GRACE);
    }

    /// The time at which a call gives up on its lookup, or `None` if it has no deadline.
    fn deadline_of(&self, wait: &Wait) -> Option<Instant> {
        let lookup = self.open.get(&wait.subject);
        let awaits_server_start = lookup.is_some_and(|lookup| lookup.progress.has_seen_a_start);
        // Once the lookup has started the server or found it starting, the call's own deadline no
        // longer applies. A start can be slow, but slop-mcp limits it, and the steps after it are
        // quick.
        let own_deadline = (!awaits_server_start).then_some(wait.until);
        self.end_of_input_deadline.into_iter().chain(own_deadline).min()
    }

    fn take_where(
        &mut self,
        matches: impl Fn(&Subject, &Step) -> bool,
    ) -> Option<(Subject, Lookup)> {
        let (subject, _) =
            self.open.iter().find(|(subject, lookup)| matches(subject, &lookup.step))?;
        self.open.remove_entry(&subject.clone())
    }
}

impl Gate {
    /// Starts the lookup, or joins it if it is already open. Returns the call's wait for it.
    pub(super) fn start_lookup(
        &mut self,
        subject: Subject,
        patience: Patience,
        protocol: &Protocol,
    ) -> Wait {
        if !self.lookups.open.contains_key(&subject) {
            let step = self.send(subject.first_request(), protocol);
            let (protocol, progress) = (protocol.clone(), Progress::default());
            let lookup = Lookup { protocol, began: self.now, step, progress };
            self.lookups.open.insert(subject.clone(), lookup);
        }
        let open = &self.lookups.open;
        let until = match patience {
            Patience::Long => self.now + LONG_WAIT,
            // One busy server stalls every `get_metadata`. So `BRIEF_WAIT` counts from when the
            // oldest open `get_metadata` lookup began. Once a stall has lasted that long, new calls
            // do not wait at all.
            Patience::Brief => {
                let metadata_lookups = open.iter().filter(|(subject, _)| subject.is_metadata());
                metadata_lookups.map(|(_, lookup)| lookup.began).min().unwrap_or(self.now)
                    + BRIEF_WAIT
            }
        };
        let was_sent_before_call = subject.is_metadata() && open[&subject].began < self.now;
        Wait { subject, outcome: LookupOutcome::Awaited, until, was_sent_before_call }
    }

    pub(super) fn on_lookup_reply(&mut self, reply: &Reply<'_>) {
        let is_answered =
            |_: &Subject, step: &Step| matches!(step, Step::Reply { id, .. } if *id == reply.id);
        let Some((subject, mut lookup)) = self.lookups.take_where(is_answered) else { return };
        let Step::Reply { request, asked_at, .. } = &lookup.step else { return };
        let listing = reply.success_text().and_then(|text| request.read(text));
        let next = match (request, subject.server(), listing) {
            // The reply to a `reconnect` is not used. The guard asks for the server's state next,
            // which shows whether the start worked, and the error if it did not.
            (Request::Start(_), ..) => Next::Send(Request::States),
            (Request::ToolNames(server), _, names) => self.after_names(server, names),
            (Request::States, Some(_), None) => Next::End(LookupOutcome::NeedsMetadata),
            (_, _, None) => Next::End(LookupOutcome::Failed),
            (Request::States, Some(server), Some(states)) => {
                self.after_states(server, &states, *asked_at, &mut lookup.progress)
            }
            (_, server, Some(listing)) => {
                let is_outdated =
                    server.is_some_and(|server| self.tools_may_have_changed(server, *asked_at));
                self.learn(&listing, *asked_at);
                if is_outdated { Next::StartOver } else { Next::End(LookupOutcome::Answered) }
            }
        };
        self.take_next_step(subject, lookup, next);
    }

    /// Continues the lookup that was waiting for slop-mcp's cache file. `entry` is the server's
    /// entry there. It is `None` if the entry is missing, or was written before the child started.
    pub(super) fn on_cache_entry(&mut self, server: &str, entry: Option<&str>) {
        let is_answered = |subject: &Subject, step: &Step| {
            subject.server() == Some(server) && matches!(step, Step::CacheFile(_))
        };
        let Some((subject, mut lookup)) = self.lookups.take_where(is_answered) else { return };
        let Step::CacheFile(names) = &lookup.step else { return };
        let next = self.after_cache_file(server, entry, names, &mut lookup.progress);
        self.take_next_step(subject, lookup, next);
    }

    pub(super) fn on_deadline(&mut self) {
        let now = self.now;
        let is_due =
            |_: &Subject, step: &Step| matches!(step, Step::Pause { until } if *until <= now);
        while let Some((subject, lookup)) = self.lookups.take_where(is_due) {
            let next = Next::Send(subject.first_request());
            self.take_next_step(subject, lookup, next);
        }
        let lookups = &self.lookups;
        let has_expired = |wait: &Wait| lookups.deadline_of(wait).is_some_and(|time| time <= now);
        let tickets =
            self.held.end_waits(|wait| has_expired(wait).then_some(LookupOutcome::Failed));
        self.resume(tickets);
    }

    /// The next time at which the gate has work. That is the earliest of these:
    /// - A lookup's pause ends.
    /// - A call gives up on a lookup.
    /// - [`END_OF_INPUT_GRACE`] runs out.
    /// - A held call reaches its `not_before`, the short delay that keeps it from overtaking the
    ///   previous call to the same server.
    pub(super) fn next_deadline(&self) -> Option<Instant> {
        let pauses = self.lookups.open.values().filter_map(|lookup| match lookup.step {
            Step::Pause { until } => Some(until),
            Step::Reply { .. } | Step::CacheFile(_) => None,
        });
        let waits = self.held.open_waits().filter_map(|wait| self.lookups.deadline_of(wait));
        let end = self
            .lookups
            .end_of_input_deadline
            .filter(|end| *end > self.now && !self.held.is_empty());
        let releases = self.held.release_times().filter(|end| *end > self.now);
        pauses.chain(waits).chain(end).chain(releases).min()
    }

    /// Cancels the open lookups, once the host's input has ended and all its calls are answered.
    /// Returns the time until which to wait for their replies, or `None` if that wait is over.
    pub(super) fn cancel_lookups(&mut self) -> Option<Instant> {
        self.lookups.open.retain(|_, lookup| matches!(lookup.step, Step::Reply { .. }));
        if self.lookups.cancelled_at.is_none() {
            for lookup in self.lookups.open.values() {
                if let Step::Reply { id, .. } = &lookup.step {
                    self.effects.push(Effect::ToChild(compose::cancellation(id)));
                }
            }
        }
        let until = *self.lookups.cancelled_at.get_or_insert(self.now) + CANCEL_GRACE;
        (self.lookups.expects_replies() && self.now < until).then_some(until)
    }

    /// Whether the tools of `server` may have changed since a request was made at `asked_at`.
    fn tools_may_have_changed(&self, server: &str, asked_at: Tick) -> bool {
        self.catalog.is_doubted_since(server, asked_at) || self.requests.is_changing(server)
    }

    /// Takes the lookup's next step, or ends the lookup and resumes the calls that waited for it.
    fn take_next_step(&mut self, subject: Subject, lookup: Lookup, next: Next) {
        // The caller has taken the lookup out of `open`. If no call waits for the lookup any more,
        // it is not put back, so that it does not start a server that nobody needs.
        if !self.held.open_waits().any(|wait| wait.subject == subject) {
            return;
        }
        let step = match next {
            Next::Send(request) => self.send(request, &lookup.protocol),
            Next::StartOver => Step::Pause { until: self.now + PAUSE },
            Next::ReadCacheFile(names) => {
                self.emit(Effect::ReadCacheEntry { server: names.server.clone() });
                Step::CacheFile(names)
            }
            Next::End(outcome) => {
                let tickets = self.held.on_lookup_ended(&subject, outcome);
                return self.resume(tickets);
            }
        };
        self.lookups.open.insert(subject, Lookup { step, ..lookup });
    }

    fn send(&mut self, request: Request, protocol: &Protocol) -> Step {
        let (id, (name, arguments)) = (self.own_ids.next(), request.call());
        self.emit(Effect::ToChild(compose::tool_call(&id, protocol, name, &arguments)));
        Step::Reply { id, request, asked_at: self.catalog.tick() }
    }
}
