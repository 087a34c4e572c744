//! `doctor` reports what `install` would change, and tries a blind call on each guarded entry.

mod probe;
mod settings;

use std::collections::{BTreeSet, HashMap};

pub use probe::Trust;
use probe::{Outcome, Probe};
pub use settings::add_findings_on_settings;

use super::plan::{Change, HostPlan, Place, Subplan};
use super::read::{Entry, Env, HostState, Machine, mentions_slop_mcp};
use super::report::{self, Finding, Output, Status};
use crate::slop::config::{self, Transport};
use crate::{shell, text};

const MAX_SERVERS_NAMED: usize = 10;

pub fn examine(env: &Env, machine: &Machine, plans: &[HostPlan<'_>], trust: Trust) -> Output {
    let (mut output, nested) = (Output::new(&env.paths), nested_servers(env));
    let mut prober =
        Prober { env, trust, has_nested_slop_mcp: !nested.is_empty(), outcomes: HashMap::new() };
    for plan in plans {
        let guarded = plan.state.entries().filter(|entry| entry.is_guarded());
        output.add(Some(plan.state.host), guarded.map(|entry| prober.try_entry(plan.state, entry)));
        output.add(Some(plan.state.host), examine_host(plan));
    }
    output.add(None, nested);
    for (path, reason) in config::unusable_files(&env.paths.working_directory) {
        let message = format!("the guard does not know what this file defines, because {reason}");
        output.add(None, [Finding::at(&Place::of_file(&path), Status::Note, message)]);
    }
    add_findings_on_settings(env, machine, &mut output);
    if !machine.chosen().flat_map(HostState::entries).any(Entry::is_slop_mcp)
        && !output.has_problem()
    {
        output.add(None, [report::nothing_found()]);
    }
    output
}

fn examine_host(plan: &HostPlan<'_>) -> Vec<Finding> {
    let (state, has_guard) = (plan.state, !plan.guarded.is_empty());
    let errors = report::file_errors(state, has_guard);
    let mut findings = findings_of(state, &plan.entries);
    let is_used = state.entries().any(|entry| entry.is_slop_mcp() && !state.is_turned_off(entry))
        || plan.steps().any(|step| matches!(step.change, Change::AddOverride(_)));
    if !is_used {
        let has_config =
            state.server_files.iter().any(|file| file.may_edit() && file.bytes.is_some());
        if has_config && findings.is_empty() && errors.is_empty() && !has_guard {
            findings.push(Finding::new(Status::Note, "no entry starts slop-mcp"));
        }
        return [findings, errors].concat();
    }
    let only_notes =
        |findings: &[Finding]| findings.iter().all(|found| found.status == Status::Note);
    if only_notes(&findings) && errors.is_empty() {
        findings.push(Finding::new(Status::Ok, "no unguarded copy was found"));
    }
    let mut of_hooks = findings_of(state, &plan.hooks);
    let is_readable = state.hook_files.iter().all(|file| file.error.is_none());
    if let Some(hooks) =
        state.host.hooks.as_ref().filter(|_| has_guard && is_readable && only_notes(&of_hooks))
    {
        of_hooks.push(Finding::new(Status::Ok, "the hooks are in place"));
        let review_reminder =
            format!("{} skips a hook until you have reviewed it there", state.host.title);
        of_hooks.extend(hooks.needs_review.then(|| Finding::new(Status::Untried, review_reminder)));
    }
    [findings, of_hooks, Vec::from_iter(other_servers(state)), errors].concat()
}

/// Turns steps and obstacles into findings. If a step would mend a flaw, that flaw is reported as a
/// problem. Any other step is reported as a note.
fn findings_of(state: &HostState, subplan: &Subplan) -> Vec<Finding> {
    let install = format!("slop-mcp-guard install --host {}", state.host.name);
    let steps = subplan.steps.iter().map(|step| match &step.flaw {
        Some(flaw) => Finding::at(&step.place, Status::Problem, flaw).with_fix(&install),
        None => Finding::at(&step.place, Status::Note, format!("would be updated by `{install}`")),
    });
    let obstacles =
        subplan.obstacles.iter().map(|it| report::obstacle(state.host, it, Status::Problem));
    steps.chain(obstacles).collect()
}

/// A note that lists the servers that the host uses directly, which the guard cannot check.
fn other_servers(state: &HostState) -> Option<Finding> {
    let is_slop_mcp =
        |name: &str| state.entries().any(|entry| entry.name == name && entry.is_slop_mcp());
    let here = state.entries().filter(|entry| state.other_project(entry).is_none());
    let others = here.filter(|entry| !is_slop_mcp(&entry.name) && !state.is_turned_off(entry));
    let names: BTreeSet<String> = others.map(|entry| format!("\"{}\"", entry.name)).collect();
    let list = text::list(names.iter().cloned(), MAX_SERVERS_NAMED);
    let message = format!("these servers are reached beside slop-mcp, without the guard: {list}");
    (!names.is_empty()).then(|| Finding::new(Status::Note, message))
}

/// Finds servers in slop-mcp's config that themselves run slop-mcp or the guard. Such a server
/// would start itself recursively, or run calls that the guard does not check.
fn nested_servers(env: &Env) -> Vec<Finding> {
    let mut findings = Vec::new();
    for server in config::servers(&config::read_server_files(&env.paths.working_directory)) {
        let Transport::Command(words) = &server.transport else { continue };
        if shell::runs(words, &|it| shell::is_slop_mcp(it) || env.program.is_named_by(it.name)) {
            let message = format!("slop-mcp is registered inside itself, as \"{}\"", server.name);
            let finding = Finding::new(Status::Problem, message)
                .with_fix("remove that server from slop-mcp's config.kdl or .slop-mcp.kdl.");
            findings.push(Finding { server: Some(server.name), ..finding });
        }
    }
    findings
}

struct Prober<'p> {
    env: &'p Env,
    trust: Trust,
    has_nested_slop_mcp: bool,
    /// The result of each probe so far, so that identical entries are started only once.
    outcomes: HashMap<Probe, Outcome>,
}

