//! What happens to a `tools/call`: it is judged, and then held, refused or forwarded.

use std::collections::BTreeMap;

use super::held::{PendingCall, Review, Stage};
use super::ids::Ticket;
use super::input::call::Intent;
use super::input::files::{FileAnswer, FileFacts, FileRequest};
use super::interface::Effect;
use super::judge::{Assessment, Judge, Operation, Patience, ToolFinding};
use super::record::{Call, Decision, Record, Via};
use super::refusal::{Refusal, Rule, Told};
use super::requests::Purpose;
use super::{Gate, Phase};
use crate::slop::Target;
use crate::slop::discovery::{State, Subject};

impl Gate {
    /// Judges a call, and then holds, refuses or forwards it. A held call comes back here after its
    /// wait, and is judged again on everything that is known by then.
    pub(super) fn decide(&mut self, mut pending: PendingCall) {
        // Under `hide`, a discovery request may need a lookup first, so that the gate can tell
        // which tools to leave out of the reply.
        if let Some(subject) = self.lookup_for_hiding(&pending)
            && self.can_hold_calls()
        {
            let lookups = BTreeMap::from([(subject, Patience::Brief)]);
            return self.hold_for_lookups(pending.in_stage(Stage::AwaitsLookups), lookups);
        }
        let judge = Judge::new(&self.settings, &self.catalog, &self.conversations, &pending);
        let Some(mut assessment) = judge.assess() else { return self.forward(pending, None, None) };
        if let Some(wanted) = assessment.wanted_files.take().filter(|_| self.held.has_room()) {
            let ticket = self.held.hold(pending.in_stage(Stage::AwaitsFiles));
            return self.emit(Effect::Read(FileRequest { ticket, wanted }));
        }
        if self.settings.observe {
            return self.conclude(pending, assessment);
        }
        if !assessment.wanted_lookups.is_empty()
            && pending.call.id.is_some()
            && self.can_hold_calls()
        {
            pending.servers = assessment.servers().map(String::from).collect();
            return self.hold_for_lookups(
                pending.in_stage(Stage::AwaitsLookups),
                assessment.wanted_lookups,
            );
        }
        if assessment.refusal.is_none() && !self.is_approved(&pending, &assessment) {
            return self.ask(pending, assessment);
        }
        if assessment.refusal.is_none() && self.has_to_queue(&pending, &assessment) {
            pending.servers = assessment.servers().map(String::from).collect();
            self.held.hold(pending.in_stage(Stage::AwaitsTurn));
            return;
        }
        self.conclude(pending, assessment);
    }

    /// Whether an allowed call has to wait before it is forwarded.
    fn has_to_queue(&self, pending: &PendingCall, assessment: &Assessment) -> bool {
        let would_overtake_earlier_call = self.now < pending.not_before
            || assessment.servers().any(|server| self.held.is_reserved(server, pending));
        let is_server_starting =
            assessment.servers().any(|server| self.lookups.is_starting(server));
        // If no more calls can be held, as at shutdown, this one is forwarded out of order.
        (would_overtake_earlier_call || is_server_starting) && self.can_hold_calls()
    }

    /// Resumes each held call whose turn has come.
    pub(super) fn resume_queued(&mut self) {
        let can_wait = self.lookups.calls_may_still_wait(self.now);
        while let Some(ticket) =
            self.held.next_in_turn(self.now, |server| can_wait && self.lookups.is_starting(server))
        {
            self.resume(vec![ticket]);
        }
    }

    /// Records the decision, and then refuses or forwards the call.
    pub(super) fn conclude(&mut self, pending: PendingCall, assessment: Assessment) {
        let review = if self.settings.observe { Review::of(&assessment) } else { None };
        // Under `observe`, the record also says what would have happened with `observe` off.
        let enforced =
            self.settings.observe.then(|| self.enforced_outcome_if_known(&assessment)).flatten();
        let Assessment { via, operation, refusal, tools, .. } = assessment;
        let decision = match refusal {
            None => Decision::Allowed,
            Some(_) if self.settings.observe => Decision::Observed,
            Some(_) => Decision::Refused,
        };
        let base_record = Call {
            decision,
            server: None,
            tool: None,
            rule: refusal.as_ref().map(|refusal| refusal.rule.name().into()),
            reason: None,
            enforced: enforced.map(|enforced| enforced.name().into()),
            glob: None,
            id: pending.call.id.as_ref().map(Into::into),
            via,
            conversation: pending.conversation.0,
            session: self.conversations.session(&pending.call.origin).map(Into::into),
            unchecked: false,
        };
        self.record_call(base_record, tools, &pending);
        match (refusal, operation) {
            (Some(refusal), operation) if decision == Decision::Refused => {
                self.refuse(&pending, &operation, &refusal)
            }
            (_, Operation::Tool(target)) => self.forward(pending, Some(target), review),
            _ => self.forward(pending, None, review),
        }
    }

    pub(super) fn on_file(&mut self, answer: FileAnswer) {
        let Some(mut pending) = self.held.take(answer.ticket) else { return };
        match answer.facts {
            FileFacts::Script(text) => pending.script_file = Some(text),
            FileFacts::Templates(templates) => pending.templates.extend(templates),
        }
        self.decide(pending);
    }

