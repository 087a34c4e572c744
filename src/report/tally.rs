//! Counts records into the summary.

use std::cmp::Reverse;

use super::guards::Guards;
use super::input::Entry;
use super::observed::{Observed, Verdict};
use super::retries::Retries;
use super::summary::{KeyRow, Summary, ToolRow, Violations};
use super::table::{Key, Table, clipped};
use super::{Options, View};
use crate::audit::fields::{Cause, Decision, Enforced, Outcome, Rule};
use crate::audit::record::{Call, CallResult, Fault, Record, Review, SERVER_DOWN};

const MAX_ROWS: usize = 10_000;
const MAX_RULES: usize = 64;

#[derive(Default)]
pub struct Tally {
    /// Totals are counted straight into the summary. Its tables are filled at the end, from the
    /// bounded tables below.
    pub summary: Summary,
    pub lost_records: u64,
    pub guards: Guards,
    rules: Table<RuleRow, MAX_RULES>,
    tools: Table<ToolRow, MAX_ROWS>,
    keys: Table<KeyRow, MAX_ROWS>,
    retries: Retries,
    observed: Observed,
}

/// The counts for one rule that was broken by a call or a shell command, or that a review named.
#[derive(Default)]
struct RuleRow {
    name: String,
    /// The `call` and `shell` records that name the rule.
    violations: Violations,
    /// How often the user's settings would stop a call under this rule. A blind call is counted at
    /// first, and taken off again if its review shows that the settings would not stop it for this.
    enforced: u64,
}

impl Tally {
    pub fn add(&mut self, entry: &Entry<'_>, options: &Options) {
        self.summary.records += 1;
        self.extend_period(&entry.timestamp);
        let guard = &*entry.guard;
        if let Some(guard) = self.guards.guard(guard) {
            guard.is_counted = true;
        }
        match &entry.record {
            Record::Call(call) if options.selects(call.server.as_deref(), call.tool_or_via()) => {
                self.add_call(guard, call);
                if options.view == View::Summary {
                    self.retries.add_call(guard, call);
                }
            }
            Record::Review(review) if options.selects(Some(&review.server), &review.tool) => {
                self.add_review(guard, review);
            }
            Record::Result(result) => self.add_result(guard, result, options),
            Record::Fault(fault) if options.selects(Some(&fault.server), &fault.tool) => {
                self.add_fault(fault);
            }
            Record::Shell(shell) if options.selects(None, &shell.program) => {
                self.summary.shell_commands.count(shell.decision);
                self.count_rule(&shell.rule, shell.decision);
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

    pub fn has_rule(&self, rule: &str) -> bool {
        self.rules.get(Key::of(rule)).is_some()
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
            rules: recorded.map(|row| (row.name.clone(), row.violations)).collect(),
            enforced_rules: enforced.map(|row| (row.name.clone(), row.enforced)).collect(),
            recovered: self.retries.recovered,
            observed: self.observed.finish(),
            projects: self.guards.calls_by(|place| &place.project),
            hosts: self.guards.calls_by(|place| &place.host),
            tools,
            keys,
            truncated,
            ..self.summary
        }
    }

    fn extend_period(&mut self, time: &str) {
        let Summary { first, last, .. } = &mut self.summary;
        if first.as_deref().is_none_or(|first| time < first) {
            time.clone_into(first.get_or_insert_default());
        }
        if last.as_deref().is_none_or(|last| time > last) {
            time.clone_into(last.get_or_insert_default());
        }
    }

    fn tool_row(&mut self, server: Option<&str>, tool: &str) -> Option<&mut ToolRow> {
        let new_row =
            || ToolRow { server: server.map(clipped), tool: clipped(tool), ..ToolRow::default() };
        self.tools.row(Key::of((server, tool)), new_row)
    }

    fn rule_row(&mut self, rule: &str) -> Option<&mut RuleRow> {
        self.rules.row(Key::of(rule), || RuleRow { name: clipped(rule), ..RuleRow::default() })
    }

    fn count_rule(&mut self, rule: &str, decision: Decision) {
        if let Some(row) = self.rule_row(rule) {
            row.violations.count(decision);
            row.enforced += 1;
        }
    }

    fn add_call(&mut self, guard: &str, call: &Call<'_>) {
        self.summary.calls.count(call.decision);
        if let Some(guard) = self.guards.guard(guard) {
            guard.calls.count(call.decision);
        }
        self.observed.add_call(guard, call);
        if let Some(rule) = &call.rule {
            self.count_rule(rule, call.decision);
        }
        // A tool that broke no rule can be stopped because another tool of its script broke one.
        // Such a bystander's call is left out of the tool's own row.
        let is_bystander = call.decision != Decision::Allowed && call.rule.is_none();
        if !is_bystander
            && let Some(row) = self.tool_row(call.server.as_deref(), call.tool_or_via())
        {
            row.calls.count(call.decision);
            let rule = call.rule.as_deref().and_then(Rule::named);
            // Only its review can tell whether a blind call that `--observe` let run was wrong.
            let awaits_review =
                call.decision == Decision::Observed && rule.is_some_and(Rule::is_about_discovery);
            let is_excused = awaits_review || call.reason.as_deref() == Some(SERVER_DOWN);
            row.wrong += u64::from(rule.is_some_and(Rule::is_mistake) && !is_excused);
        }
    }

    fn add_review(&mut self, guard: &str, review: &Review<'_>) {
        let Some((verdict, blind_rule)) = self.observed.add_review(guard, review) else { return };
        // A broken rule may appear in a review and in no `call` record. Its row is created here, so
        // that `has_rule`, which `--fail-on` uses, finds it.
        if let Some(rule) = &review.rule {
            self.rule_row(rule);
        }
        if let Some(enforced) = review.enforced.as_deref().and_then(Enforced::named) {
            if let Some(row) = blind_rule.and_then(|rule| self.rule_row(rule.name())) {
                row.enforced -= 1;
            }
            let is_bystander = review.decision == Decision::Refused && review.rule.is_none();
            if let Enforced::Refused(rule) = enforced
                && let Some(row) = self.rule_row(rule.name())
            {
                row.enforced += u64::from(!is_bystander);
            }
        }
        let Some(row) = self.tool_row(Some(&review.server), &review.tool) else { return };
        row.blind_right += u64::from(verdict == Verdict::Right);
        row.blind_wrong += u64::from(verdict == Verdict::Wrong);
        row.wrong += u64::from(verdict == Verdict::Wrong);
    }

    fn add_result(&mut self, guard: &str, result: &CallResult<'_>, options: &Options) {
        self.retries.add_result(guard, result);
        self.observed.add_result(guard, result);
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
        let key = Key::of((&fault.server, &fault.tool, &fault.key, &fault.problem));
        if let Some(row) = self.keys.row(key, new_row) {
            row.count += 1;
        }
    }
}
