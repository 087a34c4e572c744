//! What `install` and `uninstall` tell the user, and the findings that `doctor` shares with them.

mod output;
pub mod sentences;

pub use output::{Finding, Output, Status};

use super::apply::{Applied, Mode, takes_effect};
use super::hosts::Scope;
use super::plan::{Change, Flaw, HostPlan, Obstacle, Place, Step};
use super::read::{Access, Entry, Env, Goal, HostFile, HostState, Paths, Program, Receipt, State};
use crate::settings::Flags;

/// Says what was done of each plan, and what stood in its way.
pub fn changes(env: &Env, plans: &[HostPlan<'_>], applied: &Applied, mode: Mode) -> Output {
    let (paths, after, mut output) = (&env.paths, &applied.after, Output::default());
    let done = if mode == Mode::DryRun { Status::Planned } else { Status::Changed };
    let is_install = after.request.goal != Goal::Uninstall;
    for (plan, state) in plans.iter().zip(after.chosen()) {
        let mut findings = Vec::new();
        for part in [&plan.entries, &plan.hooks] {
            let made = part.steps.iter().filter(|step| takes_effect(env, step));
            findings.extend(
                made.map(|step| Finding::new(done, sentences::change(step)).at(paths, &step.place)),
            );
            findings.extend(part.obstacles.iter().map(|found| obstacle(paths, state, found)));
        }
        for unchanged in state.entries().filter(|entry| is_install && entry.is_guarded()) {
            let finding = match unchanged.state {
                State::GuardedByHand => {
                    sentences::flaw(paths, state.host, &unchanged.into(), &Flaw::GuardedByHand)
                }
                _ => about(paths, unchanged, Status::Ok, "is guarded already"),
            };
            if !findings
                .iter()
                .any(|other| (&other.file, &other.server) == (&finding.file, &finding.server))
            {
                findings.push(finding);
            }
        }
        findings.extend(file_errors(paths, state, state.entries().any(Entry::is_guarded)));
        if findings.iter().any(|finding| finding.status == Status::Changed) {
            findings.extend(next_steps(plan));
        }
        output.add(Some(state.host), findings);
    }
    output.add(None, own_files(paths, applied, done));

    let entries = || after.chosen().flat_map(HostState::entries);
    if is_install && !entries().any(Entry::is_guarded) && !output.has_problem() {
        let was_found = output.has(Status::Warning) || entries().any(Entry::is_slop_mcp);
        let unguarded =
            Finding::new(Status::Problem, "No entry could be guarded.").with_fix("see above.");
        output.add(None, [if was_found { unguarded } else { nothing_found() }]);
    }
    output.summary = match mode {
        _ if output.is_empty() => {
            Some("The guard is not installed, for this user or in this project.")
        }
        Mode::DryRun => Some("Nothing was written (--dry-run)."),
        Mode::Write => (is_install && !output.has_problem())
            .then_some("To check it, run slop-mcp-guard doctor."),
    };
    output
}

fn next_steps(plan: &HostPlan<'_>) -> impl Iterator<Item = Finding> {
    let (host, mut steps) = (plan.state.host, plan.steps());
    let writes_hook =
        |step: &Step| matches!(step.change, Change::AddShellHook(_) | Change::UpdateHook(_));
    let needs_review =
        host.hooks.as_ref().is_some_and(|hooks| hooks.needs_review) && steps.any(writes_hook);
    let review = needs_review.then_some("Review the hook with /hooks. It is skipped until then.");
    let restart = format!("Restart {}.", host.title);
    [restart].into_iter().chain(review.map(Into::into)).map(|text| Finding::new(Status::Next, text))
}

/// What happened to the program's copy, and to the receipt.
fn own_files(paths: &Paths, applied: &Applied, done: Status) -> impl Iterator<Item = Finding> {
    let copied = applied
        .has_copied_program
        .then(|| Finding::new(done, "copied this program here, since it runs from a cache"));
    let removed = applied.copy_removal.as_ref().map(|removal| match removal {
        Ok(()) => Finding::new(done, "removed this copy of the program"),
        Err(error) => Finding::new(
            Status::Note,
            format!("this copy of the program cannot be removed: {error}"),
        ),
    });
    let receipt = applied.receipt_error.as_ref().map(|error| {
        let message =
            format!("cannot be written, so uninstall may leave empty files and lists: {error}");
        Finding::new(Status::Note, message).in_file(paths, &Receipt::path(paths))
    });
    copied
        .or(removed)
        .map(|finding| finding.in_file(paths, &Program::copy_path(paths)))
        .into_iter()
        .chain(receipt)
}

pub fn obstacle(paths: &Paths, state: &HostState, obstacle: &Obstacle) -> Finding {
    let finding = sentences::flaw(paths, state.host, &obstacle.place, &obstacle.flaw);
    if !obstacle.is_turned_off || finding.status != Status::Warning {
        return finding;
    }
    let message = format!("{}; the entry is turned off", finding.message);
    Finding { status: Status::Note, message, fix: None, ..finding }
}

/// A finding whose sentence begins with the entry's name, and which shows the entry's options.
pub fn about(paths: &Paths, entry: &Entry, status: Status, predicate: &str) -> Finding {
    let place = Place::from(entry);
    let finding = Finding::new(status, format!("{} {predicate}", sentences::subject(&place)));
    Finding { options: entry.flags().map(Flags::to_args), ..finding.at(paths, &place) }
}

/// The files that could not be read or saved. One that `install` would not edit is less of a flaw.
pub fn file_errors(paths: &Paths, state: &HostState, has_guard: bool) -> Vec<Finding> {
    let report = |file: &HostFile| {
        let finding = Finding::new(Status::Problem, file.error.as_ref()?.to_string())
            .in_file(paths, &file.path);
        let is_among = |files: &[HostFile]| {
            files.iter().any(|known| known.is(file) && known.access == Access::Editable)
        };
        if is_among(&state.server_files)
            || (is_among(&state.hook_files) && (has_guard || file.scope() == Scope::User))
        {
            return Some(finding.with_fix("it was left alone; mend it, and run this again."));
        }
        has_guard.then_some(Finding { status: Status::Untried, ..finding })
    };
    state.settings_files.iter().filter(|file| file.is_in_scope).filter_map(report).collect()
}

pub fn nothing_found() -> Finding {
    let message = "No entry that starts slop-mcp was found, for this user or in this project.";
    Finding::new(Status::Problem, message)
        .with_fix("add slop-mcp to a host, then run slop-mcp-guard install.")
}
