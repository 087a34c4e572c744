//! Counts what the guard would have done with the calls that `--observe` let run.

use super::request::Request;
use super::summary::ObservedCalls;
use crate::audit::fields::{Decision, Enforced};
use crate::audit::record::Call;

impl ObservedCalls {
    /// Counts `calls`, the calls in `request` that pass the report's filters. A script runs or is
    /// refused as a whole, so all of its calls are counted alike.
    pub fn count(&mut self, request: &Request, calls: &[&Call<'_>]) {
        if request.decision == Decision::Refused {
            return;
        }
        let Self { blind, would_refuse, enforced } = self;
        let count = calls.len() as u64;

        // `enforced` counts what the user's own settings would have done without `--observe`. The
        // records give that for the request as a whole, so the first value will do.
        let reviewed = request.reviews.values().find_map(|review| review.enforced.as_deref());
        let recorded = request.calls().find_map(|call| call.enforced.as_deref());
        match reviewed.or(recorded).and_then(Enforced::named) {
            Some(Enforced::Allowed) => enforced.allowed += count,
            Some(Enforced::Ask) => enforced.ask += count,
            Some(Enforced::Refused(_)) => enforced.refused += count,
            None => {}
        }

        // `would_refuse` counts what the modes `strict` and `auto` would each have refused.
        let is_refused_by_auto =
            request.calls().any(|call| call.rule.is_some() && !call.is_blind())
                || request.reviews.values().any(|review| review.decision == Decision::Refused);
        if is_refused_by_auto {
            would_refuse.strict += count;
            would_refuse.auto_at_least += count;
            would_refuse.auto_at_most += count;
        } else if request.decision == Decision::Observed {
            would_refuse.strict += count;
            // Without a review, the log does not say whether `auto` would have run a blind call.
            if request.reviews.is_empty() {
                would_refuse.auto_at_most += count;
                blind.unreviewed += calls.iter().filter(|call| call.is_blind()).count() as u64;
            }
        }
    }
}
