//! Applies the rules to one call in one conversation.
//!
//! A judge changes nothing and does no I/O. It decides on what is known, and names the lookups that
//! could change its decision. The gate makes those lookups while it holds the call, and then has
//! the call judged again.

mod advice;
mod assessment;
mod assist;
mod lock;
mod scripts;
mod situation;
mod tally;
mod tool;
mod wanted;
mod wrong_names;

use std::collections::BTreeMap;

pub use assessment::{Assessment, Operation, ToolFinding};
use tool::{Admitted, Sight};
pub use wanted::Patience;

use super::held::PendingCall;
use super::input::call::{Execution, Intent};
use super::input::fields;
use super::input::files::WantedFiles;
use super::memory::attempts::Attempts;
use super::memory::catalog::Catalog;
use super::memory::conversations::Conversations;
use super::memory::ledger::Ledger;
use super::policy::Policy;
use super::record::Via;
use super::refusal::{Refusal, Rule};
use super::settings::{Discovery, Settings};
use crate::schema::Budget;
use crate::slop::Target;
use crate::slop::call::{Action, Change};
use crate::slop::discovery::Subject;

/// Only this many wrong names in one script get a hint, such as a list of similar tools, because
/// ranking tools is slow.
const MAX_WRONG_NAMES: usize = 10;

pub struct Judge<'g> {
    settings: &'g Settings,
    policy: &'g Policy,
    discovery: Discovery,
    /// Whether the gate will make the lookups that this judge asks for, and then judge the call
    /// again. It is false in a preview, and in the first judgement under `observe`. Such a
    /// judgement cannot wait for missing facts, and no agent sees it, so the judge does not:
    /// - refuse a custom tool because its script has not been looked up;
    /// - compare a definition that is in doubt with the lock;
    /// - rank similar tools for a wrong name.
    waits_for_lookups: bool,
    catalog: &'g Catalog,
    conversations: &'g Conversations,
    ledger: &'g Ledger,
    attempts: &'g Attempts,
    pending: &'g PendingCall,
    wanted_lookups: BTreeMap<Subject, Patience>,
    wanted_files: Option<WantedFiles>,
    /// The limit on the work of checking parameters, shared by all the tools that the call names.
    budget: Budget,
    /// How many more wrong names may get a hint. It counts down from `MAX_WRONG_NAMES`.
    name_hints_left: usize,
    /// The signatures that have been built for this call's refusal so far.
    signatures: BTreeMap<Target, String>,
}

impl<'g> Judge<'g> {
    pub fn new(
        settings: &'g Settings,
        catalog: &'g Catalog,
        conversations: &'g Conversations,
        pending: &'g PendingCall,
    ) -> Self {
        let conversation = conversations.get(pending.conversation);
        Self {
            settings,
            policy: &settings.policy,
            // Under `observe`, the call is judged by `strict`, so that every blind call is
            // recorded. `review.rs` later works out what the other modes would have done.
            discovery: if settings.observe { Discovery::Strict } else { settings.discovery },
            waits_for_lookups: !settings.observe,
            catalog,
            conversations,
            ledger: &conversation.ledger,
            attempts: &conversation.attempts,
            pending,
            wanted_lookups: BTreeMap::new(),
            wanted_files: None,
            budget: Budget::default(),
            name_hints_left: MAX_WRONG_NAMES,
            signatures: BTreeMap::new(),
        }
    }

    /// Sets the judge up to review a call that has already run under `observe`. The judge then
    /// decides as if `observe` were off, in the given mode.
    pub fn for_review(self, discovery: Discovery) -> Self {
        Self { discovery, waits_for_lookups: true, ..self }
    }

    /// Sets the judge up for a preview, which makes no lookups. The catalog may then lack something
    /// that a real call would wait for, such as a custom tool's script, and the judge does not
    /// refuse the call for that.
    pub fn without_lookups(self) -> Self {
        Self { waits_for_lookups: false, ..self }
    }

    /// Applies the rules. Returns `None` for a call that they do not cover, such as a search.
    pub fn assess(mut self) -> Option<Assessment> {
        let intent = &self.pending.call.intent;
        let (via, (mut refusal, tools)) = match intent {
            Intent::Execute(execution) => (Via::ExecuteTool, self.judge_execution(execution)),
            Intent::RunScript(run) => (Via::RunSlop, self.judge_run(run)),
            Intent::Manage(action) => (Via::of_action(&action.name), self.judge_action(action)?),
            Intent::Discover(_) | Intent::HookEvent(_) | Intent::Other => return None,
        };
        if let Some(refusal) = refusal.as_mut().filter(|it| it.rule.is_about_discovery()) {
            self.merge_suggestions(refusal);
        }
        let operation = match (intent, tools.first()) {
            (Intent::RunScript(_), _) => Operation::Script,
            (Intent::Manage(action), first)
                if first.is_none_or(|tool| tool.target != action.name) =>
            {
                Operation::DefineTools
            }
            (_, Some(tool)) => Operation::Tool(tool.target.clone()),
            (_, None) => Operation::Unnamed,
        };
        if self.wanted_lookups.contains_key(&Subject::Servers) {
            // The list of servers is looked up first, and alone, because its answer may make the
            // other lookups unnecessary.
            self.wanted_lookups.retain(|subject, _| *subject == Subject::Servers);
        } else if refusal.as_ref().is_some_and(|refusal| refusal.rule == Rule::Denied) {
            // Nothing else is looked up for a denied call, because a lookup can start a server.
            self.wanted_lookups.clear();
        }
        Some(Assessment {
            via,
            operation,
            refusal,
            tools,
            wanted_lookups: self.wanted_lookups,
            wanted_files: self.wanted_files,
        })
    }

