//! What the policy says of one tool or action, and by which globs.

use std::fmt;

use serde::Serialize;

use super::table;
use crate::audit::fields::Rule;
use crate::gate::Preview;
use crate::gate::policy::{Denial, Glob, Policy, Source, ToolPattern, is_meta_tool};
use crate::slop::{CUSTOM, Target};

#[derive(Serialize)]
pub struct Verdict<'p> {
    server: String,
    tool: String,
    #[serde(rename = "verdict")]
    outcome: Outcome,
    #[serde(rename = "rules")]
    globs: Vec<ListEntry<'p>>,
    /// The tool that decides the verdict, if that is not the tool that was asked about:
    /// - For a custom tool, it is a tool that the script calls.
    /// - For a tool such as `x/cli_say`, it is `cli/cli_say`. slop-mcp sends a name that starts
    ///   with `cli_` to its `cli` server if the named server does not exist.
    #[serde(skip_serializing_if = "Option::is_none")]
    through: Option<String>,
    /// The rule under which the gate would refuse the tool, such as `denied` or `tool-changed`.
    #[serde(skip_serializing_if = "Option::is_none")]
    refused_as: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Outcome {
    Allowed,
    Ask,
    Denied,
}

/// A glob from one of the policy's lists, such as `deny`, and where it was written.
#[derive(Serialize)]
pub struct ListEntry<'p> {
    key: &'static str,
    /// This is `None` if the entry stands for a whole `allow` list, none of whose globs matches.
    glob: Option<&'p ToolPattern>,
    source: &'p Source,
}

impl<'p> Verdict<'p> {
    /// Judges `target` as the gate would, and finds the globs behind the verdict.
    pub fn of(policy: &'p Policy, preview: &Preview, target: &Target) -> Self {
        let finding = preview.judge(target).filter(|_| !is_meta_tool(&target.server));
        let deciding_tool = finding.as_ref().and_then(|finding| {
            let mut needing_approval = finding.needing_approval.iter();
            let not_approved_in_advance =
                needing_approval.clone().find(|tool| policy.approval(tool).is_none());
            finding.denied.as_ref().or(not_approved_in_advance).or(needing_approval.next())
        });
        // The gate applies policy to a name such as `x/cli_say` and also to its fallback,
        // `cli/cli_say`. If no glob matches the name itself, the fallback caused the verdict, so
        // its globs are the ones to show.
        let fallback = deciding_tool
            .filter(|tool| policy.ask_glob(tool).is_none() && policy.denial(tool).is_none())
            .and_then(Target::fallback);
        let deciding_tool = fallback.as_ref().or(deciding_tool).unwrap_or(target);
        let (outcome, globs) = outcome_and_globs(policy, deciding_tool);
        let Target { server, tool } = target.clone();
        let through = (deciding_tool != target)
            .then(|| format!("{}/{}", deciding_tool.server, deciding_tool.tool));
        let refused_as = finding.as_ref().and_then(|finding| Some(finding.rule?.name()));
        if refused_as.is_some() && outcome != Outcome::Denied {
            // No glob denies the tool, so the gate refuses it for one of two other reasons:
            // - the tool, or a tool that it calls, differs from the lock file;
            // - it is a custom tool, and the gate cannot tell what its script calls.
            let outcome = Outcome::Denied;
            return Self { server, tool, outcome, globs: Vec::new(), through: None, refused_as };
        }
        Self { server, tool, outcome, globs, through, refused_as }
    }

    pub fn row(&self) -> [String; 3] {
        let mut reasons = Vec::from_iter(match &self.through {
            Some(tool) if self.server == CUSTOM => Some(format!("calls {tool}")),
            Some(tool) => Some(format!("runs as {tool} unless its server is registered")),
            None if self.outcome != Outcome::Denied || !self.globs.is_empty() => None,
            None if self.refused_as != Some(Rule::ToolChanged.name()) => {
                Some("the guard cannot tell which tools its body calls".into())
            }
            None if self.server == CUSTOM => Some("calls a tool that differs from the lock".into()),
            None => Some("differs from the lock".into()),
        });
        reasons.extend(self.globs.iter().map(ListEntry::to_string));
        [format!("{}/{}", self.server, self.tool), self.outcome.to_string(), reasons.join("; ")]
    }
}

/// Returns what the policy's lists say of `target` itself, leaving aside any tool that it calls.
fn outcome_and_globs<'p>(policy: &'p Policy, target: &Target) -> (Outcome, Vec<ListEntry<'p>>) {
    let is_action = is_meta_tool(&target.server);
    let (denial, ask_glob) = if is_action {
        (policy.action_denial(target), policy.action_ask_glob(target))
    } else {
        (policy.denial(target), policy.ask_glob(target))
    };
    match (denial, ask_glob) {
        (Some(Denial::Matches(glob)), _) => (Outcome::Denied, vec![ListEntry::new("deny", glob)]),
        (Some(Denial::NotAllowedBy(list)), _) => {
            (Outcome::Denied, vec![ListEntry { key: "allow", glob: None, source: &list[0].source }])
        }
        (None, Some(glob)) => match policy.approval(target) {
            Some(glob) => (Outcome::Allowed, vec![ListEntry::new("approve", glob)]),
            None => (Outcome::Ask, vec![ListEntry::new("ask", glob)]),
        },
        (None, None) if is_action => (Outcome::Allowed, Vec::new()),
        (None, None) => (Outcome::Allowed, permissions(policy, target)),
    }
}

/// The `allow`, `exempt` and `unchecked` globs that match `target`.
fn permissions<'p>(policy: &'p Policy, target: &Target) -> Vec<ListEntry<'p>> {
    let allowing = policy.allow.iter().filter(|glob| glob.pattern.matches(target));
    let exempting = policy.exemption(target).map(|glob| ListEntry::new("exempt", glob));
    let unchecked = policy.unchecked_by(target).map(|glob| ListEntry::new("unchecked", glob));
    allowing.map(|glob| ListEntry::new("allow", glob)).chain(exempting).chain(unchecked).collect()
}

impl<'p> ListEntry<'p> {
    pub fn new(key: &'static str, glob: &'p Glob) -> Self {
        Self { key, glob: Some(&glob.pattern), source: &glob.source }
    }
}

impl fmt::Display for Verdict<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&table([self.row()]))
    }
}

impl fmt::Display for ListEntry<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.source.describe(self.key, self.glob))
    }
}
