//! `install` and `uninstall`: save the planned edits, and say what they were.
//!
//! Entries are saved before hooks are planned, so a failed write never leaves hooks without a guard.

use std::{fs, io};

use super::entry::{Entry, State};
use super::files::{FileId, Files};
use super::host::Scope;
use super::options::Options;
use super::output::{Finding, Output, Status};
use super::plan::Plan;
use super::program::{NAME, Program};
use super::receipt::Receipt;
use super::setup::Context;
use super::survey::{Survey, nothing_found};
use super::{disk, hooks, servers, stand_ins, strays};
use crate::settings::Flags;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Write,
    DryRun,
}

const NOTHING_WRITTEN: &str = "Nothing was written (--dry-run).";

pub fn install(context: &Context, flags: Flags, mode: Mode) -> io::Result<Output> {
    let mut run = Run::start(context, mode);
    let options = Options::new(flags, &run.survey.setups, &run.survey.files);
    let entries: Vec<Entry> =
        run.survey.chosen().flat_map(|setup| setup.entries(&run.survey.files)).collect();

    let plans = run.survey.plan(|setup, setups, files, plan| {
        stand_ins::install(setup, &options, files, plan);
        servers::install(setup, setups, &options, files, plan);
        plan.findings.extend(strays::find(setup, files));
    });
    if entries.iter().any(Entry::is_guarded) || plans.iter().any(|plan| !plan.changes.is_empty()) {
        run.copy_program()?;
    }
    run.carry_out(plans);
    let plans = run.survey.plan(|setup, _, files, plan| {
        hooks::install(setup, &options, files, plan);
        stand_ins::block_unseen_plugin(setup, files, plan);
    });
    run.carry_out(plans);
    run.describe_entries();

    // With hooks of its own, a project relies on nothing of the user's but the program's copy.
    if context.scope != Some(Scope::Project) || Program::copy_path(&context.paths).exists() {
        run.survey.receipt.projects = run.survey.guarded_projects();
    }
    let has_guard = run
        .survey
        .chosen()
        .any(|setup| setup.entries(&run.survey.files).iter().any(Entry::is_guarded));
    let mut output = run.finish();
    if !has_guard && !output.has_problem() {
        let nothing_guarded =
            Finding::new(Status::Problem, "No entry could be guarded.").with_fix("see above.");
        output.add_general(
            if output.has_any(Status::Warning) || entries.iter().any(Entry::is_slop_mcp) {
                nothing_guarded
            } else {
                nothing_found()
            },
        );
    }
    output.summary = match mode {
        Mode::DryRun => Some(NOTHING_WRITTEN),
        Mode::Write => (!output.has_problem()).then_some("To check it, run slop-mcp-guard doctor."),
    };
    Ok(output)
}

pub fn uninstall(context: &Context, mode: Mode) -> Output {
    let mut run = Run::start(context, mode);
    let plans = run.survey.plan(|setup, _, files, plan| {
        stand_ins::uninstall(setup, files, plan);
        servers::uninstall(setup, files, plan);
    });
    run.carry_out(plans);
    let plans = run.survey.plan(hooks::uninstall);
    run.carry_out(plans);

    let still_guarded = run.survey.guarded_projects();
    run.survey.receipt.projects.retain(|project| still_guarded.contains(project));
    run.remove_unused_copy();
    let mut output = run.finish();
    output.summary = match mode {
        _ if output.is_empty() => {
            Some("The guard is not installed, for this user or in this project.")
        }
        Mode::DryRun => Some(NOTHING_WRITTEN),
        Mode::Write => None,
    };
    output
}

struct Run<'c> {
    context: &'c Context,
    survey: Survey<'c>,
    mode: Mode,
    output: Output,
}

impl<'c> Run<'c> {
    fn start(context: &'c Context, mode: Mode) -> Self {
        let survey = Survey::read(context);
        disk::ignore_interruptions();
        Self { context, survey, mode, output: Output::default() }
    }

    fn status(&self) -> Status {
        if self.mode == Mode::DryRun { Status::Planned } else { Status::Changed }
    }

