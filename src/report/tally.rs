//! Counts records into tables of bounded size.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, Hash, RandomState};

use super::summary::{Calls, KeyRow, Stopped, Summary, ToolRow};
use crate::audit::fields::{Decision, Outcome, Via};
use crate::audit::record::{Call, CallResult, Entry, Fault, Record};
use crate::text::clip;

const MAX_ROWS: usize = 10_000;
const MAX_RULES: usize = 64;
const MAX_GUARDS: usize = 200_000;
/// Refusals that still wait for their retry, and retries that wait for their result.
const MAX_WAITING: usize = 100_000;
const MAX_NAME_CHARACTERS: usize = 128;

/// Tables are keyed by a 64-bit hash, so that counting a record allocates nothing.
type Digest = u64;

#[derive(Default)]
pub struct Tally {
    pub records: u64,
    pub skipped_lines: u64,
    pub newest_format: u64,
    hasher: RandomState,
    guards: HashSet<Digest>,
    span: Option<(String, String)>,
    calls: Calls,
    rules: BTreeMap<String, Stopped>,
    tools: HashMap<Digest, ToolRow>,
    keys: HashMap<Digest, KeyRow>,
    /// How often each conversation has been refused each tool since it last ran it.
    refused: HashMap<Digest, u64>,
    /// For each open request, the entries of `refused` that its success would settle.
    retries: HashMap<Digest, Vec<Digest>>,
    waiting_retries: usize,
    recovered: u64,
    truncated: bool,
}

fn kept(name: &str) -> String {
    clip(name, MAX_NAME_CHARACTERS).into_owned()
}

impl Tally {
    pub(super) fn add(&mut self, entry: &Entry<'_, Record<'_>>) {
        self.records += 1;
        if self.has_room(self.guards.len(), MAX_GUARDS) {
            self.guards.insert(self.digest(&entry.guard));
        }
        let time = &*entry.timestamp;
        let (first, last) = self.span.get_or_insert_with(|| (time.into(), time.into()));
        if time < first.as_str() {
            time.clone_into(first);
        } else if time > last.as_str() {
            time.clone_into(last);
        }
        let guard = &*entry.guard;
        match &entry.record {
            Record::Start(start) => self.newest_format = self.newest_format.max(start.format),
            Record::Call(call) => self.call(guard, call),
            Record::Shell(shell) => self.rule(&shell.rule, shell.decision),
            Record::Result(result) => self.result(guard, result),
            Record::Fault(fault) => self.fault(fault),
            _ => {}
        }
    }

    fn digest(&self, parts: impl Hash) -> Digest {
        self.hasher.hash_one(parts)
    }

    fn has_room(&mut self, rows: usize, limit: usize) -> bool {
        self.truncated |= rows >= limit;
        rows < limit
    }

    fn tool_row(
        &mut self,
        server: Option<&str>,
        tool: Option<&str>,
        via: Via,
    ) -> Option<&mut ToolRow> {
        let tool = tool.unwrap_or(via.name());
        let digest = self.digest((server, tool));
        if !self.tools.contains_key(&digest) && self.has_room(self.tools.len(), MAX_ROWS) {
            self.tools.insert(
                digest,
                ToolRow { server: server.map(kept), tool: kept(tool), ..ToolRow::default() },
            );
        }
        self.tools.get_mut(&digest)
    }

    fn rule(&mut self, rule: &str, decision: Decision) {
        if self.rules.contains_key(rule) || self.has_room(self.rules.len(), MAX_RULES) {
            self.rules.entry(kept(rule)).or_default().count(decision);
        }
    }

    fn call(&mut self, guard: &str, call: &Call<'_>) {
        let decision = call.decision;
        self.calls.count(decision);
        if let Some(row) = self.tool_row(call.server.as_deref(), call.tool.as_deref(), call.via) {
            row.calls.count(decision);
        }
        if let Some(rule) = &call.rule {
            self.rule(rule, decision);
        }

        // The oldest wait in vain, so a full table starts afresh.
        if !self.has_room(self.refused.len().max(self.waiting_retries), MAX_WAITING) {
            (self.refused, self.retries, self.waiting_retries) = Default::default();
        }
        let attempt = self.digest((guard, call.conversation, &call.server, &call.tool));
        if decision == Decision::Refused {
            *self.refused.entry(attempt).or_default() += 1;
        } else if self.refused.contains_key(&attempt) {
            self.retries.entry(self.digest((guard, call.id.as_ref()))).or_default().push(attempt);
            self.waiting_retries += 1;
        }
    }

    fn result(&mut self, guard: &str, result: &CallResult<'_>) {
        let (succeeded, duration) = (result.outcome == Outcome::Ok, result.duration_ms);
        if let Some(row) =
            self.tool_row(result.server.as_deref(), result.tool.as_deref(), result.via)
        {
            row.results += 1;
            row.errors += u64::from(!succeeded);
            row.total_ms += duration;
            row.max_ms = row.max_ms.max(duration);
        }
        for attempt in
            self.retries.remove(&self.digest((guard, Some(&result.id)))).unwrap_or_default()
        {
            self.waiting_retries -= 1;
            if succeeded {
                self.recovered += self.refused.remove(&attempt).unwrap_or(0);
            }
        }
    }

    fn fault(&mut self, fault: &Fault<'_>) {
        let names = [&*fault.server, &fault.tool, &fault.key, &fault.problem];
        let digest = self.digest(names);
        if let Some(row) = self.keys.get_mut(&digest) {
            row.count += 1;
        } else if self.has_room(self.keys.len(), MAX_ROWS) {
            let ([server, tool, key, problem], nearest) =
                (names.map(kept), fault.nearest.as_deref().map(kept));
            self.keys.insert(digest, KeyRow { server, tool, key, problem, nearest, count: 1 });
        }
    }

    pub fn summary(self) -> Summary {
        let mut tools: Vec<ToolRow> = self.tools.into_values().collect();
        tools.sort_by_cached_key(|it| {
            (Reverse(it.calls.stopped.total()), it.server.clone(), it.tool.clone())
        });
        tools.iter_mut().for_each(|it| it.total_ms = (it.total_ms * 1000.0).round() / 1000.0);
        let mut keys: Vec<KeyRow> = self.keys.into_values().collect();
        keys.sort_by_cached_key(|it| {
            (Reverse(it.count), [&it.server, &it.tool, &it.key, &it.problem].map(String::clone))
        });
        let (first, last) = self.span.unzip();
        let Self { records, skipped_lines, calls, rules, recovered, truncated, .. } = self;
        Summary {
            records,
            skipped_lines,
            guards: self.guards.len(),
            first,
            last,
            calls,
            rules,
            recovered,
            tools,
            keys,
            truncated,
        }
    }
}
