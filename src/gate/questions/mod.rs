//! The setting `ask`: how the guard asks the user to approve a call.
//!
//! The user is asked only after the call has passed every other check. A question has no deadline,
//! since the host has its own timeout for the call. A yes covers only the call that the user was
//! asked about, so the gate keeps a hash of that call, the digest. After a yes the call is judged
//! again, and runs only if its digest is unchanged.

mod answer;
mod form;
mod message;
mod proposal;
mod secrets;

use answer::Answer;
use form::Form;
use itertools::Itertools;
pub use proposal::Digest;
use proposal::Proposal;
use serde_json::json;

use super::held::{PendingCall, Stage};
use super::ids::Ticket;
use super::interface::Effect;
use super::judge::Assessment;
use super::record::{Record, server_and_tool};
use super::refusal::{Refusal, Rule};
use super::{Gate, Phase};
use crate::slop::Target;
use crate::text;
use crate::wire::compose;
use crate::wire::id::Id;
use crate::wire::json::Json;

const DO_NOT_RETRY: &str = "Do not retry it, or reach it another way, unless the user asks you to. \
    Tell them that it did not run.";

/// The limit on open questions. A stateless host answers by sending the call again. If it never
/// does, the question stays open, so such questions can pile up. Past the limit, the oldest of them
/// is withdrawn.
const MAX_QUESTIONS: usize = 1024;

pub struct Question {
    id: Id,
    /// The request that the question is about.
    call: Id,
    /// The ticket of the held call. A stateless host gets the question as the reply to its call, so
    /// that call is not held and has no ticket.
    ticket: Option<Ticket>,
    form: Form,
    digest: Digest,
    assessment: Assessment,
}

impl Gate {
    /// Whether the call needs no approval, or was approved in exactly the form that would run now.
    pub(super) fn is_approved(&self, pending: &PendingCall, assessment: &Assessment) -> bool {
        let digest = || Proposal::new(self, pending, assessment).digest();
        assessment.needing_approval().is_empty()
            || pending.approved.is_some_and(|approved| approved == digest())
    }

    /// Asks the user to approve a call that matches `ask` and has passed every other check. If the
    /// user cannot be asked, the call is refused.
    pub(super) fn ask(&mut self, pending: PendingCall, assessment: Assessment) {
        let proposal = Proposal::new(self, &pending, &assessment);
        let digest = proposal.digest();
        if proposal.tools.is_empty() {
            // The `--approve` flag has answered yes in advance for every tool, so nobody is asked.
            self.record_answer(pending.call.id.as_ref(), &assessment, Answer::InAdvance);
            return self.decide(PendingCall { approved: Some(digest), ..pending });
        }
        let protocol = &pending.call.protocol;
        let host = protocol.host(&self.handshake);
        if !host.has_forms {
            return self.refuse_unapproved(pending, assessment, Answer::CannotAsk);
        }
        let Some(call) = pending.call.id.clone().filter(|_| self.phase == Phase::Running) else {
            return self.refuse_unapproved(pending, assessment, Answer::Withdrawn);
        };
        if !self.held.has_room() {
            return self.refuse_unapproved(pending, assessment, Answer::TooManyCalls);
        }
        let notice =
            if pending.approved.is_some() { "It has changed since your yes. " } else { "" };
        let message = format!("{notice}{}", message::write(&proposal));
        let form = Form::new(host.name.as_deref(), &message);
        let params = json!({"message": message, "requestedSchema": form.schema()});
        let id = self.own_ids.next();
        self.emit(Effect::ToHost(compose::question(&id, &call, protocol, &params)));
        let ticket =
            protocol.keeps_call_open().then(|| self.held.hold(pending.in_stage(Stage::AwaitsUser)));
        self.questions.push(Question { id, call, ticket, form, digest, assessment });
        if self.questions.len() > MAX_QUESTIONS
            && let Some(oldest) = self.take_question(|question| question.ticket.is_none())
        {
            self.withdraw(oldest);
        }
    }

    /// Handles the host's reply to a question. `result` is `None` if the host sent an error. A
    /// reply is ignored if its call has been cancelled meanwhile.
    pub(super) fn on_answer(&mut self, id: &Id, result: Option<Json<'_>>) {
        if let Some(question) = self.take_question(|question| question.id == *id)
            && let Some(pending) = question.ticket.and_then(|ticket| self.held.take(ticket))
        {
            self.apply_answer(pending, question, result);
        }
    }

    /// Handles a call that has just arrived. If it carries a stateless host's answer to an open
    /// question, the answer is applied. That closes the question, so the answer works only once.
    pub(super) fn on_new_call(&mut self, mut pending: PendingCall) {
        if let Some((id, result)) = pending.call.answer.take().as_deref()
            && let Some(question) =
                self.take_question(|question| question.id == *id && question.ticket.is_none())
        {
            return self.apply_answer(pending, question, Some(result.json()));
        }
        self.decide(pending);
    }

    fn apply_answer(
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
        // The user may have taken minutes to answer, and a file or a custom tool may have changed
        // meanwhile. The call's earlier lookups and files are dropped, and it is judged again.
        pending.approved = Some(question.digest);
        pending.waits.clear();
        self.decide(pending.without_files());
    }

    /// Withdraws the open question about `pending`, if any. The caller has already stopped holding
    /// that call.
    pub(super) fn withdraw_question(&mut self, pending: &PendingCall) {
        if let Some(question) = self.take_question(|it| it.ticket == Some(pending.ticket)) {
            self.withdraw(question);
        }
    }

    /// Withdraws every open question. The host's input has ended, so no answer can arrive.
    pub(super) fn withdraw_all_questions(&mut self) {
        for question in std::mem::take(&mut self.questions) {
            self.withdraw(question);
        }
    }

    /// Closes a question that has no answer, and refuses its call if that is still held.
    fn withdraw(&mut self, Question { id, call, ticket, assessment, .. }: Question) {
        if ticket.is_some() {
            self.emit(Effect::ToHost(compose::cancellation(&id)));
        }
        match ticket.and_then(|ticket| self.held.take(ticket)) {
            Some(pending) => self.refuse_unapproved(pending, assessment, Answer::Withdrawn),
            None => self.record_answer(Some(&call), &assessment, Answer::Withdrawn),
        }
    }

    fn take_question(&mut self, is_wanted: impl Fn(&Question) -> bool) -> Option<Question> {
        self.questions.iter().position(is_wanted).map(|at| self.questions.remove(at))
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

    /// The call's tools that match `ask`, except those that the `--approve` flag has approved.
    fn tools_to_ask_about<'a>(&self, assessment: &'a Assessment) -> Vec<&'a Target> {
        let is_unanswered = |tool: &&Target| self.settings.policy.approval(tool).is_none();
        assessment.needing_approval().into_iter().filter(is_unanswered).unique().collect()
    }

    fn record_answer(&mut self, id: Option<&Id>, assessment: &Assessment, answer: Answer) {
        for target in assessment.needing_approval() {
            let answer =
                self.settings.policy.approval(target).map_or(answer, |_| Answer::InAdvance);
            let (decision, reason) = answer.for_audit();
            let (server, tool) = server_and_tool(target.clone());
            let (reason, id) = (reason.map(Into::into), id.map(Into::into));
            self.record(Record::Approval { decision, reason, server, tool, id });
        }
    }
}
