//! Groups audit records by the request that they belong to, so that a call can be reported together
//! with its faults, its review and its result.
//!
//! No record marks a request as complete: its `review` and `result` records come in either order,
//! or not at all. So a request stays open until [`REMEMBERED_CALLS`] later calls have been read.

use std::collections::{HashMap, VecDeque};

use indexmap::IndexMap;
use lru::LruCache;

use super::input::{LogEntry, Moment};
use super::table::{IdHash, REMEMBERED_CALLS};
use crate::audit::fields::{Decision, Enforced, Name, Outcome, RequestId, Rule, Via};
use crate::audit::record::{Call, Fault, Record, Review};

/// [`Request::reason`] stops adding faults once its text is this long.
const MAX_REASON_BYTES: usize = 200;

/// The records of one request from the host, such as one `execute_tool` or one `run_slop`.
pub struct Request {
    /// The guard process that wrote the records.
    pub guard_id: IdHash,
    pub decision: Decision,
    /// The `call` records. A script has one for each tool that it calls, all with one decision.
    pub calls: Vec<(Moment, Call<'static>)>,
    /// The first rule that one of `calls` broke.
    first_rule: Option<Name<'static>>,
    /// Each tool's faults, by [`tool_hash`]. This and `reviews` are maps, because searching a list
    /// would be slow for a script that calls thousands of tools.
    faults: HashMap<IdHash, Vec<Fault<'static>>>,
    pub reviews: IndexMap<IdHash, Review<'static>>,
    pub outcome: Option<Outcome>,
}

/// The requests that may still get more records.
pub struct OpenRequests {
    /// The oldest request comes first.
    queue: VecDeque<Request>,
    /// How many `call` records `queue` holds. The queue is limited by this count rather than by its
    /// length, because one script can have many calls.
    open_calls: usize,
    /// How many requests have left the front of `queue`.
    closed: usize,
    /// Finds a request's number from the guard's id and the request's id. Requests are numbered
    /// from 0 as they open, so `number - closed` is an index in `queue`.
    numbers: LruCache<IdHash, usize>,
}

impl OpenRequests {
    pub fn new() -> Self {
        Self {
            queue: VecDeque::new(),
            open_calls: 0,
            closed: 0,
            numbers: LruCache::new(REMEMBERED_CALLS),
        }
    }

    /// Adds a record to its request. Only a `call` record can open a request, so any other record
    /// is dropped if its request is not open.
    pub fn add(&mut self, entry: LogEntry) {
        let guard_id = entry.guard_id;
        match entry.record {
            Record::Call(call) => self.add_call(guard_id, entry.moment, call),
            Record::Fault(fault) => {
                let Some(request) = self.find(guard_id, fault.id.as_ref()) else { return };
                let tool = tool_hash(Some(&fault.server), Some(&fault.tool));
                request.faults.entry(tool).or_default().push(fault);
            }
            Record::Review(review) => {
                let Some(request) = self.find(guard_id, review.id.as_ref()) else { return };
                request.reviews.insert(tool_hash(Some(&review.server), Some(&review.tool)), review);
            }
            Record::Result(result) => {
                let Some(request) = self.find(guard_id, Some(&result.id)) else { return };
                request.outcome = Some(result.outcome);
            }
            _ => {}
        }
    }

    pub fn close_oldest_if_full(&mut self) -> Option<Request> {
        let later_calls = self.open_calls - self.queue.front()?.calls.len();
        if later_calls < REMEMBERED_CALLS.get() {
            return None;
        }
        self.open_calls = later_calls;
        self.closed += 1;
        self.queue.pop_front()
    }

    pub fn close_all(self) -> impl Iterator<Item = Request> {
        self.queue.into_iter()
    }

    fn add_call(&mut self, guard_id: IdHash, moment: Moment, call: Call<'static>) {
        self.open_calls += 1;
        if let Some(request) = self.find(guard_id, call.id.as_ref())
            && request.is_continued_by(&call)
        {
            request.first_rule = request.first_rule.take().or_else(|| call.rule.clone());
            return request.calls.push((moment, call));
        }
        self.numbers.put(IdHash::of((guard_id, call.id.as_ref())), self.closed + self.queue.len());
        self.queue.push_back(Request {
            guard_id,
            decision: call.decision,
            first_rule: call.rule.clone(),
            calls: vec![(moment, call)],
            faults: HashMap::new(),
            reviews: IndexMap::new(),
            outcome: None,
        });
    }

