//! Collects the refusals for the scripts of one request, and joins them into one refusal.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::ToolFinding;
use super::assist::RETRY_NOW;
use super::tool::Admitted;
use crate::gate::refusal::{Refusal, Rule};
use crate::slop::Target;

/// How many refusals under the rules of discovery, such as for an unseen schema, are listed in
/// full. The rest appear only as "and 3 more".
const MAX_DISCOVERY_REFUSALS: usize = 500;
/// The same limit for refusals under all other rules, such as for a wrong parameter.
const MAX_OTHER_REFUSALS: usize = 10;

/// Why a script is judged, which decides the rules that apply to it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Occasion {
    #[default]
    Run,
    /// The script is being defined as a custom tool, so it may name a server that is not yet
    /// registered.
    CustomToolDefinition,
    /// The script is the body of a custom tool that is being called. The agent did not write it for
    /// this call, so only policy and the lock apply.
    CustomToolRun,
}

/// What was found in the scripts of one request.
#[derive(Default)]
pub struct Tally<'g> {
    pub occasion: Occasion,
    /// The name by which a refusal refers to the script, such as a custom tool's name. It is `None`
    /// for the script of a `run_slop` call.
    pub script_name: Option<String>,
    pub tools: Vec<ToolFinding>,
    /// Each tool's index in `tools`, and the definition that its calls are checked against, if any.
    pub judged: HashMap<Target, (usize, Option<Admitted<'g>>)>,
    /// One refusal for each place in a script that breaks a rule, up to the limits above.
    refusals: Vec<Refusal>,
    /// How many refusals were added under each rule, including those that were past the limit.
    counts: BTreeMap<Rule, usize>,
}

impl Tally<'_> {
    pub fn new(occasion: Occasion) -> Self {
        Self { occasion, ..Self::default() }
    }

    pub fn place(&self, line: usize) -> String {
        self.script_name
            .as_ref()
            .map_or(format!("line {line}"), |name| format!("{name}, line {line}"))
    }

    /// Whether the limit is reached, so that another wrong parameter would not be listed.
    pub fn is_full_of_other_refusals(&self) -> bool {
        self.count(|rule| !rule.is_about_discovery()) >= MAX_OTHER_REFUSALS
    }

    fn count(&self, is_counted: impl Fn(Rule) -> bool) -> usize {
        self.counts.iter().filter(|(rule, _)| is_counted(**rule)).map(|(_, count)| count).sum()
    }

    pub fn add(&mut self, refusal: Refusal) {
        let has_room = match refusal.rule.is_about_discovery() {
            true => self.count(Rule::is_about_discovery) < MAX_DISCOVERY_REFUSALS,
            false => !self.is_full_of_other_refusals(),
        };
        *self.counts.entry(refusal.rule).or_default() += 1;
        // `finish` names the rule that comes first in `Rule`. So a refusal is kept even past the
        // limit if its rule comes before the rules of all those kept so far.
        if has_room || self.refusals.iter().all(|kept| refusal.rule < kept.rule) {
            self.refusals.push(refusal);
        }
    }

    /// Joins the refusals into one, under whichever of their rules comes first in [`Rule`].
    pub fn finish(mut self) -> (Option<Refusal>, Vec<ToolFinding>) {
        let Some(first) = self.refusals.iter().min_by_key(|refusal| refusal.rule) else {
            return (None, self.tools);
        };
        let mut whole = Refusal::new(first.rule, "None of it ran.", self.closing_advice());
        // If policy or the lock forbids a tool, the script's other problems are not worth listing.
        let is_forbidden = matches!(whole.rule, Rule::Denied | Rule::ToolChanged);
        let is_listed = |rule: Rule| !is_forbidden || rule == whole.rule;
        self.refusals.retain(|refusal| is_listed(refusal.rule));
        let left_out = self.count(is_listed) - self.refusals.len();
        let all = || self.refusals.iter();
        whole.next = all().flat_map(|refusal| &refusal.next).unique().cloned().collect();
        whole.signatures =
            all().flat_map(|refusal| &refusal.signatures).unique().cloned().collect();
        for refusal in self.refusals {
            whole.why += &format!("\n- {}", refusal.why.replace('\n', "\n  "));
            whole.to_remember.extend(refusal.to_remember);
        }
        if left_out > 0 {
            whole.why += &format!("\n- and {left_out} more");
        }
        (Some(whole), self.tools)
    }

    /// The closing sentence of the joined refusal, which has to be right for all of its parts.
    fn closing_advice(&self) -> &str {
        let all = || self.refusals.iter();
        // Prefer the advice of a refusal that shows no schema. A refusal that shows a schema says
        // to retry at once, which is wrong while the script has another kind of problem.
        let Some(first) = all().min_by_key(|refusal| (refusal.shows_schema(), refusal.rule)) else {
            return "";
        };
        let suggests_discovery = all().any(|refusal| !refusal.next.is_empty())
            && self.count(Rule::is_about_discovery) > 0;
        let discovery_cannot_help =
            matches!(first.rule, Rule::Denied | Rule::ToolChanged | Rule::ScriptUnverifiable);
        if discovery_cannot_help || self.refusals.len() == 1 {
            &first.then
        } else if suggests_discovery && all().any(Refusal::is_about_a_wrong_name) {
            "Then correct the script. Use a tool only if it does what you meant."
        } else if suggests_discovery {
            "Then retry, with the names and keys that they show."
        } else if first.shows_schema() && all().any(|other| other.then != first.then) {
            RETRY_NOW
        } else {
            &first.then
        }
    }
}
