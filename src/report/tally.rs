//! Counts records into the summary.

use std::cmp::Reverse;
use std::collections::HashSet;

use jiff::Timestamp;
use lru::LruCache;

use super::Options;
use super::guards::Guards;
use super::input::LogEntry;
use super::request::{Request, tool_hash_of};
use super::summary::{KeyRow, Summary, ToolRow, Violations};
use super::table::{IdHash, REMEMBERED_CALLS, Table, clipped};
use crate::audit::fields::{Cause, Decision, Outcome, Rule};
use crate::audit::record::{Call, CallResult, Fault, Record, Review, SERVER_DOWN};

const MAX_ROWS: usize = 10_000;
const MAX_RULES: usize = 64;

#[derive(Default)]
pub struct Tally {
    /// Totals are counted straight into the summary. Its lists and maps stay empty until
    /// [`Self::into_summary`] fills them from the fields below.
    pub summary: Summary,
    pub lost_records: u64,
    pub guards: Guards,
    /// The times of the earliest record and the latest.
    period: Option<(Timestamp, Timestamp)>,
    rules: Table<RuleRow, MAX_RULES>,
    tools: Table<ToolRow, MAX_ROWS>,
    keys: Table<KeyRow, MAX_ROWS>,
    refusals: Refusals,
}

/// For each conversation and tool, the number of refusals since the tool last ran successfully.
struct Refusals(LruCache<IdHash, u64>);

impl Default for Refusals {
    fn default() -> Self {
        Self(LruCache::new(REMEMBERED_CALLS))
    }
}

/// The counts for one rule. A rule has a row once a `call`, `shell` or `review` record names it.
#[derive(Default)]
struct RuleRow {
    name: String,
    /// The `call` and `shell` records that name the rule.
    violations: Violations,
    /// How many calls and shell commands this rule stopped, or would have stopped with `--observe`
    /// off. If the log does not say what would have happened, a call that broke the rule counts.
    enforced: u64,
}

impl Tally {
    /// Does the counting that needs only this one record. Calls and reviews need the other records
    /// of their request, so [`Self::add_request`] counts those later.
    pub fn add(&mut self, entry: &LogEntry, options: &Options) {
        self.summary.records += 1;
        if let Some(time) = entry.moment.time() {
            let (first, last) = self.period.unwrap_or((time, time));
            self.period = Some((first.min(time), last.max(time)));
        }
        if let Some(guard) = self.guards.get_or_add(entry.guard_id) {
            guard.has_records_in_period = true;
        }
        match &entry.record {
            Record::Result(result) => self.add_result(result, options),
            Record::Fault(fault) if options.selects(Some(&fault.server), &fault.tool) => {
                self.add_fault(fault);
            }
            // The row is created here, so that `--fail-on` finds the rule even if the review's
            // `call` record is missing from the log.
            Record::Review(Review { rule: Some(rule), server, tool, .. })
                if options.selects(Some(server), tool) =>
            {
                self.rule_row(rule);
            }
            Record::Shell(shell) if options.selects(None, &shell.program) => {
                self.summary.shell_commands.count(shell.decision);
                if let Some(row) = self.rule_row(&shell.rule) {
                    row.violations.count(shell.decision);
                    row.enforced += 1;
                }
            }
            Record::Exit { cause: Cause::Child, status } if *status != 0 => {
                self.summary.crashes += 1
            }
            Record::RecordsLost { count } => {
                self.lost_records = self.lost_records.saturating_add(*count)
            }
            _ => {}
        }
    }

    pub fn add_request(&mut self, request: &Request, options: &Options) {
        let calls: Vec<_> = request.calls().filter(|call| options.selects_call(call)).collect();
        self.summary.observed.count(request, &calls);
        for call in calls {
            self.add_call(request, call);
            self.count_recovery(request, call);
        }
        let blind: HashSet<IdHash> =
            request.calls().filter(|call| call.is_blind()).map(tool_hash_of).collect();
        for (tool, review) in &request.reviews {
            if options.selects(Some(&review.server), &review.tool) {
                self.add_review(request, review, blind.contains(tool));
            }
        }
    }

    pub fn has_rule(&self, rule: &str) -> bool {
        self.rules.get(IdHash::of(rule)).is_some()
    }

    pub fn into_summary(self, skipped_lines: u64) -> Summary {
        let truncated = self.rules.is_truncated
            || self.tools.is_truncated
            || self.keys.is_truncated
            || self.guards.is_truncated();
        let mut tools = self.tools.into_rows();
        tools.sort_by_cached_key(|row| {
            (Reverse(row.calls.violations.total()), row.server.clone(), row.tool.clone())
        });
        for row in &mut tools {
            row.total_ms = (row.total_ms * 1000.0).round() / 1000.0;
        }
        let mut keys = self.keys.into_rows();
        keys.sort_by_cached_key(|row| {
            (
                Reverse(row.count),
                [&row.server, &row.tool, &row.key, &row.problem].map(String::clone),
            )
        });
        let recorded = self.rules.rows().filter(|row| row.violations.total() > 0);
        let enforced = self.rules.rows().filter(|row| row.enforced > 0);
        Summary {
            skipped_lines,
            guards: self.guards.count(),
            first: self.period.map(|(first, _)| format!("{first:.6}")),
            last: self.period.map(|(_, last)| format!("{last:.6}")),
            rules: recorded.map(|row| (row.name.clone(), row.violations)).collect(),
            enforced_rules: enforced.map(|row| (row.name.clone(), row.enforced)).collect(),
            projects: self.guards.calls_by(|place| &place.project),
            hosts: self.guards.calls_by(|place| &place.host),
            tools,
            keys,
            truncated,
            ..self.summary
        }
    }

