//! `ask`: the guard's own requests to the host, by which the user approves a call.
//!
//! A question comes after every other check. It has no deadline, since the host has one for the call.

mod answer;
mod form;
mod message;
mod proposal;
mod secrets;

use std::collections::HashSet;

use answer::Answer;
use form::Form;
pub use proposal::Fingerprint;
use proposal::Proposal;
use serde_json::json;

use super::door::Effect;
use super::event::Event;
use super::held::{PendingCall, Stage};
use super::ids::Ticket;
use super::judge::Assessment;
use super::refusal::{Refusal, Rule};
use super::{Gate, Phase};
use crate::slop::Target;
use crate::text;
use crate::wire::compose;
use crate::wire::id::Id;
use crate::wire::json::Json;

const DO_NOT_RETRY: &str = "Do not retry it, or reach it another way, unless the user asks you to. \
    Tell them that it did not run.";

pub struct Question {
    id: Id,
    /// The call that is held for it.
    ticket: Ticket,
    form: Form,
    fingerprint: Fingerprint,
    assessment: Assessment,
}

impl Gate {
    /// Whether the call needs no approval, or has one for exactly what it would run now.
    pub(super) fn is_approved(&self, pending: &PendingCall, assessment: &Assessment) -> bool {
        let fingerprint = || Proposal::new(self, pending, assessment).fingerprint();
        assessment.needing_approval().is_empty()
            || pending.approved.is_some_and(|approved| approved == fingerprint())
    }

    pub(super) fn ask(&mut self, pending: PendingCall, assessment: Assessment) {
        let proposal = Proposal::new(self, &pending, &assessment);
        let fingerprint = proposal.fingerprint();
        if proposal.tools.is_empty() {
            self.record_answer(pending.call.id.as_ref(), &assessment, Answer::InAdvance);
            return self.decide(PendingCall { approved: Some(fingerprint), ..pending });
        }
        let host = &self.terms.host;
        if !host.has_forms {
            return self.refuse_unapproved(pending, assessment, Answer::CannotAsk);
        }
        if pending.call.id.is_none() || self.phase != Phase::Running {
            return self.refuse_unapproved(pending, assessment, Answer::Withdrawn);
        }
        if !self.held.has_room() {
            return self.refuse_unapproved(pending, assessment, Answer::TooManyCalls);
        }
        let notice =
            if pending.approved.is_some() { "It has changed since your yes. " } else { "" };
        let message = format!("{notice}{}", message::write(&proposal));
        let form = Form::new(&host.name, &message);
        let params = json!({"message": message, "requestedSchema": form.schema()});
        let id = self.own_ids.next();
        self.emit(Effect::ToHost(compose::request(&id, "elicitation/create", &params.to_string())));
        let ticket = self.held.hold(pending.at(Stage::AwaitsUser));
        self.questions.push(Question { id, ticket, form, fingerprint, assessment });
    }

    /// `result` is `None` for an error. An answer that comes after its call was cancelled does nothing.
    pub(super) fn on_answer(&mut self, id: &Id, result: Option<Json<'_>>) {
        let Some(question) = self.questions.extract_if(.., |question| question.id == *id).next()
        else {
            return;
        };
        if let Some(pending) = self.held.take(question.ticket) {
            self.take_answer(pending, question, result);
        }
    }

    fn take_answer(
        &mut self,
        mut pending: PendingCall,
        question: Question,
        result: Option<Json<'_>>,
    ) {
        let answer = question.form.read(result);
        if answer != Answer::Yes {
            return self.refuse_unapproved(pending, question.assessment, answer);
        }
        self.record_answer(pending.call.id.as_ref(), &question.assessment, answer);
        // The user may have taken minutes, in which a file or a custom tool can have changed.
        pending.approved = Some(question.fingerprint);
        pending.forget_what_was_gathered();
        self.decide(pending);
    }

    /// Takes back the question about a call that is no longer held, if there is one.
    pub(super) fn withdraw_question(&mut self, pending: &PendingCall) {
        let is_its = |question: &mut Question| Some(question.ticket) == pending.ticket;
        let Some(question) = self.questions.extract_if(.., is_its).next() else { return };
        self.emit(Effect::ToHost(compose::cancellation(&question.id)));
        self.record_answer(pending.call.id.as_ref(), &question.assessment, Answer::Withdrawn);
    }

    /// The host's input has ended, so no answer can come.
    pub(super) fn give_up_questions(&mut self) {
        for Question { id, ticket, assessment, .. } in std::mem::take(&mut self.questions) {
            self.emit(Effect::ToHost(compose::cancellation(&id)));
            if let Some(pending) = self.held.take(ticket) {
                self.refuse_unapproved(pending, assessment, Answer::Withdrawn);
            }
        }
    }

    fn refuse_unapproved(
        &mut self,
        pending: PendingCall,
        mut assessment: Assessment,
        answer: Answer,
    ) {
        self.record_answer(pending.call.id.as_ref(), &assessment, answer);
        let why_not = answer.why_not();
        let names =
            text::list(self.tools_to_ask_about(&assessment).into_iter().map(Target::to_string), 8);
        let why = format!("The user's policy has them approve each call of {names}. {why_not}");
        assessment.refusal = Some(Refusal::new(Rule::NotApproved, why, DO_NOT_RETRY));
        for tool in assessment.tools.iter_mut().filter(|tool| !tool.needing_approval.is_empty()) {
            tool.rule = Some(Rule::NotApproved);
        }
        self.conclude(pending, assessment);
    }

    /// The tools of a call that match `ask` and not `--approve`, each once.
    fn tools_to_ask_about<'a>(&self, assessment: &'a Assessment) -> Vec<&'a Target> {
        let (mut tools, mut seen) = (assessment.needing_approval(), HashSet::new());
        tools.retain(|tool| self.settings.policy.approval(tool).is_none() && seen.insert(*tool));
        tools
    }

    fn record_answer(&mut self, id: Option<&Id>, assessment: &Assessment, answer: Answer) {
        for target in assessment.needing_approval() {
            let answer =
                self.settings.policy.approval(target).map_or(answer, |_| Answer::InAdvance);
            let (approval, reason) = answer.for_audit();
            self.record(Event::Approval {
                id: id.cloned(),
                target: target.clone(),
                approval,
                reason,
            });
        }
    }
}
