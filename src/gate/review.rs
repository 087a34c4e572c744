//! The review of a call that ran under `--observe`, which forwards calls without waiting for
//! lookups. The guard looks the tools up afterwards, and records what `--discovery auto` would have
//! decided. That shows whether a blind call was right or wrong.

use super::Gate;
use super::held::{LookupOutcome, PendingCall, Review, Stage, Wait};
use super::judge::{Assessment, Judge};
use super::record::{self, Decision, Enforced, Record, server_and_tool};
use super::refusal::Rule;
use super::settings::Discovery;
use crate::slop::Target;
use crate::slop::discovery::Subject;

impl Review {
    /// Returns `Some` if the call needs a review. A blind call does. So does a call that passed
    /// without the lookups that the judge wanted, since those may yet show a changed schema.
    pub(super) fn of(assessment: &Assessment) -> Option<Box<Self>> {
        let rule = assessment.refusal.as_ref().map(|refusal| refusal.rule);
        let needs_review =
            rule.map_or(!assessment.wanted_lookups.is_empty(), |rule| rule.is_about_discovery());
        needs_review.then(|| {
            let faulty = assessment.tools.iter().filter(|tool| !tool.faults.is_empty());
            let tools_with_recorded_faults = faulty.map(|tool| tool.target.clone()).collect();
            Box::new(Self { was_blind: rule.is_some(), tools_with_recorded_faults })
        })
    }
}

impl Gate {
    /// What would have happened to this call if `--observe` were off. Returns `None` for a blind
    /// call under `assist` or `auto`, whose outcome is known only after the review's lookups.
    pub(super) fn enforced_outcome_if_known(&self, assessment: &Assessment) -> Option<Enforced> {
        let enforced = self.enforced_outcome(assessment);
        let is_blind = matches!(enforced, Enforced::Refused(rule) if rule.is_about_discovery());
        (!is_blind || self.settings.discovery == Discovery::Strict).then_some(enforced)
    }

    fn enforced_outcome(&self, assessment: &Assessment) -> Enforced {
        let is_approved = |tool: &Target| self.settings.policy.approval(tool).is_some();
        match &assessment.refusal {
            Some(refusal) => Enforced::Refused(refusal.rule),
            None if assessment.needing_approval().into_iter().all(is_approved) => Enforced::Allowed,
            None => Enforced::Ask,
        }
    }

    /// Judges a forwarded call again, as `auto` would, and writes its `review` records. If the
    /// judge needs lookups, the call is held for them and comes back here.
    pub(super) fn review(&mut self, pending: PendingCall) {
        let (Stage::InReview(review), Some(id)) = (&pending.stage, &pending.call.id) else {
            return;
        };
        let assess_as = |discovery: Discovery| {
            let judge = Judge::new(&self.settings, &self.catalog, &self.conversations, &pending);
            judge.for_review(discovery).assess()
        };
        let Some(assessment) = assess_as(Discovery::Auto) else { return };
        // Give up without a record if the judge needs a file, or if a lookup has failed. A failed
        // `Subject::Metadata` lookup is ignored, since it only refreshes known schemas.
        let has_failed = |wait: &Wait| {
            wait.outcome == LookupOutcome::Failed && !matches!(wait.subject, Subject::Metadata(_))
        };
        if assessment.wanted_files.is_some() || pending.waits.iter().any(has_failed) {
            return;
        }
        if !assessment.wanted_lookups.is_empty() {
            if self.can_hold_calls() {
                self.hold_for_lookups(pending, assessment.wanted_lookups);
            }
            return;
        }
        let decision = match assessment.refusal {
            Some(_) => Decision::Refused,
            None if review.was_blind => Decision::Allowed,
            // Both judgements allow the call, so there is nothing to report.
            None => return,
        };
        // Under `strict`, the `call` record already says that a blind call would have been refused
        // for lack of discovery, so the review leaves `enforced` out. The exception is a tool that
        // turns out to differ from the lock: `strict` would have refused it as `tool-changed`.
        let is_already_recorded = self.settings.discovery == Discovery::Strict
            && review.was_blind
            && assessment.refusal.is_none_or(|refusal| refusal.rule != Rule::ToolChanged);
        let as_configured =
            if is_already_recorded { None } else { assess_as(self.settings.discovery) };
        let enforced = as_configured.map(|assessment| self.enforced_outcome(&assessment).name());
        let mut faults = Vec::new();
        for tool in assessment.tools {
            if !review.tools_with_recorded_faults.contains(&tool.target) {
                let fault = |fault| Record::fault(Some(id), &tool.target, fault);
                faults.extend(tool.faults.into_iter().map(fault));
            }
            let rule = tool.rule.map(|rule| rule.name().into());
            let (reason, enforced) = (tool.reason.map(Into::into), enforced.map(Into::into));
            let (server, tool) = server_and_tool(tool.target);
            self.record(Record::Review(record::Review {
                decision,
                server,
                tool,
                rule,
                reason,
                enforced,
                id: Some(id.into()),
            }));
        }
        faults.into_iter().for_each(|fault| self.record(fault));
    }
}
