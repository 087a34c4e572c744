//! What the report holds. `--json` prints this, so fields are only ever added.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::audit::fields::Decision;

#[derive(Serialize)]
pub struct Summary {
    pub records: u64,
    pub skipped_lines: u64,
    pub guards: usize,
    pub first: Option<String>,
    pub last: Option<String>,
    pub calls: Calls,
    pub rules: BTreeMap<String, Stopped>,
    /// Refusals after which the same conversation ran the same tool with success.
    pub recovered: u64,
    /// The most often stopped first.
    pub tools: Vec<ToolRow>,
    pub keys: Vec<KeyRow>,
    /// A table was full. The totals hold, but later names are missing from it.
    pub truncated: bool,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Calls {
    pub allowed: u64,
    #[serde(flatten)]
    pub stopped: Stopped,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Stopped {
    pub refused: u64,
    pub observed: u64,
}

impl Calls {
    pub fn count(&mut self, decision: Decision) {
        self.allowed += u64::from(decision == Decision::Allowed);
        self.stopped.count(decision);
    }
}

impl Stopped {
    pub fn count(&mut self, decision: Decision) {
        self.refused += u64::from(decision == Decision::Refused);
        self.observed += u64::from(decision == Decision::Observed);
    }

    pub fn total(self) -> u64 {
        self.refused + self.observed
    }
}

#[derive(Default, Serialize)]
pub struct ToolRow {
    /// Absent in the row for `run_slop`, whose time belongs to no one tool.
    pub server: Option<String>,
    pub tool: String,
    #[serde(flatten)]
    pub calls: Calls,
    pub results: u64,
    pub errors: u64,
    pub total_ms: f64,
    pub max_ms: f64,
}

#[derive(Serialize)]
pub struct KeyRow {
    pub server: String,
    pub tool: String,
    pub key: String,
    pub problem: String,
    pub nearest: Option<String>,
    pub count: u64,
}
