//! The rules for one tool, in their order: policy, discovery, and then its parameters.

use super::situation::Situation;
use super::{Judge, ToolFinding};
use crate::gate::memory::definition::Definition;
use crate::gate::memory::ledger::Shown;
use crate::gate::refusal::{Refusal, Rule};
use crate::schema::{Budget, Findings, Fit, Mode, Schema};
use crate::slop::suggestion::Suggestion;
use crate::slop::{CLI, CUSTOM, Target, is_builtin_server};

const CORRECT: &str = "Correct the parameters and retry.";

/// A tool that may run if its parameters fit its definition.
#[derive(Clone, Copy)]
pub struct Admitted<'g> {
    pub definition: &'g Definition,
}

impl<'g> Admitted<'g> {
    pub fn schema(&self) -> &'g Schema {
        self.definition.schema.as_ref().unwrap_or(Schema::absent())
    }
}

impl<'g> Judge<'g> {
    /// Applies policy and discovery. A tool that may run has no definition if none is to be had.
    pub(super) fn admit(
        &mut self,
        tool: &mut ToolFinding,
    ) -> Result<Option<Admitted<'g>>, Refusal> {
        self.apply_policy(&tool.target)?;
        if tool.target.server == CUSTOM && self.policy.restricts_tools() {
            self.body_of(tool)?;
        }
        let target = &tool.target;
        let is_exempt = self.policy.exemption(target).is_some();
        let is_shown = matches!(
            self.ledger.shown(target),
            Some(Shown::Schema { after }) if is_exempt || after < self.pending.position
        );
        if !is_shown {
            return if is_exempt { Ok(None) } else { Err(self.refuse_unshown(target)) };
        }
        let definition = match self.catalog.current_definition(target) {
            Some(definition) => Some(definition),
            None if target.server == CLI => None,
            None => match self.classify(target) {
                Situation::NotShown | Situation::Unconfirmed { .. } => {
                    self.catalog.definition(target)
                }
                _ if is_exempt => None,
                situation => return Err(self.refuse_in(&situation, target)),
            },
        };
        tool.unchecked = definition.is_none();
        Ok(definition.map(|definition| Admitted { definition }))
    }

    /// The parameter check, whose faults are kept in `tool` for the audit.
    pub(super) fn check(
        &mut self,
        tool: &mut ToolFinding,
        admitted: Admitted<'g>,
        run: impl FnOnce(&Schema, Mode, &mut Budget) -> Findings,
    ) -> Option<Refusal> {
        // slop-mcp checks a command-line tool's values itself, and places its positional arguments.
        let is_command_line = tool.target.server == CLI;
        let mode = if is_command_line { Mode::KeysOnly } else { Mode::Ordinary };
        let findings = run(admitted.schema(), mode, &mut self.budget);
        tool.unchecked |=
            findings.incomplete || (is_command_line && admitted.definition.schema.is_none());
        let rule = match findings.fit() {
            Fit::Fits | Fit::Unchecked | Fit::UndeclaredKeys => return None,
            Fit::InvalidValue => Rule::InvalidParameter,
            Fit::UnknownKey => Rule::UnknownParameter,
        };
        let refusal = if is_builtin_server(&tool.target.server) {
            self.with_hidden_keys(
                Refusal::new(rule, findings.explain_faults(), CORRECT),
                &tool.target,
            )
        } else {
            Refusal::new(rule, findings.explain(), CORRECT)
                .with_next([Suggestion::Show(tool.target.clone())])
        };
        if tool.faults.is_empty() {
            tool.faults = findings.faults;
        }
        Some(refusal)
    }

    pub(super) fn apply_policy(&self, target: &Target) -> Result<(), Refusal> {
        // Where it is open whether the server exists, policy holds for what would run in its place too.
        let fallback = target.fallback().filter(|_| !self.catalog.is_registered(&target.server));
        let denial =
            [target].into_iter().chain(&fallback).find_map(|target| self.policy.denial(target));
        denial.map_or(Ok(()), |denial| Err(Refusal::denied(denial)))
    }
}
