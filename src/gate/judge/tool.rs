//! Applies the rules to one tool, in this order: policy, the lock, discovery and parameters.

use super::situation::Situation;
use super::{Judge, ToolFinding};
use crate::gate::memory::attempts::Attempt;
use crate::gate::memory::definition::Definition;
use crate::gate::memory::ledger::Shown;
use crate::gate::policy::Denial;
use crate::gate::refusal::{Refusal, Rule, Told};
use crate::gate::settings::Discovery;
use crate::schema::{Budget, CheckResult, Fit, Mode, Schema};
use crate::slop::discovery::State;
use crate::slop::suggestion::Suggestion;
use crate::slop::{CLI, CUSTOM, Target, is_builtin_server};
use crate::text::{clip, escape_controls};
use crate::wire::json::{Json, quote};

/// A tool that has passed `Judge::admit`, with the definition to check its parameters against.
#[derive(Clone, Copy)]
pub struct Admitted<'g> {
    pub definition: &'g Definition,
    pub sight: Sight,
}

/// Whether the conversation has seen a tool's schema, and what follows if not.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sight {
    Seen,
    /// The call is blind, but may run if it fits and the schema declares all of its keys. This is
    /// how `auto` treats a blind call.
    UnseenMayRun,
    /// The call is blind and will be refused. It is checked so that the refusal can say whether it
    /// fits. This is how `assist` treats a blind call.
    UnseenMustRefuse,
}

impl<'g> Admitted<'g> {
    pub fn schema(&self) -> &'g Schema {
        self.definition.schema.as_ref().unwrap_or(Schema::absent())
    }
}

