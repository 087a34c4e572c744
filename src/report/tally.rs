//! Counts records into the summary.

use std::cmp::Reverse;

use super::guards::Guards;
use super::input::Entry;
use super::observed::{BlindCall, Observed};
use super::retries::Retries;
use super::summary::{Calls, KeyRow, Stopped, Summary, ToolRow};
use super::table::{Key, Table, kept};
use crate::audit::fields::{Decision, Outcome};
use crate::audit::record::{Call, CallResult, Fault, Record, Review};

const MAX_ROWS: usize = 10_000;
const MAX_RULES: usize = 64;

#[derive(Default)]
pub struct Tally {
    pub records: u64,
    pub lost_records: u64,
    pub guards: Guards,
    /// The first timestamp and the last.
    period: Option<(String, String)>,
    calls: Calls,
    rules: Table<(String, Stopped), MAX_RULES>,
    tools: Table<ToolRow, MAX_ROWS>,
    keys: Table<KeyRow, MAX_ROWS>,
    retries: Retries,
    observed: Observed,
}

impl Tally {
    pub fn add(&mut self, entry: &Entry<'_>) {
        self.records += 1;
        self.extend_period(&entry.timestamp);
        if let Some(guard) = self.guards.guard(&entry.guard) {
            guard.is_counted = true;
            if let Record::Call(call) = &entry.record {
                guard.calls.count(call.decision);
            }
        }
        match &entry.record {
            Record::Call(call) => self.add_call(&entry.guard, call),
            Record::Review(review) => self.add_review(&entry.guard, review),
            Record::Result(result) => self.add_result(&entry.guard, result),
            Record::Fault(fault) => self.add_fault(fault),
            Record::Shell(shell) => self.count_rule(&shell.rule, shell.decision),
            Record::RecordsLost { count } => {
                self.lost_records = self.lost_records.saturating_add(*count)
            }
            _ => {}
        }
    }

    pub fn into_summary(self, skipped_lines: u64) -> Summary {
        let truncated = self.rules.is_truncated
            || self.tools.is_truncated
            || self.keys.is_truncated
            || self.retries.is_truncated
            || self.guards.is_truncated();
        let mut tools = self.tools.into_rows();
        tools.sort_by_cached_key(|row| {
            (Reverse(row.calls.stopped.total()), row.server.clone(), row.tool.clone())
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
        let (first, last) = self.period.unzip();
        let (blind, would_refuse) = self.observed.finish();
        Summary {
            records: self.records,
            skipped_lines,
            guards: self.guards.count(),
            first,
            last,
            calls: self.calls,
            rules: self.rules.into_rows().into_iter().collect(),
            recovered: self.retries.recovered,
            blind,
            would_refuse,
            projects: self.guards.calls_by(|place| &place.project),
            hosts: self.guards.calls_by(|place| &place.host),
            tools,
            keys,
            truncated,
        }
    }

    fn extend_period(&mut self, time: &str) {
        let (first, last) = self.period.get_or_insert_with(|| (time.into(), time.into()));
        if time < first.as_str() {
            time.clone_into(first);
        } else if time > last.as_str() {
            time.clone_into(last);
        }
    }

    fn tool_row(&mut self, server: Option<&str>, tool: &str) -> Option<&mut ToolRow> {
        let new_row =
            || ToolRow { server: server.map(kept), tool: kept(tool), ..ToolRow::default() };
        self.tools.row(Key::of((server, tool)), new_row)
    }

    fn count_rule(&mut self, rule: &str, decision: Decision) {
        if let Some((_, stopped)) =
            self.rules.row(Key::of(rule), || (kept(rule), Stopped::default()))
        {
            stopped.count(decision);
        }
    }

    fn add_call(&mut self, guard: &str, call: &Call<'_>) {
        self.calls.count(call.decision);
        self.retries.add_call(guard, call);
        self.observed.add_call(guard, call);
        if let Some(rule) = &call.rule {
            self.count_rule(rule, call.decision);
        }
        // A sound tool is not to blame for the script that it stands in.
        let is_bystander = call.decision != Decision::Allowed && call.rule.is_none();
        let tool = call.tool.as_deref().unwrap_or(call.via.name());
        if !is_bystander && let Some(row) = self.tool_row(call.server.as_deref(), tool) {
            row.calls.count(call.decision);
        }
    }

    fn add_review(&mut self, guard: &str, review: &Review<'_>) {
        if let Some(call) = self.observed.add_review(guard, review)
            && let Some(row) = self.tool_row(Some(&review.server), &review.tool)
        {
            match call {
                BlindCall::Right => row.blind_right += 1,
                BlindCall::Wrong => row.blind_wrong += 1,
            }
        }
    }

    fn add_result(&mut self, guard: &str, result: &CallResult<'_>) {
        self.retries.add_result(guard, result);
        self.observed.add_result(guard, result);
        let tool = result.tool.as_deref().unwrap_or(result.via.name());
        if let Some(row) = self.tool_row(result.server.as_deref(), tool) {
            row.results += 1;
            row.errors += u64::from(result.outcome != Outcome::Ok);
            row.total_ms += result.duration_ms;
            row.max_ms = row.max_ms.max(result.duration_ms);
        }
    }

    fn add_fault(&mut self, fault: &Fault<'_>) {
        let new_row = || KeyRow {
            server: kept(&fault.server),
            tool: kept(&fault.tool),
            key: kept(&fault.key),
            problem: kept(&fault.problem),
            nearest: fault.nearest.as_deref().map(kept),
            count: 0,
        };
        let key = Key::of((&fault.server, &fault.tool, &fault.key, &fault.problem));
        if let Some(row) = self.keys.row(key, new_row) {
            row.count += 1;
        }
    }
}
