//! What `install` and `uninstall` tell the user, and the findings that `doctor` shares with them.

mod output;

pub use output::{Finding, Output, Status};

use super::apply::{Applied, Mode, can_be_saved};
use super::hosts::{Host, Scope};
use super::plan::{Change, Flaw, HostPlan, Obstacle, Place, Step};
use super::read::{Access, Entry, Env, Goal, HostFile, HostState, Paths, Program, Receipt};

const REPLACE_PLUGIN: &str =
    "turn the plugin off, add slop-mcp as a server, and run install again.";

/// Reports each plan's applied steps and its obstacles.
pub fn changes(env: &Env, plans: &[HostPlan<'_>], applied: &Applied, mode: Mode) -> Output {
    let (after, mut output) = (&applied.after, Output::new(&env.paths));
    let done = if mode == Mode::DryRun { Status::Planned } else { Status::Changed };
    let is_install = after.request.goal != Goal::Uninstall;
    for (plan, state) in plans.iter().zip(after.chosen()) {
        let mut findings = Vec::new();
        for subplan in [&plan.entries, &plan.hooks] {
            let made = subplan.steps.iter().filter(|step| can_be_saved(env, step));
            findings.extend(made.map(|step| Finding::at(&step.place, done, &step.change)));
            let obstacles = subplan.obstacles.iter();
            findings.extend(obstacles.map(|it| obstacle(state.host, it, Status::Warning)));
        }
        for entry in state.entries().filter(|entry| is_install && entry.is_guarded()) {
            let finding = Finding::at_entry(entry, Status::Ok, "is guarded already");
            if !findings.iter().any(|it| it.file == finding.file && it.server == finding.server) {
                findings.push(finding);
            }
        }
        findings.extend(file_errors(state, state.entries().any(Entry::is_guarded)));
        if findings.iter().any(|finding| finding.status == Status::Changed) {
            findings.extend(next_steps(plan));
        }
        output.add(Some(state.host), findings);
    }
    output.add(None, own_files(&env.paths, applied, done));

    let entries = || after.chosen().flat_map(HostState::entries);
    if is_install && !entries().any(Entry::is_guarded) && !output.has_problem() {
        let was_found = output.has(Status::Warning) || entries().any(Entry::is_slop_mcp);
        let unguarded = Finding::new(Status::Problem, "No entry could be guarded.");
        let finding = if was_found { unguarded.with_fix("see above.") } else { nothing_found() };
        output.add(None, [finding]);
    }
    output.summary = match mode {
        _ if output.findings.is_empty() => {
            "The guard is not installed, for this user or in this project."
        }
        Mode::DryRun => "Nothing was written (--dry-run).",
        Mode::Write if is_install && !output.has_problem() => {
            "To check it, run slop-mcp-guard doctor."
        }
        Mode::Write => "",
    };
    output
}

fn next_steps(plan: &HostPlan<'_>) -> Vec<Finding> {
    let host = plan.state.host;
    let mut next = vec![Finding::new(Status::Next, format!("Restart {}.", host.title))];
    let writes_hook =
        |step: &Step| matches!(step.change, Change::AddHooks(_) | Change::UpdateHook(_));
    let needs_review = host.hooks.as_ref().is_some_and(|hooks| hooks.needs_review);
    if needs_review && plan.steps().any(writes_hook) {
        let review = "Review the hook with /hooks. It is skipped until then.";
        next.push(Finding::new(Status::Next, review));
    }
    next
}

/// Reports an error in saving the receipt, and a change to the guard's own copy of its executable.
fn own_files(paths: &Paths, applied: &Applied, done: Status) -> impl Iterator<Item = Finding> {
    let copy = applied.copy_change.as_ref().map(|result| {
        let (status, text) = match (result, &applied.after.request.goal) {
            (Ok(()), Goal::Uninstall) => (done, "removed this copy of the program".into()),
            (Ok(()), _) => (done, "copied this program here from a cache".into()),
            (Err(error), _) => (Status::Note, format!("cannot be removed: {error}")),
        };
        Finding::at(&Place::of_file(&Program::copy_path(paths)), status, text)
    });
    let receipt = applied.receipt_error.as_ref().map(|error| {
        let text =
            format!("cannot be written, so uninstall may leave empty files and lists: {error}");
        Finding::at(&Place::of_file(&Receipt::path(paths)), Status::Note, text)
    });
    copy.into_iter().chain(receipt)
}

/// The finding for an obstacle. It gets the status `if_fixable` if the user can fix it and the
/// entry is not turned off. `install` passes `Warning` for that, and `doctor` passes `Problem`.
pub fn obstacle(host: &Host, obstacle: &Obstacle, if_fixable: Status) -> Finding {
    let Obstacle { place, flaw, is_turned_off } = obstacle;
    // A place without a file is a plugin's server, whose entry the user cannot edit.
    let fix = if place.file.is_none() { Some(REPLACE_PLUGIN.into()) } else { flaw.fix(host.title) };
    match (fix, flaw) {
        (Some(_), _) if *is_turned_off => {
            Finding::at(place, Status::Note, format!("{flaw}; the entry is turned off"))
        }
        (Some(fix), _) => Finding::at(place, if_fixable, flaw).with_fix(fix),
        (None, Flaw::GuardOutsideServerTable(_) | Flaw::HookByHand) => {
            Finding::at(place, Status::Untried, flaw)
        }
        (None, _) => Finding::at(place, Status::Note, flaw),
    }
}

/// Reports the host's files that could not be read, parsed or saved.
pub fn file_errors(state: &HostState, has_guard: bool) -> Vec<Finding> {
    let report = |file: &HostFile| {
        let finding = Finding::at(&file.into(), Status::Problem, file.error.as_ref()?);
        let is_among = |files: &[HostFile]| {
            files.iter().any(|known| known.is(file) && known.access == Access::Editable)
        };
        // The error counts as a `Problem` if `install` may have to edit the file.
        if is_among(&state.server_files)
            || (is_among(&state.hook_files) && (has_guard || file.scope() == Scope::User))
        {
            return Some(finding.with_fix("it was left alone; mend it, and run this again."));
        }
        // Any other file might turn a guarded entry or its hooks off. So if there is such an entry,
        // the file is reported as something that could not be checked.
        has_guard.then_some(Finding { status: Status::Untried, ..finding })
    };
    state.config_files.iter().filter(|file| file.is_in_scope).filter_map(report).collect()
}

pub fn nothing_found() -> Finding {
    let message = "No entry that starts slop-mcp was found, for this user or in this project.";
    Finding::new(Status::Problem, message)
        .with_fix("add slop-mcp to a host, then run slop-mcp-guard install.")
}