    fn carry_out(&mut self, plans: Vec<Plan>) {
        if self.mode == Mode::Write {
            self.survey.files.save(&mut self.survey.receipt);
        }
        let (files, status) = (&self.survey.files, self.status());
        for (setup, plan) in self.survey.chosen().zip(plans) {
            for change in
                plan.changes.into_iter().filter(|change| files.error(change.file).is_none())
            {
                let finding =
                    Finding::new(status, change.done).in_file(setup.show(files, change.file));
                self.output.add(setup.host, Finding { server: change.server, ..finding });
            }
            for finding in plan.findings {
                self.output.add(setup.host, finding);
            }
        }
    }

    /// Says of each entry that did not change how it is guarded.
    fn describe_entries(&mut self) {
        let files = &self.survey.files;
        for setup in self.survey.chosen() {
            for entry in setup.entries(files) {
                let finding = match entry.state {
                    State::GuardedByHand => setup.about(
                        files,
                        &entry,
                        Status::Note,
                        "was guarded by hand, and is left as it is",
                    ),
                    State::Guarded { .. } => {
                        setup.about(files, &entry, Status::Ok, "is guarded already")
                    }
                    _ => continue,
                };
                if !self.output.speaks_of(setup.host, &finding) {
                    self.output.add(
                        setup.host,
                        Finding { options: entry.flags().map(Flags::to_args), ..finding },
                    );
                }
            }
        }
    }

    fn copy_program(&mut self) -> io::Result<()> {
        let Context { program, paths, .. } = self.context;
        if !program.needs_copy() {
            return Ok(());
        }
        let copy = paths.show(&Program::copy_path(paths));
        if self.mode == Mode::Write {
            program.copy().map_err(|error| {
                io::Error::other(format!("cannot copy this program to {copy}: {error}"))
            })?;
        }
        let finding =
            Finding::new(self.status(), "copied this program here, since it runs from a cache");
        self.output.add_general(finding.in_file(copy));
        Ok(())
    }

    fn remove_unused_copy(&mut self) {
        let (paths, files) = (&self.context.paths, &self.survey.files);
        let copy = Program::copy_path(paths);
        let mut sources =
            self.survey.setups.iter().flat_map(|setup| setup.settings.iter().chain(&setup.servers));
        let is_used = sources.any(|source| may_run_copy(files, source.file));
        if is_used || !copy.exists() || self.context.scope == Some(Scope::Project) {
            return;
        }
        let removed = if self.mode == Mode::Write { fs::remove_file(&copy) } else { Ok(()) };
        let finding = match removed {
            Ok(()) => Finding::new(self.status(), "removed this copy of the program"),
            Err(error) => Finding::new(
                Status::Note,
                format!("this copy of the program cannot be removed: {error}"),
            ),
        };
        self.output.add_general(finding.in_file(paths.show(&copy)));
    }

    fn finish(mut self) -> Output {
        for setup in self.survey.chosen() {
            for finding in setup.file_errors(&self.survey.files) {
                self.output.add(setup.host, finding);
            }
            if self.output.has(setup.host, &[Status::Changed]) {
                self.output.add(setup.host, Finding::new(Status::Next, setup.host.afterwards));
            }
        }
        let paths = &self.context.paths;
        let receipt = Receipt::path(paths);
        if self.mode == Mode::Write {
            if let Err(error) = self.survey.receipt.save(&receipt) {
                let message = format!(
                    "cannot be written, so uninstall will not know of this project: {error}"
                );
                self.output
                    .add_general(Finding::new(Status::Note, message).in_file(paths.show(&receipt)));
            }
            // Only an empty folder can be removed.
            let _ =
                (fs::remove_dir(paths.own_data().join("bin")), fs::remove_dir(paths.own_data()));
        }
        self.output
    }
}

/// Whether the file runs the copy of the program, or cannot be read and so might.
fn may_run_copy(files: &Files, file: FileId) -> bool {
    let copy = format!("{0}/bin/{0}", NAME);
    files.config(file).is_none_or(|config| config.text().replace("\\\\", "/").contains(&copy))
}
