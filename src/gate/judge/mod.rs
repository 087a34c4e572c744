//! The rules, applied to one request in one conversation.

pub mod advice;
pub mod scripts;

use crate::gate::input::call::Execution;
use crate::gate::input::fields;
use crate::gate::memory::conversations::Conversations;
use crate::gate::memory::ledger::{Ledger, Shown};
use crate::gate::policy::{Denial, Policy};
use crate::gate::refusal::{Refusal, Rule};
use crate::schema::{ParameterFault, Reading, Schema};
use crate::slop::Target;
use crate::slop::suggestion::Suggestion;
use crate::wire::json::Json;

pub const SEEN_ELSEWHERE: &str = "shown to another conversation: before a /clear or compaction, or to \
     another agent. Each conversation and subagent discovers for itself.";

pub struct Judge<'g> {
    pub policy: &'g Policy,
    pub ledger: &'g Ledger,
    pub conversations: &'g Conversations,
    /// How many bytes the host had sent at the end of this request.
    pub position: u64,
}

/// The verdict on a request.
#[derive(Default)]
pub struct Judgement {
    pub refusal: Option<Refusal>,
    pub tools: Vec<Named>,
}

/// One tool that a request names, and what was found for it alone.
pub struct Named {
    pub target: Target,
    pub rule: Option<Rule>,
    pub faults: Vec<ParameterFault>,
    pub unchecked: bool,
}

impl Named {
    pub fn new(target: Target) -> Self {
        Self { target, rule: None, faults: Vec::new(), unchecked: false }
    }
}

impl<'g> Judge<'g> {
    pub fn execute(&self, execution: &Execution) -> Judgement {
        let mut tool = execution.target.clone().map(|target| Named::new(self.route(target)));
        let refusal = match (execution.wrong_field.as_deref().cloned(), &mut tool) {
            (Some(refusal), Some(tool)) => Some(self.with_discovery(refusal, &tool.target)),
            (None, Some(tool)) => self.call(tool, execution).err(),
            (refusal, None) => refusal,
        };
        Judgement { refusal, tools: tool.into_iter().collect() }
    }

    /// slop-mcp runs a `cli_` name as a command-line tool under any server that is not registered.
    fn route(&self, target: Target) -> Target {
        target.fallback().filter(|_| self.ledger.is_absent(&target.server)).unwrap_or(target)
    }

    /// Saves a round where the tool would be refused again once the form is right.
    fn with_discovery(&self, mut refusal: Refusal, target: &Target) -> Refusal {
        refusal.next = self.admit(target, false).err().map(|it| it.next).unwrap_or_default();
        refusal
    }

    fn call(&self, tool: &mut Named, execution: &Execution) -> Result<(), Refusal> {
        let admitted = self.admit(&tool.target, true).map_err(|mut refusal| {
            if refusal.rule != Rule::Denied && self.was_seen_elsewhere(&tool.target) {
                refusal.why += &format!(" Its schema was {SEEN_ELSEWHERE}");
            }
            refusal
        });
        let Some(schema) = admitted? else { return Ok(()) };
        if let Some(refusal) = fields::stray_key(&execution.stray_keys, schema) {
            return Err(refusal);
        }
        let parameters = execution.parameters();
        check(tool, schema, parameters, Reading::Values)
    }

    /// Policy and discovery. A tool that may run comes with its schema, if it has one.
    pub fn admit(&self, target: &Target, suggest: bool) -> Result<Option<&'g Schema>, Refusal> {
        if let Some(reason) = self.denial(target) {
            let why = format!("The user's policy does not let this tool run ({reason}).");
            let then =
                "Discovery will not help, nor will a script. Do without it, or ask the user.";
            return Err(Refusal::new(Rule::Denied, why, then));
        }
        let Some(tool) =
            self.ledger.tool(target).filter(|it| matches!(it.shown, Shown::Full { .. }))
        else {
            let exempt = self.policy.exemption(target).is_some();
            return if exempt {
                Ok(None)
            } else {
                Err(advice::unverified(self.ledger, target, suggest))
            };
        };
        if matches!(tool.shown, Shown::Full { after, .. } if self.position <= after)
            && self.policy.exemption(target).is_none()
        {
            let why = "It was sent before its schema had been delivered.";
            let refusal = Refusal::new(
                Rule::SchemaUnverified,
                why,
                "Then retry, with the keys that the schema names.",
            );
            return Err(Refusal { next: vec![Suggestion::Show(target.clone())], ..refusal });
        }
        tool.used.set(self.ledger.tick());
        Ok(tool.schema())
    }

    fn denial(&self, target: &Target) -> Option<Denial<'g>> {
        // `--exempt` lets a call through under a server that may not exist, and so be rerouted.
        let may_reroute =
            self.ledger.server(&target.server).is_none() && self.policy.exemption(target).is_some();
        let rerouted = || self.policy.denial(&target.fallback().filter(|_| may_reroute)?);
        self.policy.denial(target).or_else(rerouted)
    }

    pub fn was_seen_elsewhere(&self, target: &Target) -> bool {
        !self.ledger.has_shown(target)
            && self.conversations.ledgers().any(|ledger| ledger.has_shown(target))
    }
}

/// The parameter check, whose findings are kept in `tool` for the audit.
pub fn check(
    tool: &mut Named,
    schema: &Schema,
    parameters: Json<'_>,
    reading: Reading,
) -> Result<(), Refusal> {
    let findings = schema.check(parameters, reading);
    tool.unchecked |= findings.incomplete;
    if findings.faults.is_empty() {
        return Ok(());
    }
    let rule =
        if findings.has_unknown_key() { Rule::UnknownParameter } else { Rule::InvalidParameter };
    let refusal = Refusal::new(rule, findings.explain(), "Correct the parameters and retry.");
    if tool.faults.is_empty() {
        tool.faults = findings.faults;
    }
    Err(Refusal { next: vec![Suggestion::Show(tool.target.clone())], ..refusal })
}
