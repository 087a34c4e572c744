//! `doctor`: what `install` would still change, and proof that each guarded entry refuses.

use std::collections::{BTreeSet, HashMap};

use super::entry::{Entry, State, mentions_slop_mcp};
use super::files::Files;
use super::options::Options;
use super::output::{Finding, Output, Status};
use super::plan::Plan;
use super::probe::{Outcome, Probe, Trust, Untried};
use super::receipt::Receipt;
use super::setup::{Context, Setup};
use super::survey::nothing_found;
use super::{hooks, hosts, rules, servers, stand_ins, strays};
use crate::gate::policy::Source;
use crate::settings::{self, Flags};
use crate::slop::config::{self, Transport};
use crate::{shell, text};

const MAX_SERVERS_NAMED: usize = 10;
const REMOVE_OPTION: &str =
    "take --observe, or an --exempt that matches everything, out of its options.";
const MAY_NEED_PROJECT: &str = " If it needs this project's files, give --trust-project.";

pub fn doctor(context: &Context, trust: Trust) -> Output {
    let mut output = Output::default();
    let nested = nested_servers(context);
    let mut prober = Prober { trust, is_nested: !nested.is_empty(), outcomes: HashMap::new() };
    let mut has_slop_mcp = false;
    let receipt = Receipt::read(&Receipt::path(&context.paths));
    for host in hosts::ALL.into_iter().filter(|host| context.chooses(host)) {
        // Each host is judged on the files as they are, not as another host's plan leaves them.
        let mut files = Files::default();
        let setup = Setup::read(host, context, &receipt, &mut files);
        let findings = examine(&setup, &Options::default(), &mut files, &mut prober);
        has_slop_mcp |= setup.entries(&files).iter().any(Entry::is_slop_mcp);
        for finding in findings {
            output.add(setup.host, finding);
        }
    }
    for finding in nested {
        output.add_general(finding);
    }
    if !has_slop_mcp && !output.has_problem() {
        output.add_general(nothing_found());
    }
    output
}

/// Plans an install, which is never saved, and reports the need for each change.
fn examine(
    setup: &Setup<'_>,
    options: &Options,
    files: &mut Files,
    prober: &mut Prober,
) -> Vec<Finding> {
    let entries = setup.entries(files);
    let guarded = entries.iter().filter(|entry| entry.is_guarded());
    let mut findings: Vec<Finding> =
        guarded.map(|entry| prober.try_entry(setup, files, entry)).collect();

    let mut plan = Plan::default();
    stand_ins::install(setup, options, files, &mut plan);
    servers::install(setup, &[], options, files, &mut plan);
    plan.findings.extend(strays::find(setup, files));
    let mut needs = report(setup, files, plan);
    let planned = setup.entries(files);
    let is_used = planned
        .iter()
        .any(|entry| entry.is_slop_mcp() && !rules::is_turned_off(setup, files, entry));
    let is_sound = |findings: &[Finding]| {
        findings.iter().all(|finding| finding.status == Status::Note)
            && setup.file_errors(files).is_empty()
    };
    if is_used && is_sound(&needs) {
        needs.push(Finding::new(Status::Ok, "no unguarded copy was found"));
    }
    findings.extend(needs);
    if is_used {
        findings.extend(examine_hooks(setup, options, files));
        findings.extend(other_servers(setup, files, &entries));
    } else if findings.is_empty()
        && setup
            .servers
            .iter()
            .any(|source| setup.may_edit(source) && files.path(source.file).exists())
    {
        let is_readable = setup.file_errors(files).is_empty();
        findings
            .extend(is_readable.then(|| Finding::new(Status::Note, "no entry starts slop-mcp")));
    }
    findings.extend(setup.file_errors(files));
    findings
}

fn examine_hooks(setup: &Setup<'_>, options: &Options, files: &mut Files) -> Vec<Finding> {
    let Some(description) = &setup.host.hooks else { return Vec::new() };
    let mut plan = Plan::default();
    hooks::install(setup, options, files, &mut plan);
    stand_ins::block_unseen_plugin(setup, files, &mut plan);
    let mut findings = report(setup, files, plan);
    let has_guard = setup.entries(files).iter().any(Entry::is_guarded);
    let is_readable = setup.hook_files.iter().all(|source| files.error(source.file).is_none());
    if has_guard && is_readable && findings.iter().all(|finding| finding.status != Status::Problem)
    {
        findings.push(Finding::new(Status::Ok, "the hooks are in place"));
        let unseen = format!("{} skips a hook until you have reviewed it there", setup.host.title);
        findings.extend(description.needs_review.then(|| Finding::new(Status::Untried, unseen)));
    }
    findings
}