impl<'g> Judge<'g> {
    /// Applies policy, the lock and discovery. `Ok(None)` means that the tool may run with no check
    /// of its parameters.
    pub(super) fn admit(
        &mut self,
        tool: &mut ToolFinding,
        parameters: Json<'_>,
    ) -> Result<Option<Admitted<'g>>, Refusal> {
        self.apply_policy(tool)?;
        self.apply_lock(tool, self.policy.exemption(&tool.target).is_some())?;
        if tool.target.server == CUSTOM && self.policy.restricts_tools() {
            self.check_custom_body(tool)?;
        } else if tool.target.server == CUSTOM && self.settings.lock.is_some() {
            // Policy restricts no tools, so the script is read only to find calls of tools that
            // differ from the lock. Other refusals, such as for an unreadable script, are ignored.
            let refusal = self.check_custom_body(tool).err();
            refusal.filter(|refusal| refusal.rule == Rule::ToolChanged).map_or(Ok(()), Err)?;
        }
        self.apply_discovery(tool, parameters)
    }

    /// Refuses a blind call, or admits it, according to the `discovery` and `exempt` settings.
    fn apply_discovery(
        &mut self,
        tool: &mut ToolFinding,
        parameters: Json<'_>,
    ) -> Result<Option<Admitted<'g>>, Refusal> {
        let target = &tool.target;
        if self.has_seen_schema(target) {
            return self.admit_with_definition(tool, Sight::Seen, parameters);
        }
        if let Some(glob) = self.policy.exemption(target) {
            tool.glob.get_or_insert_with(|| glob.pattern.to_string());
            return Ok(None);
        }
        // An earlier refusal may have offered this tool in place of a wrong name, and listed its
        // keys. The agent then knows the keys, so `assist` need not refuse it again to show them.
        let was_offered = self.attempts.contains(&Attempt::Offered(target.clone()));
        let is_assist = self.discovery == Discovery::Assist;
        if self.discovery == Discovery::Auto || (is_assist && was_offered) {
            return self.admit_with_definition(tool, Sight::UnseenMayRun, parameters);
        }
        match (self.classify(target), self.catalog.definition(target)) {
            (Situation::Available, Some(definition)) if is_assist => {
                Ok(Some(Admitted { definition, sight: Sight::UnseenMustRefuse }))
            }
            (situation, _) => Err(self.refuse(tool, situation, parameters)),
        }
    }

    /// Whether the conversation was shown the tool's schema before the host sent this call. The
    /// order matters because a model can send `get_metadata` and the call together, and has then
    /// guessed the keys. An exempt tool may be called blind, so for it the order is ignored.
    fn has_seen_schema(&self, target: &Target) -> bool {
        let Some(Shown::Schema { position }) = self.ledger.shown(target) else { return false };
        position < self.pending.position || self.policy.exemption(target).is_some()
    }

    /// Admits the tool with its current definition. If the catalog has none, `classify` asks for a
    /// lookup, and the call is judged again afterwards. The result is then provisional, and stands
    /// only if the lookup does not help: the call is checked against a definition that is in doubt,
    /// admitted unchecked, or refused.
    fn admit_with_definition(
        &mut self,
        tool: &mut ToolFinding,
        sight: Sight,
        parameters: Json<'_>,
    ) -> Result<Option<Admitted<'g>>, Refusal> {
        let (target, is_seen) = (&tool.target, sight == Sight::Seen);
        if let Some(definition) = self.catalog.current_definition(target) {
            return Ok(Some(Admitted { definition, sight }));
        }
        // A `cli` tool's keys are only in slop-mcp's config files, so no lookup could find them.
        if is_seen && target.server == CLI {
            tool.unchecked = true;
            return Ok(None);
        }
        let old = self.catalog.definition(target).map(|definition| Admitted { definition, sight });
        let admitted = match self.classify(target) {
            Situation::Available | Situation::MaybeMissing if is_seen || old.is_some() => old,
            // The server lists no tools, so it has probably crashed. The call is let through on
            // purpose, because slop-mcp restarts such a server only after a call to it has failed.
            Situation::Outage(server) if server.state == State::Empty && old.is_some() => old,
            _ if self.policy.exemption(target).is_some() => None,
            situation => return Err(self.refuse(tool, situation, parameters)),
        };
        // Even a check against a definition that is in doubt is recorded as incomplete.
        tool.unchecked = true;
        Ok(admitted)
    }

    /// Checks one call's parameters, and returns its refusal, if any. A script may call a tool many
    /// times, so `tool` keeps only the first faults that are found, for the audit.
    pub(super) fn check(
        &mut self,
        tool: &mut ToolFinding,
        admitted: Admitted<'g>,
        run: impl FnOnce(&Schema, Mode, &mut Budget) -> CheckResult,
    ) -> Option<Refusal> {
        // The `unchecked` setting skips the check. It does not excuse a blind call under `assist`,
        // which goes on to be refused below.
        if let Some(glob) = self.policy.unchecked_by(&tool.target)
            && admitted.sight != Sight::UnseenMustRefuse
        {
            tool.unchecked = true;
            tool.glob.get_or_insert_with(|| glob.pattern.to_string());
            return None;
        }
        let is_command_line = tool.target.server == CLI;
        let has_schema = admitted.definition.schema.is_some();
        let mode = match admitted.sight {
            // A `cli` tool is a command line that slop-mcp runs. slop-mcp checks its values and
            // assigns its positional arguments, so the guard checks only the keys.
            _ if is_command_line && has_schema => Mode::KeysOnly,
            Sight::UnseenMayRun | Sight::UnseenMustRefuse => Mode::EveryKeyDeclared,
            Sight::Seen => Mode::Ordinary,
        };
        let result = run(admitted.schema(), mode, &mut self.budget);
        tool.unchecked |= result.incomplete || (is_command_line && !has_schema);
        let target = &tool.target;
        // A script may call the tool many times. `tool.rule` is `None` until one of those calls has
        // been refused, when the caller sets it.
        let is_first_refusal = tool.rule.is_none();
        let refusal = match (result.fit(), admitted.sight) {
            // `assist` refuses a blind call even if it fits, and shows the schema once per tool.
            (_, Sight::UnseenMustRefuse) if is_first_refusal => {
                self.refuse_blind_call(target, &result)
            }
            (Fit::Unchecked | Fit::UndeclaredKeys, Sight::UnseenMayRun) => {
                self.refuse_blind_call(target, &result)
            }
            (Fit::UnknownKey | Fit::InvalidValue, _) => {
                self.refuse_parameters(target, admitted, &result)
            }
            (Fit::Fits | Fit::Unchecked | Fit::UndeclaredKeys, _) => return None,
        };
        let refusal = self.note_faults(refusal, target, &result);
        if tool.faults.is_empty() {
            tool.faults = result.faults;
        }
        Some(refusal)
    }

    /// Attaches the faulty keys to the refusal, so that the gate remembers them as an attempt. If
    /// the same keys were refused before, the schema itself may be wrong, so the refusal also
    /// mentions the `unchecked` setting.
    fn note_faults(&self, mut refusal: Refusal, target: &Target, result: &CheckResult) -> Refusal {
        let keys: Vec<String> = result.faults.iter().map(|fault| fault.key.clone()).collect();
        if keys.is_empty() {
            return refusal;
        }
        let attempt = Attempt::WrongKeys(target.clone(), keys);
        if self.attempts.contains(&attempt) {
            let glob = quote(&globset::escape(&format!("{}/{}", target.server, target.tool)));
            refusal.then = format!(
                "{} If you are sure that the schema is wrong, tell the user that they can add \
                 unchecked = [{}] to the guard's settings in \
                 ~/.config/slop-mcp-guard/config.toml. Leave that edit to them.",
                refusal.then,
                escape_controls(&clip(&glob, 300))
            )
            .into();
        }
        refusal.remembering(Told::Attempt(attempt))
    }

    fn refuse_parameters(
        &mut self,
        target: &Target,
        admitted: Admitted<'_>,
        result: &CheckResult,
    ) -> Refusal {
        let is_unknown = matches!(result.fit(), Fit::UnknownKey);
        let rule = if is_unknown { Rule::UnknownParameter } else { Rule::InvalidParameter };
        // A schema from the cache file may be outdated, so the call is refused only after a refresh
        // has had the chance to replace it.
        if admitted.definition.is_from_cache_file {
            self.request_refresh(&target.server);
        }
        let refusal = |why: String| Refusal::new(rule, why, "Correct the parameters and retry.");
        let show = [Suggestion::Show(target.clone())];
        if let Some(server) =
            self.catalog.server(&target.server).filter(|it| it.state == State::Empty)
        {
            // The server lists no tools, so it may have crashed, and may come back with another
            // schema. The refusal therefore advises a reconnect instead of a correction.
            let outage = self.outage(target, server);
            let why = format!("{}\n{}", result.explain_faults(), outage.why);
            Refusal { rule, why, ..outage }
        } else if admitted.sight != Sight::Seen {
            self.with_signature(refusal(result.explain_faults()).with_next(show), target)
        } else if is_builtin_server(&target.server) {
            self.with_builtin_signature(refusal(result.explain_faults()), target)
        } else {
            refusal(result.explain()).with_next(show)
        }
    }

    pub(super) fn apply_policy(&self, tool: &mut ToolFinding) -> Result<(), Refusal> {
        let target = &tool.target;
        // If no server `x` exists, slop-mcp runs `x/cli_say` as `cli/cli_say`. So policy is applied
        // to both names, unless `x` is known to be registered.
        let fallback = target.fallback().filter(|_| !self.catalog.is_registered(&target.server));
        let names = || [target].into_iter().chain(&fallback);
        let (denied, denial) =
            names().find_map(|name| Some((name.clone(), self.policy.denial(name)?))).unzip();
        let ask_glob = names().find_map(|target| self.policy.ask_glob(target));
        tool.denied = denied;
        match (denial, ask_glob) {
            (Some(denial @ Denial::NotAllowedBy(list)), _) => {
                return Err(self.with_allow_globs(tool.deny(denial), &tool.target, list));
            }
            (Some(denial), _) => return Err(tool.deny(denial)),
            (None, Some(glob)) => tool.require_approval(glob),
            (None, None) => {}
        }
        Ok(())
    }
}