    fn find(&mut self, guard_id: IdHash, id: Option<&RequestId<'_>>) -> Option<&mut Request> {
        let number = self.numbers.peek(&IdHash::of((guard_id, id)))?;
        self.queue.get_mut(number.checked_sub(self.closed)?)
    }
}

impl Request {
    pub fn calls(&self) -> impl Iterator<Item = &Call<'static>> {
        self.calls.iter().map(|(_, call)| call)
    }

    /// Whether `call`, which has this request's id, is the next tool of the same script. If it is
    /// not, the host has used the id again for a new request.
    fn is_continued_by(&self, call: &Call<'_>) -> bool {
        let has_same_meta_tool = self.calls().next().is_some_and(|first| first.via == call.via);
        let may_have_many_tools = has_same_meta_tool && call.via != Via::ExecuteTool;
        let has_run = self.outcome.is_some() || !self.reviews.is_empty();
        // A refused script has no `result` record to mark its end. So two refused scripts with the
        // same id cannot be told apart, and count as one request. `is_full` keeps that from growing
        // forever.
        let is_full = self.calls.len() >= REMEMBERED_CALLS.get();
        may_have_many_tools && call.decision == self.decision && !has_run && !is_full
    }

    pub fn review_of(&self, call: &Call<'_>) -> Option<&Review<'static>> {
        self.reviews.get(&tool_hash_of(call))
    }

    /// What the guard did with `call`, or would have done without `--observe`: `allowed`, `ask` or
    /// the name of the refusing rule. This is `None` if the log does not say.
    pub fn enforced<'r>(&'r self, call: &'r Call<'_>) -> Option<&'r str> {
        let reviewed = self.review_of(call).and_then(|review| review.enforced.as_deref());
        reviewed.or(call.enforced.as_deref()).or_else(|| match self.decision {
            Decision::Allowed => Some(Enforced::Allowed.name()),
            // A script is refused as a whole, so a tool that broke no rule is given the first rule
            // that the script broke.
            Decision::Refused => call.rule.as_deref().or(self.first_rule.as_deref()),
            // The log has no `enforced` for this call, so the rule that it broke is used. A blind
            // call gives `None`, since its outcome depends on the user's `discovery` setting:
            // `strict` refuses it, and `auto` may run it.
            Decision::Observed => call.rule.as_deref().filter(|_| !call.is_blind()),
        })
    }

    /// Whether `call` was stopped, or would have been, only because another tool of its script
    /// broke a rule.
    pub fn is_bystander(&self, call: &Call<'_>) -> bool {
        let enforced = self.enforced(call);
        call.via != Via::ExecuteTool
            && enforced.and_then(Rule::named).is_some()
            && enforced != call.rule.as_deref()
            && self.review_of(call).is_none_or(|review| review.rule.is_none())
    }

    /// What was wrong with `call`, such as `server down` or `dry_run for dryRun, path (missing)`.
    pub fn reason(&self, call: &Call<'_>) -> Option<String> {
        let reviewed = self.review_of(call).and_then(|review| review.reason.as_deref());
        let stated = reviewed.or(call.reason.as_deref()).map(String::from);
        let faults = self.faults.get(&tool_hash_of(call)).into_iter().flatten();
        let faults = faults
            .map(|fault| describe_fault(&fault.key, &fault.problem, fault.nearest.as_deref()));
        stated.into_iter().chain(faults).reduce(|reason, next| {
            if reason.len() < MAX_REASON_BYTES { format!("{reason}, {next}") } else { reason }
        })
    }
}

fn tool_hash(server: Option<&Name<'_>>, tool: Option<&Name<'_>>) -> IdHash {
    IdHash::of((server, tool))
}

/// The hash under which a request keeps the review and the faults of `call`.
pub fn tool_hash_of(call: &Call<'_>) -> IdHash {
    tool_hash(call.server.as_ref(), call.tool.as_ref())
}

/// A fault in few words, such as `dry_run for dryRun` or `path (missing)`.
pub fn describe_fault(key: &str, problem: &str, nearest: Option<&str>) -> String {
    match nearest {
        Some(meant) => format!("{key} for {meant}"),
        None => format!("{key} ({problem})"),
    }
}
