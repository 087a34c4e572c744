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
use proposal::Proposal;
use serde_json::json;

use super::door::Effect;
use super::event::Event;
use super::held::PendingCall;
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
    assessment: Assessment,
}

impl Gate {
    pub(super) fn ask(&mut self, pending: PendingCall, assessment: Assessment) {
        if self.tools_to_ask_about(&assessment).is_empty() {
            self.record_answer(&pending, &assessment, Answer::InAdvance);
            return self.conclude(pending, assessment);
        }
        let host = &self.terms.host;
        if !host.has_forms {
            return self.settle(pending, assessment, Answer::CannotAsk);
        }
        if pending.call.id.is_none() || self.phase != Phase::Running {
            return self.settle(pending, assessment, Answer::Withdrawn);
        }
        if !self.held.has_room() {
            return self.settle(pending, assessment, Answer::TooManyCalls);
        }
        let proposal = Proposal::new(self, &pending, &assessment);
        let message = message::write(&proposal);
        let form = Form::new(&host.name, &message);
        let params = json!({"message": message, "requestedSchema": form.schema()});
        let id = self.own_ids.next();
        self.emit(Effect::ToHost(compose::request(&id, "elicitation/create", &params.to_string())));
        let ticket = self.held.hold(pending);
        self.questions.push(Question { id, ticket, form, assessment });
    }

    /// `result` is `None` for an error. An answer that comes after its call was cancelled does nothing.
    pub(super) fn on_answer(&mut self, id: &Id, result: Option<Json<'_>>) {
        let Some(question) = self.questions.extract_if(.., |question| question.id == *id).next()
        else {
            return;
        };
        if let Some(pending) = self.held.take(question.ticket) {
            self.settle(pending, question.assessment, question.form.read(result));
        }
    }

    /// Takes back the question about a call that is no longer held, if there is one.
    pub(super) fn withdraw_question(&mut self, pending: &PendingCall) {
        let is_its = |question: &mut Question| Some(question.ticket) == pending.ticket;
        let Some(question) = self.questions.extract_if(.., is_its).next() else { return };
        self.emit(Effect::ToHost(compose::cancellation(&question.id)));
        self.record_answer(pending, &question.assessment, Answer::Withdrawn);
    }

    /// The host's input has ended, so no answer can come.
    pub(super) fn give_up_questions(&mut self) {
        for Question { id, ticket, assessment, .. } in std::mem::take(&mut self.questions) {
            self.emit(Effect::ToHost(compose::cancellation(&id)));
            if let Some(pending) = self.held.take(ticket) {
                self.settle(pending, assessment, Answer::Withdrawn);
            }
        }
    }

    fn settle(&mut self, mut pending: PendingCall, mut assessment: Assessment, answer: Answer) {
        self.record_answer(&pending, &assessment, answer);
        let Some(why_not) = answer.why_not() else {
            // The user may have taken minutes, in which a file or a custom tool can have changed.
            pending.approved = assessment.needing_approval().into_iter().cloned().collect();
            pending.forget_what_was_gathered();
            return self.decide(pending);
        };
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

    fn record_answer(&mut self, pending: &PendingCall, assessment: &Assessment, answer: Answer) {
        for target in assessment.needing_approval() {
            let answer =
                self.settings.policy.approval(target).map_or(answer, |_| Answer::InAdvance);
            let (approval, reason) = answer.for_audit();
            self.record(Event::Approval {
                id: pending.call.id.clone(),
                target: target.clone(),
                approval,
                reason,
            });
        }
    }
}