    /// Judges an action such as `manage_mcps/reconnect`. Returns `None` for an action that neither
    /// defines custom tools nor matches `deny` or `ask`.
    fn judge_action(&mut self, action: &Action) -> Option<(Option<Refusal>, Vec<ToolFinding>)> {
        let mut finding = ToolFinding::new(action.name.clone());
        if let Some(denial) = self.policy.action_denial(&action.name) {
            return Some((Some(finding.deny(denial)), vec![finding]));
        }
        let ask_glob = self.policy.action_ask_glob(&action.name);
        let (refusal, mut tools) = match &action.change {
            Change::Define { tools, .. } => self.judge_custom_tools(tools),
            _ => ask_glob.map(|_| (None, Vec::new()))?,
        };
        // Defining a custom tool runs nothing. So the user is asked about the tools in its script
        // only later, when the custom tool is called.
        for tool in &mut tools {
            tool.needing_approval.clear();
        }
        if let Some(glob) = ask_glob {
            finding.require_approval(glob);
            tools.insert(0, finding);
        }
        Some((refusal, tools))
    }

    fn judge_execution(&mut self, execution: &Execution) -> (Option<Refusal>, Vec<ToolFinding>) {
        // This refusal is for a mistake in the fields of `execute_tool` itself, such as writing
        // `args` for `parameters`.
        let field_refusal = execution.field_refusal.as_deref().cloned();
        let Some(target) = &execution.target else { return (field_refusal, Vec::new()) };
        let mut tool = ToolFinding::new(self.route(target));
        let outcome = self.admit(&mut tool, execution.parameters());
        let admitted = outcome.as_ref().ok().copied().flatten();
        let field_refusal = field_refusal
            .or_else(|| fields::check_stray_keys(&execution.stray_keys, admitted?.schema()));
        let refusal = match (field_refusal, outcome) {
            (None, Ok(_)) => admitted.and_then(|it| self.check_call(&mut tool, it, execution)),
            (None, Err(refusal)) => Some(refusal),
            // The call has a wrong field, and would still be refused once that is fixed. The
            // refusal gives the advice for both problems, which saves a turn.
            (Some(field_refusal), Err(later)) => Some(field_refusal.with_advice_of(later)),
            // Likewise, a blind call with a wrong field also gets the advice for a blind call.
            (Some(field_refusal), Ok(Some(admitted))) if admitted.sight != Sight::Seen => {
                let situation = self.classify(&tool.target);
                let later = self.refuse(&mut tool, situation, execution.parameters());
                Some(field_refusal.with_advice_of(later))
            }
            (field_refusal, Ok(_)) => field_refusal,
        };
        tool.rule = refusal.as_ref().map(|refusal| refusal.rule);
        (refusal, vec![tool])
    }

    /// Checks the parameters of an `execute_tool`.
    ///
    /// This also handles a running server that renames a key, say `file` to `path`. slop-mcp checks
    /// calls against the schema that it saw when it connected, so it still demands `file`, which
    /// the guard now refuses. Only a reconnect helps, and the refusal says so.
    fn check_call(
        &mut self,
        tool: &mut ToolFinding,
        admitted: Admitted<'g>,
        execution: &Execution,
    ) -> Option<Refusal> {
        let parameters = execution.parameters();
        let refusal = self.check(tool, admitted, |schema, mode, budget| {
            schema.check_call(parameters, mode, budget)
        });
        let is_checked = self.policy.unchecked_by(&tool.target).is_none();
        let complaint = admitted.definition.key_complaint.as_ref().filter(|_| is_checked);
        let Some(complaint) = complaint else { return refusal };
        // `complaint` holds the keys that slop-mcp asked for when it rejected an earlier call. If
        // the current schema no longer declares one of them, that key has been renamed.
        let is_renamed = |key: &&String| !admitted.schema().declares(key);
        let renamed = if refusal.is_some() {
            complaint.missing.iter().chain(&complaint.suggested).find(is_renamed)
        } else {
            // The guard found no fault, but slop-mcp still rejects a call without the old key.
            complaint.missing.iter().filter(is_renamed).find(|key| parameters.get(key).is_none())
        };
        renamed.map(|key| self.renamed_key(&tool.target, key)).or(refusal)
    }

    /// Returns the tool that slop-mcp will really run, which is usually `target`. But if no server
    /// `x` exists, slop-mcp runs `x/cli_say` as `cli/cli_say`, because of the prefix `cli_`.
    fn route(&mut self, target: &Target) -> Target {
        let Some(fallback) = target.fallback() else { return target.clone() };
        self.look_up_whether_registered(&target.server);
        if self.catalog.is_absent(&target.server) { fallback } else { target.clone() }
    }
}
