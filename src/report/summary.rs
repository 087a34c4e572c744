//! The data of the report's summary. `--json` prints it for other programs to read, so fields may
//! be added but never renamed or removed.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::audit::fields::Decision;

#[derive(Default, Serialize)]
pub struct Summary {
    pub records: u64,
    pub skipped_lines: u64,
    /// How many guard processes wrote the records.
    pub guards: usize,
    /// The time of the earliest record.
    pub first: Option<String>,
    /// The time of the latest record.
    pub last: Option<String>,
    pub calls: Calls,
    /// How many calls and shell commands broke each rule.
    pub rules: BTreeMap<String, Violations>,
    /// For each rule, how many calls and shell commands were refused, or would have been refused
    /// without `--observe`. The counts in `rules` can be higher, because `--observe` records every
    /// blind call as a violation, even if `discovery = "auto"` would let it run.
    #[serde(skip)]
    pub enforced_rules: BTreeMap<String, u64>,
    pub shell_commands: Violations,
    /// How often slop-mcp exited with an error while the host was still using it.
    pub crashes: u64,
    /// Refusals after which the same conversation ran the same tool successfully.
    pub recovered: u64,
    #[serde(flatten)]
    pub observed: ObservedCalls,
    pub projects: Vec<GroupRow>,
    pub hosts: Vec<GroupRow>,
    /// The tool with the most violations comes first.
    pub tools: Vec<ToolRow>,
    /// The parameter faults, with the most frequent first.
    pub keys: Vec<KeyRow>,
    /// Whether a list such as `tools` or `keys` reached its limit, and lacks rows. `calls` is
    /// complete even then.
    pub truncated: bool,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Calls {
    pub allowed: u64,
    #[serde(flatten)]
    pub violations: Violations,
}

/// Counts of calls or shell commands that broke a rule. `observed` ones ran under `--observe`.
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

/// The blind calls that `--observe` let run. A call is wrong if its review found a mistake, and
/// right if not. It is neither if its server was down or its tool differs from the lock.
///
/// `wrong` also includes calls that were not blind and were allowed at first, but failed their
/// review, for example because the schema that the agent saw was out of date.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Blind {
    pub right: u64,
    pub wrong: u64,
    /// The wrong calls whose server reported success, so that the agent saw no error.
    pub wrong_succeeded: u64,
    /// The calls that have no review, and so may have been right or wrong.
    pub unreviewed: u64,
}

/// How many of the calls made under `--observe` would have been refused with `discovery` set to
/// `strict`, and with it set to `auto`.
#[derive(Default, Serialize)]
pub struct WouldRefuse {
    pub strict: u64,
    pub auto_at_least: u64,
    /// The upper bound for `auto`, which assumes that every blind call without a review is refused.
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
    /// The project's or host's name. It is `None` if the log has no `hello` record that gives it.
    pub name: Option<String>,
    #[serde(flatten)]
    pub calls: Calls,
}

#[derive(Default, Serialize)]
pub struct ToolRow {
    /// This is `None` in the row of a meta-tool, such as `run_slop`.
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
