//! The rules, applied to one call in one conversation.
//!
//! A judge changes nothing. It gives a decision on what is known, and names the lookups that could
//! make it a better one. The gate then holds the call, and has it judged again.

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

/// Only this many wrong names in one script get a list of similar tools, because ranking is slow.
const MAX_WRONG_NAMES: usize = 10;

pub struct Judge<'g> {
    settings: &'g Settings,
    policy: &'g Policy,
    discovery: Discovery,
    /// Whether `observe` is on. The call then waits for no lookup, so a missing definition, such as
    /// a custom tool's script, is no reason to refuse it.
    is_observing: bool,
    catalog: &'g Catalog,
    conversations: &'g Conversations,
    ledger: &'g Ledger,
    attempts: &'g Attempts,
    pending: &'g PendingCall,
    wanted: BTreeMap<Subject, Patience>,
    wanted_files: Option<WantedFiles>,
    /// The limit on the work of checking parameters, shared by all the tools that the call names.
    budget: Budget,
    name_hints_left: usize,
    /// The signatures that the refusal holds so far.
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
            // `observe` judges as `strict`, which refuses the most. The call's review then tells
            // what the other modes would have done.
            discovery: if settings.observe { Discovery::Strict } else { settings.discovery },
            is_observing: settings.observe,
            catalog,
            conversations,
            ledger: &conversation.ledger,
            attempts: &conversation.attempts,
            pending,
            wanted: BTreeMap::new(),
            wanted_files: None,
            budget: Budget::default(),
            name_hints_left: MAX_WRONG_NAMES,
            signatures: BTreeMap::new(),
        }
    }

    /// Judges a call that has run under `--observe` as the mode `discovery` would have.
    pub fn in_hindsight(self, discovery: Discovery) -> Self {
        Self { discovery, is_observing: false, ..self }
    }

    /// Applies the rules. Returns `None` for a call that they do not cover, such as a search.
    pub fn assess(mut self) -> Option<Assessment> {
        let intent = &self.pending.call.intent;
        let (via, (mut refusal, tools)) = match intent {
            Intent::Execute(execution) => (Via::ExecuteTool, self.execution(execution)),
            Intent::RunScript(run) => (Via::RunSlop, self.script_run(run)),
            Intent::Manage(action) => (Via::of_action(&action.name), self.action(action)?),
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
        if self.wanted.contains_key(&Subject::Servers) {
            // The list of servers is looked up first, since it may make the other lookups needless.
            self.wanted.retain(|subject, _| *subject == Subject::Servers);
        } else if refusal.as_ref().is_some_and(|refusal| refusal.rule == Rule::Denied) {
            // A denied call gets no lookup, because a lookup can start a server.
            self.wanted.clear();
        }
        Some(Assessment {
            via,
            operation,
            refusal,
            tools,
            wanted: self.wanted,
            wanted_files: self.wanted_files,
        })
    }

    /// Judges an action such as `manage_mcps/reconnect`. Returns `None` if it defines no tool, and
    /// policy does not name it.
    fn action(&mut self, action: &Action) -> Option<(Option<Refusal>, Vec<ToolFinding>)> {
        let mut finding = ToolFinding::new(action.name.clone());
        if let Some(denial) = self.policy.action_denial(&action.name) {
            return Some((Some(finding.deny(denial)), vec![finding]));
        }
        let ask_glob = self.policy.action_question(&action.name);
        let (refusal, mut tools) = match &action.change {
            Change::Define { tools, .. } => self.custom_tool_definitions(tools),
            _ => ask_glob.map(|_| (None, Vec::new()))?,
        };
        // Defining a custom tool runs nothing, so the user is not asked now about the tools that it
        // calls. They are asked when the custom tool is called.
        for tool in &mut tools {
            tool.needing_approval.clear();
        }
        if let Some(glob) = ask_glob {
            finding.ask(glob);
            tools.insert(0, finding);
        }
        Some((refusal, tools))
    }

    /// Judges an `execute_tool`.
    fn execution(&mut self, execution: &Execution) -> (Option<Refusal>, Vec<ToolFinding>) {
        let field_refusal = execution.wrong_field.as_deref().cloned();
        let Some(target) = &execution.target else { return (field_refusal, Vec::new()) };
        let mut tool = ToolFinding::new(self.route(target));
        let outcome = self.admit(&mut tool, execution.parameters());
        let admitted = outcome.as_ref().ok().copied().flatten();
        let field_refusal =
            field_refusal.or_else(|| fields::stray_key(&execution.stray_keys, admitted?.schema()));
        let refusal = match (field_refusal, outcome) {
            (None, Ok(_)) => admitted.and_then(|it| self.parameters(&mut tool, it, execution)),
            (None, Err(refusal)) => Some(refusal),
            // Once the agent has mended the wrong field, the call would be refused for another
            // reason. Both are told now, which saves a turn.
            (Some(field_refusal), Err(later)) => Some(field_refusal.with_advice_of(later)),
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

    /// Checks the parameters of an `execute_tool`. slop-mcp checks them too, against the schema
    /// that it saw when it connected. If the server has since renamed a key, slop-mcp demands the
    /// old name, which the guard may refuse as unknown. The refusal then advises a reconnect, which
    /// updates slop-mcp's schema.
    fn parameters(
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
        // The server has renamed a key if slop-mcp asked for it in an earlier error, and the
        // current schema lacks it. For a call that is refused anyway, any such key is reported. A
        // call that fits is refused only if it lacks a key that slop-mcp requires, since slop-mcp
        // would reject it again.
        let is_renamed = |key: &&String| !admitted.schema().declares(key);
        let renamed = if refusal.is_some() {
            complaint.missing.iter().chain(&complaint.suggested).find(is_renamed)
        } else {
            complaint.missing.iter().filter(is_renamed).find(|key| parameters.get(key).is_none())
        };
        renamed.map(|key| self.renamed_key(&tool.target, key)).or(refusal)
    }

    /// The tool that slop-mcp will really run. That is `target`, unless its server does not exist
    /// and its name begins with `cli_`: slop-mcp then runs `cli/cli_say` in place of `x/cli_say`.
    fn route(&mut self, target: &Target) -> Target {
        let Some(fallback) = target.fallback() else { return target.clone() };
        self.look_up_whether_registered(&target.server);
        if self.catalog.is_absent(&target.server) { fallback } else { target.clone() }
    }
}