    /// Judges held calls again.
    pub(super) fn resume(&mut self, tickets: Vec<Ticket>) {
        for ticket in tickets {
            let Some(mut pending) = self.held.take(ticket) else { continue };
            // If a server is `Connecting`, it has restarted since the call looked it up, and may
            // come back with different tools.
            pending.mark_lookups_outdated(|name| {
                self.catalog.server(name).is_some_and(|server| server.state == State::Connecting)
            });
            match pending.stage {
                Stage::InReview(_) => self.review(pending),
                _ => self.decide(pending.without_files()),
            }
        }
    }

    pub(super) fn can_hold_calls(&self) -> bool {
        let can_reach_child = matches!(self.phase, Phase::Running | Phase::HostEnded);
        can_reach_child && self.lookups.calls_may_still_wait(self.now) && self.held.has_room()
    }

    pub(super) fn hold_for_lookups(
        &mut self,
        mut pending: PendingCall,
        lookups: BTreeMap<Subject, Patience>,
    ) {
        if pending.waits.is_empty() {
            self.make_room_in_catalog();
        }
        for (subject, patience) in lookups {
            pending.waits.push(self.start_lookup(subject, patience, &pending.call.protocol));
        }
        self.held.hold(pending);
    }

    /// Writes a `call` record for each tool, based on `base_record`, and then a `fault` record for
    /// each parameter that does not fit.
    fn record_call(
        &mut self,
        base_record: Call<'static>,
        tools: Vec<ToolFinding>,
        pending: &PendingCall,
    ) {
        // Some record has to name the rule that decided the call. If no tool's record does, as for
        // an unreadable script, one extra record is written, with the rule and no tool.
        let explains_decision =
            |tool: &ToolFinding| tool.rule.map(Rule::name) == base_record.rule.as_deref();
        if !tools.iter().any(explains_decision) {
            self.record(Record::Call(base_record.clone()));
        }
        let mut faults = Vec::new();
        for tool in tools {
            let ToolFinding { target, rule, reason, glob, unchecked, .. } = tool;
            // A record names a glob only if the glob explains the decision. It does not explain a
            // refusal for a wrong parameter, for example.
            let glob =
                glob.filter(|_| matches!(rule, None | Some(Rule::Denied | Rule::NotApproved)));
            let fault = |fault| Record::fault(pending.call.id.as_ref(), &target, fault);
            faults.extend(tool.faults.into_iter().map(fault).map(Effect::Record));
            self.record(Record::Call(Call {
                server: Some(target.server.into()),
                tool: Some(target.tool.into()),
                rule: rule.map(|rule| rule.name().into()),
                // The reason, such as "server down", is recorded only for a refused call. Under
                // `observe` it goes into the `review` record instead, after the lookups.
                reason: reason
                    .filter(|_| base_record.decision == Decision::Refused)
                    .map(Into::into),
                glob: glob.map(Into::into),
                unchecked,
                ..base_record.clone()
            }));
        }
        self.effects.append(&mut faults);
    }

    fn refuse(&mut self, pending: &PendingCall, operation: &Operation, refusal: &Refusal) {
        let Some(id) = &pending.call.id else { return };
        let reply =
            refusal.reply(&operation.to_string(), id, &pending.call.protocol, &self.settings);
        self.emit(Effect::ToHost(reply));
        let Some(conversation) = self.conversations.live(pending.conversation) else { return };
        for told in &refusal.to_remember {
            match told {
                Told::Schema(target) => {
                    conversation.has_discovered = true;
                    conversation.ledger.learn_schema(target, self.host_position);
                }
                Told::Attempt(attempt) => conversation.attempts.note(attempt),
                // The refusal told the agent to ask the user, who may now fix the server. The
                // catalog forgets that a reconnect or login was tried, so that a later refusal can
                // suggest that step again.
                Told::AskUserForHelp { server } => self.catalog.forget_last_change(server),
            }
        }
    }

    /// Passes the call on to slop-mcp, and notes what to do with its reply. `target` is the tool
    /// that the call runs, if it is an `execute_tool`.
    fn forward(
        &mut self,
        pending: PendingCall,
        target: Option<Target>,
        review: Option<Box<Review>>,
    ) {
        self.held.delay_later_calls(&pending, self.now);
        self.emit(match pending.stage {
            Stage::Arrived => Effect::Forward,
            _ => Effect::Release(pending.call.line.clone()),
        });
        // slop-mcp ignores a call without an id, so there is no reply to track.
        let Some(id) = pending.call.id.clone() else { return };
        let (conversation, started) = (pending.conversation, self.now);
        let run = |via: Via| Purpose::Run { via, target, started, to_review: None };
        let mut purpose = match &pending.call.intent {
            Intent::Execute(_) => run(Via::ExecuteTool),
            Intent::RunScript(_) => run(Via::RunSlop),
            Intent::Discover(query) => Purpose::Discover(self.begin_discovery(query, conversation)),
            Intent::Manage(action) => self.begin_change(action, conversation),
            Intent::HookEvent(_) | Intent::Other => Purpose::PassThrough,
        };
        if let Some(review) = review {
            let pending = pending.in_stage(Stage::InReview(review));
            match &mut purpose {
                Purpose::Run { to_review, .. } => *to_review = Some(pending.into()),
                _ => self.review(pending),
            }
        }
        self.requests.open(id, purpose);
    }
}
