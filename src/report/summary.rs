//! The data of the report's summary. `--json` prints it for other programs to read, so fields may
//! be added but never renamed or removed.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::audit::fields::Decision;

#[derive(Default, Serialize)]
pub struct Summary {
    pub records: u64,
    pub skipped_lines: u64,
    pub guards: usize,
    pub first: Option<String>,
    pub last: Option<String>,
    pub calls: Calls,
    pub rules: BTreeMap<String, Violations>,
    /// How often each rule stopped a call, or would have without `--observe`. Unlike `rules`, this
    /// leaves out an observed blind call that the user's `discovery` setting would have let run.
    #[serde(skip)]
    pub enforced_rules: BTreeMap<String, u64>,
    pub shell_commands: Violations,
    /// How often slop-mcp ended with an error while its host still used it.
    pub crashes: u64,
    /// Refusals after which the same conversation ran the same tool with success.
    pub recovered: u64,
    #[serde(flatten)]
    pub observed: ObservedCalls,
    pub projects: Vec<GroupRow>,
    pub hosts: Vec<GroupRow>,
    /// The tool with the most violations comes first.
    pub tools: Vec<ToolRow>,
    pub keys: Vec<KeyRow>,
    /// Whether one of the lists above reached its size limit, and so lacks some names. The total
    /// counts are still right.
    pub truncated: bool,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Calls {
    pub allowed: u64,
    #[serde(flatten)]
    pub violations: Violations,
}

/// Calls or commands that broke a rule, by whether they were stopped or `--observe` let them run.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Violations {
    pub refused: u64,
    pub observed: u64,
}

impl Calls {
    pub fn count(&mut self, decision: Decision) {
        self.allowed += u64::from(decision == Decision::Allowed);
        self.violations.count(decision);
    }

    pub fn add(&mut self, other: Self) {
        self.allowed += other.allowed;
        self.violations.refused += other.violations.refused;
        self.violations.observed += other.violations.observed;
    }

    pub fn total(self) -> u64 {
        self.allowed + self.violations.total()
    }
}

impl Violations {
    pub fn count(&mut self, decision: Decision) {
        self.refused += u64::from(decision == Decision::Refused);
        self.observed += u64::from(decision == Decision::Observed);
    }

    pub fn total(self) -> u64 {
        self.refused + self.observed
    }
}

/// What is known of the calls that `--observe` let run.
#[derive(Default, Serialize)]
pub struct ObservedCalls {
    pub blind: Blind,
    pub would_refuse: WouldRefuse,
    pub enforced: IfEnforced,
}

/// Calls that `--observe` let run before their schema was known.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Blind {
    pub right: u64,
    pub wrong: u64,
    /// The wrong calls whose server reported success, so that the agent saw no error.
    pub wrong_succeeded: u64,
    /// The log does not say whether these were right.
    pub unreviewed: u64,
}

/// For each mode of discovery: how many of the calls made under `--observe` it would have refused.
#[derive(Default, Serialize)]
pub struct WouldRefuse {
    pub strict: u64,
    pub auto_at_least: u64,
    /// The upper bound for `auto`. The log cannot tell the outcome of a call that has no review, so
    /// this counts each of those as refused.
    pub auto_at_most: u64,
}

/// What the user's own settings would have done with the calls made under `--observe`.
#[derive(Clone, Copy, Default, Serialize)]
pub struct IfEnforced {
    pub allowed: u64,
    pub ask: u64,
    pub refused: u64,
}

/// The calls of one project, or of one host.
#[derive(Serialize)]
pub struct GroupRow {
    /// The project's or host's name. It is `None` for guards whose `hello` record, which gives
    /// those names, is not in the log.
    pub name: Option<String>,
    #[serde(flatten)]
    pub calls: Calls,
}

#[derive(Default, Serialize)]
pub struct ToolRow {
    /// The tool's server, or `None` in the row of a meta-tool. For example, the time that a script
    /// takes is counted in the row of `run_slop`.
    pub server: Option<String>,
    pub tool: String,
    #[serde(flatten)]
    pub calls: Calls,
    /// The number of calls that the agent got wrong. A call that policy denied, or whose server was
    /// down, is not the agent's mistake and is left out.
    #[serde(skip)]
    pub wrong: u64,
    pub blind_right: u64,
    pub blind_wrong: u64,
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