fn report(setup: &Setup<'_>, files: &Files, plan: Plan) -> Vec<Finding> {
    let install = format!("slop-mcp-guard install --host {}", setup.host.name);
    let mut findings = Vec::new();
    for change in plan.changes.into_iter().filter(|change| files.error(change.file).is_none()) {
        let finding = match (change.fault, &change.server) {
            (Some(fault), _) => Finding::new(Status::Problem, fault).with_fix(&install),
            (None, Some(name)) => {
                Finding::new(Status::Note, format!("`{install}` would change \"{name}\""))
            }
            (None, None) => {
                Finding::new(Status::Note, format!("`{install}` would bring this file up to date"))
            }
        };
        findings.push(Finding {
            server: change.server,
            ..finding.in_file(setup.show(files, change.file))
        });
    }
    for mut finding in plan.findings {
        if finding.status == Status::Warning {
            finding.status = Status::Problem;
        }
        findings.push(finding);
    }
    findings
}

/// Calls to these do not pass the guard, so no policy holds for them.
fn other_servers(setup: &Setup<'_>, files: &Files, entries: &[Entry]) -> Option<Finding> {
    let is_here =
        |entry: &Entry| entry.project.as_ref().is_none_or(|project| setup.is_this_project(project));
    let is_part_of_slop_mcp =
        |name: &str| entries.iter().any(|entry| entry.name == name && entry.is_slop_mcp());
    let others = entries.iter().filter(|entry| {
        is_here(entry)
            && !is_part_of_slop_mcp(&entry.name)
            && !rules::is_turned_off(setup, files, entry)
    });
    let names: BTreeSet<String> = others.map(|entry| format!("\"{}\"", entry.name)).collect();
    let message = format!(
        "these servers are reached beside slop-mcp, without the guard: {}",
        text::list(names.iter().cloned(), MAX_SERVERS_NAMED)
    );
    (!names.is_empty()).then(|| Finding::new(Status::Note, message))
}

/// A slop-mcp that is registered with slop-mcp starts itself without end, or offers unguarded calls.
fn nested_servers(context: &Context) -> Vec<Finding> {
    let mut findings = Vec::new();
    for server in config::servers(&config::read_server_files(&context.paths.working_directory)) {
        if let Transport::Command(words) = &server.transport
            && shell::runs(words, &|launch| {
                shell::is_slop_mcp(launch) || context.program.is(launch.name)
            })
        {
            let message = format!("slop-mcp is registered inside itself, as \"{}\"", server.name);
            let finding = Finding::new(Status::Problem, message)
                .with_fix("remove that server from slop-mcp's config.kdl or .slop-mcp.kdl.");
            findings.push(Finding { server: Some(server.name), ..finding });
        }
    }
    findings
}

struct Prober {
    trust: Trust,
    is_nested: bool,
    /// A command that several entries share is started once.
    outcomes: HashMap<Probe, Outcome>,
}

impl Prober {
    fn try_entry(&mut self, setup: &Setup<'_>, files: &Files, entry: &Entry) -> Finding {
        let about = |status: Status, predicate: &str| Finding {
            options: entry.flags().map(Flags::to_args),
            ..setup.about(files, entry, status, predicate)
        };
        let untried = |reason: &str| about(Status::Untried, &format!("was not started: {reason}"));
        if rules::is_turned_off(setup, files, entry) {
            return untried("it is turned off");
        }
        if self.is_nested {
            return untried("slop-mcp would start itself");
        }
        let is_slop_mcp = entry.state == State::GuardedByHand
            || setup
                .reader(&entry.source)
                .expand_all(entry.command())
                .iter()
                .chain([&entry.name])
                .any(|word| mentions_slop_mcp(word));
        if !is_slop_mcp && self.trust == Trust::UserOnly {
            return untried("its command is not known to be slop-mcp; --trust-project starts it");
        }
        let flags = entry.flags().cloned().unwrap_or_default();
        let settings = match settings::load(&flags, &setup.context.paths.working_directory) {
            Ok(settings) => settings,
            Err(error) => {
                return about(Status::Problem, &format!("does not start here: {error}"))
                    .with_fix("mend that file.");
            }
        };
        let probe = match Probe::of(setup, entry, self.trust) {
            Ok(probe) => probe,
            Err(Untried::NeedsTrust) => {
                return untried(
                    "it runs what this project supplies; read it, then give --trust-project",
                );
            }
            Err(Untried::OtherProject) => {
                return untried("run doctor --trust-project in that project");
            }
            Err(Untried::NeedsHost) => {
                return untried("it holds a variable that only the host can fill in");
            }
        };
        let is_away = probe.is_away();
        match self.outcomes.entry(probe).or_insert_with_key(Probe::run) {
            Outcome::Refused(rule) => {
                about(Status::Ok, &format!("is guarded: a blind call got {rule}"))
            }
            Outcome::Forwarded => {
                let fix = match &settings.observe.source {
                    Some(Source::File(path)) if settings.observe.value => {
                        format!("take observe out of {}.", setup.context.paths.show(path))
                    }
                    _ => REMOVE_OPTION.into(),
                };
                about(Status::Problem, "let a blind call through").with_fix(fix)
            }
            Outcome::Broken(why) => {
                let hint = if is_away { MAY_NEED_PROJECT } else { "" };
                about(Status::Problem, &format!("does not work: {why}"))
                    .with_fix(format!("run its command yourself to see why.{hint}"))
            }
        }
    }
}
