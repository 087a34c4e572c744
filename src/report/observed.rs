//! What enforcement would have made of the calls that `--observe` let run.
//!
//! A request's `review` and `result` come after its `call` records, in either order. So a request
//! is counted only when it is old, when its id is used again, or at the end of the log.

use std::collections::{HashMap, HashSet};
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
    /// The tools that it called before their discovery, until each has its review.
    unreviewed_tools: HashSet<Key>,
    right_tools: u64,
    wrong_tools: u64,
}

/// What a review says of the one tool that it names, whatever else its script calls.
#[derive(Clone, Copy)]
pub enum BlindCall {
    Right,
    Wrong,
}

#[derive(Default)]
struct Totals {
    blind: Blind,
    would_refuse: WouldRefuse,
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
        match call.rule.as_deref() {
            Some(rule) if DISCOVERY_RULES.contains(&rule) => {
                request
                    .unreviewed_tools
                    .insert(Key::of((call.server.as_ref(), call.tool.as_ref())));
            }
            Some(_) => request.is_refused_by_all = true,
            None => {}
        }
        if self.newer.len() >= GENERATION_SIZE {
            self.count_older();
        }
        self.newer.insert(key, request);
    }

    /// This is `None` for a sound tool whose schema was known, and for a call that is not in the log.
    pub fn add_review(&mut self, guard: &str, review: &Review<'_>) -> Option<BlindCall> {
        let request = self.request(Key::of((guard, review.id.as_ref())))?;
        if request.review != Some(Decision::Refused) {
            request.review = Some(review.decision);
        }
        let tool = Key::of((Some(&review.server), Some(&review.tool)));
        let was_blind = request.unreviewed_tools.remove(&tool);
        if review.rule.is_some() {
            request.wrong_tools += 1;
            Some(BlindCall::Wrong)
        } else if was_blind {
            request.right_tools += 1;
            Some(BlindCall::Right)
        } else {
            None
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
        (self.totals.blind, self.totals.would_refuse)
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
        let Self { blind, would_refuse } = self;
        blind.right += request.right_tools;
        blind.wrong += request.wrong_tools;
        if request.outcome == Some(Outcome::Ok) {
            blind.wrong_succeeded += request.wrong_tools;
        }

        if request.is_refused_by_all || request.review == Some(Decision::Refused) {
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