impl Prober<'_> {
    fn try_entry(&mut self, state: &HostState, entry: &Entry) -> Finding {
        let env = self.env;
        let about = |status, text: &str| Finding::at_entry(entry, status, text);
        let untried = |reason: &str| about(Status::Untried, &format!("was not started: {reason}"));
        if state.is_turned_off(entry) {
            return untried("it is turned off");
        }
        if let Some(problem) = settings::problem(env, state, entry) {
            return problem;
        }
        if self.has_nested_slop_mcp {
            return untried("slop-mcp would start itself");
        }
        let words = entry.file.variables.expand(&entry.command().join(" "), env);
        // Without `--trust-project`, `doctor` starts only entries that seem to run slop-mcp. For a
        // wrapped entry, its name or the command after the guard must mention slop-mcp. Any other
        // entry here was guarded by hand, as in a shell line, and is assumed to run slop-mcp.
        let is_presumed_slop_mcp =
            !entry.is_wrapped() || mentions_slop_mcp(&words) || mentions_slop_mcp(&entry.name);
        if !is_presumed_slop_mcp && self.trust == Trust::UserOnly {
            return untried("its command is not known to be slop-mcp; --trust-project starts it");
        }
        let probe = match Probe::of(env, state, entry, self.trust) {
            Ok(probe) => probe,
            Err(reason) => return untried(reason),
        };
        let hint = match self.trust {
            Trust::UserOnly => " If it needs this project's files, give --trust-project.",
            Trust::Project => "",
        };
        match self.outcomes.entry(probe).or_insert_with_key(Probe::run) {
            Ok(Some(rule)) => about(Status::Ok, &format!("is guarded: a blind call got {rule}")),
            Ok(None) => about(Status::Problem, "let a blind call through")
                .with_fix("take observe, or an exempt for every tool, out of its settings."),
            Err(why) => about(Status::Problem, &format!("does not work: {why}"))
                .with_fix(format!("run its command yourself to see why.{hint}")),
        }
    }
}
