//! Counts what the guard would have done with the calls that `--observe` let run.
//!
//! A request's `review` and `result` records come after its `call` records, in either order, so no
//! record shows that the request is complete. It is therefore counted only when many later requests
//! have followed, when its id is used again, or at the end of the log.

use std::collections::HashMap;
use std::mem;

use super::summary::ObservedCalls;
use super::table::{Key, Recent};
use crate::audit::fields::{Decision, Enforced, Outcome, Rule};
use crate::audit::record::{Call, CallResult, Review, SERVER_DOWN};

#[derive(Default)]
pub struct Observed {
    requests: Recent<Request>,
    totals: ObservedCalls,
}

/// A request that was forwarded to slop-mcp. A script runs or is refused as a whole, so if one of
/// its calls would have been refused, all of them count as refused.
#[derive(Default)]
struct Request {
    calls: u64,
    is_observed: bool,
    /// The request broke a rule, such as `denied`, that holds whatever the `discovery` setting is.
    is_refused_in_every_mode: bool,
    /// The decision of the request's reviews. It is `Refused` if any of them refuses its tool.
    review: Option<Decision>,
    outcome: Option<Outcome>,
    /// What the user's own settings would have done, if the log says so.
    enforced: Option<Enforced>,
    /// The tools that were called blind and have no review yet, each with the rule that it broke.
    unreviewed_tools: HashMap<Key, Rule>,
    right_tools: u64,
    wrong_tools: u64,
}

/// What a review says of one tool. The other tools of the same script do not affect it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Right,
    Wrong,
    /// The server was down or the tool had changed, so nothing shows whether the call was right.
    Undecided,
}

impl Observed {
    pub fn add_call(&mut self, guard: &str, call: &Call<'_>) {
        if call.decision == Decision::Refused {
            return;
        }
        let key = Key::of((guard, call.id.as_ref()));
        let mut request = self.requests.remove(key).unwrap_or_default();
        // If the stored request already has a result or a review, the host has used its id again.
        // That request is then counted and a new one begun, as for a call without an id.
        if request.outcome.is_some() || request.review.is_some() || call.id.is_none() {
            self.totals.count(&mem::take(&mut request));
        }
        request.calls += 1;
        request.is_observed |= call.decision == Decision::Observed;
        request.enforced = call.enforced.as_deref().and_then(Enforced::named);
        match call.rule.as_deref().map(Rule::named) {
            Some(Some(rule)) if rule.is_about_discovery() => {
                request.unreviewed_tools.insert(Key::of((&call.server, &call.tool)), rule);
            }
            Some(_) => request.is_refused_in_every_mode = true,
            None => {}
        }
        for old in self.requests.insert(key, request) {
            self.totals.count(&old);
        }
    }

    /// Returns what the review says of the call, and the rule that the call broke by being blind.
    /// This is `None` for a right call that was not blind, and if the log lacks the `call` record.
    pub fn add_review(
        &mut self,
        guard: &str,
        review: &Review<'_>,
    ) -> Option<(Verdict, Option<Rule>)> {
        let request = self.requests.get_mut(Key::of((guard, review.id.as_ref())))?;
        if request.review != Some(Decision::Refused) {
            request.review = Some(review.decision);
        }
        request.enforced =
            review.enforced.as_deref().and_then(Enforced::named).or(request.enforced);
        let tool = Key::of((Some(&review.server), Some(&review.tool)));
        let blind_rule = request.unreviewed_tools.remove(&tool);
        let verdict = match (review.rule.as_deref(), review.reason.as_deref()) {
            (Some(rule), _) if rule == Rule::ToolChanged.name() => Verdict::Undecided,
            (_, Some(SERVER_DOWN)) => Verdict::Undecided,
            (Some(_), _) => Verdict::Wrong,
            (None, _) => blind_rule.and(Some(Verdict::Right))?,
        };
        request.right_tools += u64::from(verdict == Verdict::Right);
        request.wrong_tools += u64::from(verdict == Verdict::Wrong);
        Some((verdict, blind_rule))
    }

    pub fn add_result(&mut self, guard: &str, result: &CallResult<'_>) {
        if let Some(request) = self.requests.get_mut(Key::of((guard, Some(&result.id)))) {
            request.outcome = Some(result.outcome);
        }
    }

    pub fn finish(mut self) -> ObservedCalls {
        for request in self.requests.values() {
            self.totals.count(request);
        }
        self.totals
    }
}

impl ObservedCalls {
    fn count(&mut self, request: &Request) {
        let Self { blind, would_refuse, enforced } = self;
        blind.right += request.right_tools;
        blind.wrong += request.wrong_tools;
        if request.outcome == Some(Outcome::Ok) {
            blind.wrong_succeeded += request.wrong_tools;
        }

        match request.enforced {
            Some(Enforced::Allowed) => enforced.allowed += request.calls,
            Some(Enforced::Ask) => enforced.ask += request.calls,
            Some(Enforced::Refused(_)) => enforced.refused += request.calls,
            None => {}
        }

        if request.is_refused_in_every_mode || request.review == Some(Decision::Refused) {
            would_refuse.strict += request.calls;
            would_refuse.auto_at_least += request.calls;
            would_refuse.auto_at_most += request.calls;
        } else if request.is_observed {
            would_refuse.strict += request.calls;
            if request.review.is_none() {
                would_refuse.auto_at_most += request.calls;
                blind.unreviewed += request.unreviewed_tools.len() as u64;
            }
        }
    }
}
