//! What enforcement would have made of the calls that `--observe` let run.
//!
//! A request's `review` and `result` come after its `call` records, in either order. So a request
//! is counted only when it is old, when its id is used again, or at the end of the log.

use std::collections::HashMap;
use std::mem;

use super::summary::{Blind, WouldRefuse};
use super::table::Key;
use crate::audit::fields::{Decision, Outcome};
use crate::audit::record::{Call, CallResult, Review};

/// A request waits for its review through at least this many later ones.
const GENERATION_SIZE: usize = 10_000;
/// The rules that say only that a discovery step was skipped.
const DISCOVERY_RULES: [&str; 3] = ["server-unverified", "tool-unverified", "schema-unverified"];

#[derive(Default)]
pub struct Observed {
    newer: HashMap<Key, Request>,
    older: HashMap<Key, Request>,
    totals: Totals,
}

/// A forwarded request. A script runs or is refused as a whole, so its calls share one fate.
#[derive(Default)]
struct Request {
    calls: u64,
    is_observed: bool,
    /// It broke a rule that holds in every mode, such as `denied`.
    is_refused_by_all: bool,
    /// One refusal among its reviews decides.
    review: Option<Decision>,
    outcome: Option<Outcome>,
}

#[derive(Default)]
struct Totals {
    blind: Blind,
    refused_by_all: u64,
}

impl Observed {
    pub fn add_call(&mut self, guard: &str, call: &Call<'_>) {
        if call.decision == Decision::Refused {
            return;
        }
        let key = Key::of((guard, call.id.as_ref()));
        let mut request =
            self.newer.remove(&key).or_else(|| self.older.remove(&key)).unwrap_or_default();
        if request.outcome.is_some() || request.review.is_some() || call.id.is_none() {
            self.totals.count(&mem::take(&mut request));
        }
        request.calls += 1;
        request.is_observed |= call.decision == Decision::Observed;
        request.is_refused_by_all |=
            call.rule.as_deref().is_some_and(|rule| !DISCOVERY_RULES.contains(&rule));
        if self.newer.len() >= GENERATION_SIZE {
            self.count_older();
        }
        self.newer.insert(key, request);
    }

    pub fn add_review(&mut self, guard: &str, review: &Review<'_>) {
        if let Some(request) = self.request(Key::of((guard, review.id.as_ref())))
            && request.review != Some(Decision::Refused)
        {
            request.review = Some(review.decision);
        }
    }

    pub fn add_result(&mut self, guard: &str, result: &CallResult<'_>) {
        if let Some(request) = self.request(Key::of((guard, Some(&result.id)))) {
            request.outcome = Some(result.outcome);
        }
    }

    pub fn finish(mut self) -> (Blind, WouldRefuse) {
        for request in self.older.values().chain(self.newer.values()) {
            self.totals.count(request);
        }
        let Totals { blind, refused_by_all } = self.totals;
        let auto_at_least = refused_by_all + blind.wrong;
        let auto_at_most = auto_at_least + blind.unreviewed;
        (blind, WouldRefuse { strict: auto_at_most + blind.right, auto_at_least, auto_at_most })
    }

    fn request(&mut self, key: Key) -> Option<&mut Request> {
        self.newer.get_mut(&key).or_else(|| self.older.get_mut(&key))
    }

    /// Counts the older generation, whose place the newer one takes.
    fn count_older(&mut self) {
        for (_, request) in self.older.drain() {
            self.totals.count(&request);
        }
        mem::swap(&mut self.older, &mut self.newer);
    }
}

impl Totals {
    fn count(&mut self, request: &Request) {
        if request.is_refused_by_all {
            self.refused_by_all += request.calls;
        } else if request.review == Some(Decision::Refused) {
            self.blind.wrong += request.calls;
            if request.outcome == Some(Outcome::Ok) {
                self.blind.wrong_succeeded += request.calls;
            }
        } else if request.is_observed && request.review.is_some() {
            self.blind.right += request.calls;
        } else if request.is_observed {
            self.blind.unreviewed += request.calls;
        }
    }
}
