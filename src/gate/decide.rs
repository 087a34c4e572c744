//! The way of a `tools/call`: it is judged, and then held, refused or forwarded.

use super::door::Effect;
use super::event::{Decision, Event, Via};
use super::held::{LookupOutcome, PendingCall, Review};
use super::input::call::{Intent, Source};
use super::input::files::{FileAnswer, FileFacts, FileRequest};
use super::judge::{Assessment, Judge, ToolFinding};
use super::memory::attempts::Attempt;
use super::refusal::{Refusal, Told};
use super::requests::Purpose;
use super::{Gate, Phase};
use crate::slop::Target;
use crate::slop::discovery::Subject;

impl Gate {
    /// A call that was held comes back here, and is judged again on all that is known by then.
    pub(super) fn decide(&mut self, mut pending: PendingCall) {
        let judge = Judge::new(&self.settings, &self.catalog, &self.conversations, &pending);
        let Some(mut assessment) = judge.assess() else { return self.forward(pending, None) };
        if let Some(wanted) = assessment.wanted_files.take().filter(|_| self.held.has_room()) {
            let ticket = self.held.hold(pending);
            return self.emit(Effect::Read(FileRequest { ticket, wanted }));
        }
        if self.settings.observe {
            pending.review = pending.call.id.as_ref().and_then(|id| Review::of(id, &assessment));
        } else if !assessment.wanted.is_empty() && pending.call.id.is_some() && self.can_wait() {
            return self.hold_for_lookups(pending, assessment.wanted);
        }
        let target = assessment.executed_tool().cloned();
        let refusal = assessment.refusal.take();
        self.record_decision(&pending, assessment, refusal.as_ref());
        match refusal {
            Some(refusal) if !self.settings.observe => self.refuse(&pending, target, refusal),
            _ => self.forward(pending, target),
        }
    }

    pub(super) fn on_file(&mut self, answer: FileAnswer) {
        let Some(mut pending) = self.held.take(answer.ticket) else { return };
        match (answer.facts, &mut pending.call.intent) {
            (FileFacts::Script(text), Intent::RunScript(run)) => run.source = Source::Text(text),
            (FileFacts::Script(_), _) => {}
            (FileFacts::Templates(templates), _) => pending.templates.extend(templates),
        }
        self.decide(pending);
    }

    /// Goes on with each call that waited for this lookup and for nothing else.
    pub(super) fn resume_held(&mut self, subject: &Subject, outcome: LookupOutcome) {
        for ticket in self.held.note_outcome(subject, outcome) {
            match self.held.take(ticket) {
                Some(pending) if pending.review.is_some() => self.review(pending),
                Some(pending) => self.decide(pending),
                None => {}
            }
        }
    }

    pub(super) fn can_wait(&self) -> bool {
        self.phase == Phase::Running && self.held.has_room()
    }

    pub(super) fn hold_for_lookups(&mut self, mut pending: PendingCall, subjects: Vec<Subject>) {
        for subject in subjects {
            self.start_lookup(&subject, &pending.call.protocol);
            pending.lookups.push((subject, LookupOutcome::Awaited));
        }
        self.held.hold(pending);
    }

    fn record_decision(
        &mut self,
        pending: &PendingCall,
        assessment: Assessment,
        refusal: Option<&Refusal>,
    ) {
        let (id, conversation, via) = (&pending.call.id, pending.conversation, assessment.via);
        let decision = match refusal {
            None => Decision::Allowed,
            Some(_) if self.settings.observe => Decision::Observed,
            Some(_) => Decision::Refused,
        };
        let rule = refusal.map(|refusal| refusal.rule);
        // A request that names no tool, or whose fault is no one tool's, has a record of its own.
        if assessment.tools.iter().all(|tool| tool.rule != rule) {
            self.record(Event::Call {
                id: id.clone(),
                conversation,
                via,
                target: None,
                decision,
                rule,
                unchecked: false,
            });
        }
        for ToolFinding { target, rule, faults, unchecked } in assessment.tools {
            let faults: Vec<Event> = faults
                .into_iter()
                .map(|fault| Event::Fault { id: id.clone(), target: target.clone(), fault })
                .collect();
            self.record(Event::Call {
                id: id.clone(),
                conversation,
                via,
                target: Some(target),
                decision,
                rule,
                unchecked,
            });
            self.effects.extend(faults.into_iter().map(Effect::Record));
        }
    }

    fn refuse(&mut self, pending: &PendingCall, target: Option<Target>, refusal: Refusal) {
        let Some(id) = &pending.call.id else { return };
        let subject = match (&pending.call.intent, target) {
            (_, Some(target)) => target.to_string(),
            (Intent::RunScript(_), None) => "the script".into(),
            (Intent::Manage(_), None) => "the definition".into(),
            _ => "the call".into(),
        };
        self.emit(Effect::ToHost(refusal.reply(
            &subject,
            id,
            &pending.call.protocol,
            &self.settings,
        )));
        let Some(conversation) = self.conversations.live(pending.conversation) else { return };
        for told in &refusal.told {
            match told {
                Told::Schema(target) => {
                    conversation.has_asked = true;
                    conversation.ledger.learn_schema(target, self.host_bytes);
                }
                Told::Misnamed(target) => conversation.attempts.note(Attempt::Misnamed(target)),
                // A call after this one means that the user has been told, so it is worth another try.
                Told::GivenUp { server } => self.catalog.forget_last_change(server),
            }
        }
    }

    /// `target` is the tool that an `execute_tool` runs.
    fn forward(&mut self, mut pending: PendingCall, target: Option<Target>) {
        // slop-mcp ignores a call without an id, so such a one changes nothing.
        if let Some(id) = pending.call.id.take() {
            let (conversation, started) = (pending.conversation, self.now);
            let purpose = match &pending.call.intent {
                Intent::Execute(_) => Purpose::Run { via: Via::ExecuteTool, target, started },
                Intent::RunScript(_) => Purpose::Run { via: Via::RunSlop, target, started },
                Intent::Discover(query) => {
                    Purpose::Discover(self.begin_discovery(query, conversation))
                }
                Intent::Manage(action) => self.begin_change(&action.change, conversation),
                Intent::Report(_) | Intent::Other => Purpose::PassThrough,
            };
            self.requests.open(id, purpose);
        }
        self.emit(match pending.ticket {
            Some(_) => Effect::Release(pending.call.line.clone()),
            None => Effect::Forward,
        });
        if pending.review.is_some() {
            self.review(pending);
        }
    }
}