    fn tool_row(&mut self, server: Option<&str>, tool: &str) -> Option<&mut ToolRow> {
        let new_row =
            || ToolRow { server: server.map(clipped), tool: clipped(tool), ..ToolRow::default() };
        self.tools.row(IdHash::of((server, tool)), new_row)
    }

    fn rule_row(&mut self, rule: &str) -> Option<&mut RuleRow> {
        self.rules.row(IdHash::of(rule), || RuleRow { name: clipped(rule), ..RuleRow::default() })
    }

    fn add_call(&mut self, request: &Request, call: &Call<'_>) {
        self.summary.calls.count(call.decision);
        if let Some(guard) = self.guards.get_or_add(request.guard_id) {
            guard.calls.count(call.decision);
        }
        if let Some(row) = call.rule.as_ref().and_then(|rule| self.rule_row(rule)) {
            row.violations.count(call.decision);
            // `row.enforced` is left to `add_review` if the review says what would have happened,
            // since that may differ from this rule.
            let review = request.review_of(call);
            row.enforced += u64::from(review.is_none_or(|review| review.enforced.is_none()));
        }
        if !is_bystanders_record(call.decision, call.rule.as_deref())
            && let Some(row) = self.tool_row(call.server.as_deref(), call.tool_or_meta_tool())
        {
            row.calls.count(call.decision);
            let is_agents_mistake =
                call.rule.as_deref().and_then(Rule::named).is_some_and(Rule::is_agents_mistake);
            // A blind call that `--observe` let run may have been right, so `add_review` judges it.
            let awaits_review = call.decision == Decision::Observed && call.is_blind();
            let is_excused = awaits_review || call.reason.as_deref() == Some(SERVER_DOWN);
            row.wrong += u64::from(is_agents_mistake && !is_excused);
        }
    }

    /// Keeps count of a tool's refusals in a conversation, and adds them to `recovered` once that
    /// conversation runs the tool successfully.
    fn count_recovery(&mut self, request: &Request, call: &Call<'_>) {
        let Refusals(refusals) = &mut self.refusals;
        let conversation_and_tool =
            IdHash::of((request.guard_id, call.conversation, &call.server, &call.tool));
        if call.decision == Decision::Refused {
            *refusals.get_or_insert_mut(conversation_and_tool, || 0) += 1;
        } else if request.outcome == Some(Outcome::Ok) {
            self.summary.recovered += refusals.pop(&conversation_and_tool).unwrap_or(0);
        }
    }

    /// Counts a reviewed call as a right or a wrong blind call.
    fn add_review(&mut self, request: &Request, review: &Review<'_>, was_blind: bool) {
        // A call that was not blind is counted only if its review found a mistake, as can happen
        // when the schema that the agent saw was out of date.
        if review.rule.is_none() && !was_blind {
            return;
        }
        // If the user's settings would have refused the call, count it under that rule.
        if !is_bystanders_record(review.decision, review.rule.as_deref())
            && let Some(rule) = review.enforced.as_deref().and_then(Rule::named)
            && let Some(row) = self.rule_row(rule.name())
        {
            row.enforced += 1;
        }
        // A call is neither right nor wrong if its server was down or its tool had changed.
        let is_conclusive = review.rule.as_deref() != Some(Rule::ToolChanged.name())
            && review.reason.as_deref() != Some(SERVER_DOWN);
        let right = u64::from(is_conclusive && review.rule.is_none());
        let wrong = u64::from(is_conclusive && review.rule.is_some());
        let blind = &mut self.summary.observed.blind;
        blind.right += right;
        blind.wrong += wrong;
        if request.outcome == Some(Outcome::Ok) {
            blind.wrong_succeeded += wrong;
        }
        if let Some(row) = self.tool_row(Some(&review.server), &review.tool) {
            row.blind_right += right;
            row.blind_wrong += wrong;
            row.wrong += wrong;
        }
    }

    fn add_result(&mut self, result: &CallResult<'_>, options: &Options) {
        let (server, tool) = (result.server.as_deref(), result.tool.as_deref());
        let tool = tool.unwrap_or(result.via.name());
        if options.selects(server, tool)
            && let Some(row) = self.tool_row(server, tool)
        {
            row.results += 1;
            row.errors += u64::from(result.outcome != Outcome::Ok);
            row.total_ms += result.duration_ms;
            row.max_ms = row.max_ms.max(result.duration_ms);
        }
    }

    fn add_fault(&mut self, fault: &Fault<'_>) {
        let new_row = || KeyRow {
            server: clipped(&fault.server),
            tool: clipped(&fault.tool),
            key: clipped(&fault.key),
            problem: clipped(&fault.problem),
            nearest: fault.nearest.as_deref().map(clipped),
            count: 0,
        };
        let hash = IdHash::of((&fault.server, &fault.tool, &fault.key, &fault.problem));
        if let Some(row) = self.keys.row(hash, new_row) {
            row.count += 1;
        }
    }
}

/// Whether a `call` or `review` record is that of a bystander: a tool that was refused or observed
/// only because another tool in its script broke a rule. Such a record names no rule, and is not
/// counted as a mistake of its tool.
fn is_bystanders_record(decision: Decision, rule: Option<&str>) -> bool {
    decision != Decision::Allowed && rule.is_none()
}
