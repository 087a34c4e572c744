//! What the policy says of one tool or action, and by which rules.

use std::fmt;

use serde::Serialize;

use super::table;
use crate::gate::policy::{Denial, Glob, Policy, Source, is_meta_tool};
use crate::slop::Target;

#[derive(Serialize)]
pub struct Verdict<'p> {
    server: String,
    tool: String,
    #[serde(rename = "verdict")]
    outcome: Outcome,
    rules: Vec<Rule<'p>>,
    /// For a custom tool, the tool in its body that the rules matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    through: Option<String>,
}

/// The strictest is last.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Allowed,
    Ask,
    Denied,
}

#[derive(Serialize)]
pub struct Rule<'p> {
    key: &'static str,
    /// There is none where a tool is denied because no `allow` of this source matches it.
    glob: Option<&'p str>,
    source: &'p Source,
}

impl<'p> Verdict<'p> {
    pub fn of(policy: &'p Policy, target: &Target) -> Self {
        let is_action = is_meta_tool(&target.server);
        let (denial, question) = if is_action {
            (policy.action_denial(target), policy.action_question(target))
        } else {
            (policy.denial(target), policy.question(target))
        };
        let (outcome, rules) = match (denial, question) {
            (Some(Denial::Matches(glob)), _) => (Outcome::Denied, vec![Rule::new("deny", glob)]),
            (Some(Denial::NotAllowedBy(source)), _) => {
                (Outcome::Denied, vec![Rule { key: "allow", glob: None, source }])
            }
            (None, Some(glob)) => match policy.approval(target) {
                Some(glob) => (Outcome::Allowed, vec![Rule::new("approve", glob)]),
                None => (Outcome::Ask, vec![Rule::new("ask", glob)]),
            },
            (None, None) if is_action => (Outcome::Allowed, Vec::new()),
            (None, None) => (Outcome::Allowed, permissions(policy, target)),
        };
        let Target { server, tool } = target.clone();
        Self { server, tool, outcome, rules, through: None }
    }

    /// A custom tool fares no better than a tool that its body calls.
    pub fn with_call(self, policy: &'p Policy, called: &Target) -> Self {
        let Self { outcome, rules, .. } = Self::of(policy, called);
        if outcome <= self.outcome {
            return self;
        }
        Self { outcome, rules, through: Some(format!("{}/{}", called.server, called.tool)), ..self }
    }

    pub fn row(&self) -> [String; 3] {
        let outcome = match self.outcome {
            Outcome::Allowed => "allowed",
            Outcome::Ask => "ask",
            Outcome::Denied => "denied",
        };
        let mut reasons = Vec::from_iter(self.through.iter().map(|tool| format!("calls {tool}")));
        reasons.extend(self.rules.iter().map(Rule::to_string));
        [format!("{}/{}", self.server, self.tool), outcome.into(), reasons.join("; ")]
    }
}

/// The `allow`, `exempt` and `unchecked` globs that match `target`.
fn permissions<'p>(policy: &'p Policy, target: &Target) -> Vec<Rule<'p>> {
    let allowing = policy.allow.iter().filter(|glob| glob.pattern.matches(target));
    let exempting = policy.exemption(target).map(|glob| Rule::new("exempt", glob));
    let unchecked = policy.unchecked_by(target).map(|glob| Rule::new("unchecked", glob));
    allowing.map(|glob| Rule::new("allow", glob)).chain(exempting).chain(unchecked).collect()
}

impl<'p> Rule<'p> {
    pub fn new(key: &'static str, glob: &'p Glob) -> Self {
        Self { key, glob: Some(glob.pattern.as_str()), source: &glob.source }
    }
}

impl fmt::Display for Verdict<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        table::write(out, [self.row()])
    }
}

impl fmt::Display for Rule<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let key = self.key;
        match (self.glob, self.source) {
            (Some(glob), Source::Flag) => write!(out, "--{key} {glob}"),
            (Some(glob), Source::File(path)) => {
                write!(out, "{key} \"{glob}\" in {}", path.display())
            }
            (None, source) => Denial::NotAllowedBy(source).fmt(out),
        }
    }
}
