//! What keeps a hook from working, and is not for `install` to change.

use super::installed::{self, Installed};
use super::target::Target;
use crate::install::files::Files;
use crate::install::output::{Finding, Status};
use crate::install::program::NAME;

pub fn findings(target: &Target<'_>, files: &Files) -> Vec<Finding> {
    let (setup, hooks, mut findings) = (target.setup, target.hooks, Vec::new());
    let found = installed::find(setup, hooks, files);
    for (file, settings) in setup.layers(files, None) {
        let mut warn = |message: &str, fix: String| {
            findings.push(
                Finding::new(Status::Warning, message)
                    .with_fix(fix)
                    .in_file(setup.show(files, file)),
            );
        };
        for (keys, value) in hooks.off_switches {
            if settings.boolean_at(keys) == Some(*value) {
                warn("hooks are turned off", format!("remove {}.", keys.join(".")));
            }
        }
        if found.iter().any(|hook| (hooks.skips)(settings, &hook.id)) {
            warn(
                "the guard's hook is turned off",
                format!("turn it on again in {}.", setup.host.title),
            );
        }
    }
    for hook in &found {
        let file = setup.show(files, hook.source.file);
        findings
            .extend(of_hook(target, hook).into_iter().map(|finding| finding.in_file(file.clone())));
    }
    findings
}

fn of_hook(target: &Target<'_>, hook: &Installed) -> Vec<Finding> {
    let mut findings = Vec::new();
    let is_for_shell = hook.event.eq_ignore_ascii_case(target.hooks.shell_event);
    if hook.command.is_none() {
        let message =
            "the guard's hook here was written by hand, so install's options do not reach it";
        findings.push(Finding::new(Status::Note, message));
    }
    if hook.command.is_none() && hook.flags.host.is_none() && target.hooks.failure_blocks {
        let host = target.hooks.shared_with.unwrap_or(target.setup.host.name);
        let message = format!(
            "that hook lacks --host {host}, so a denial shows as a failure or loses its reason"
        );
        findings.push(Finding::new(Status::Note, message));
    }
    // A hook that `install` wrote has been given a path that works, unless it is a team's.
    let may_be_missing = |program: &&String| hook.command.is_none() || *program == NAME;
    if let Some(fault) =
        hook.program.as_ref().filter(may_be_missing).and_then(|word| target.missing_program(word))
    {
        findings.push(
            Finding::new(Status::Warning, fault)
                .with_fix(format!("put {NAME} on PATH, or mend the path in the hook.")),
        );
    }
    let is_observing =
        target.guarded.iter().any(|entry| entry.flags().is_some_and(|flags| flags.observe));
    if is_for_shell && hook.flags.observe && !is_observing {
        let finding = Finding::new(Status::Warning, "the shell hook only observes");
        findings.push(finding.with_fix("take --observe out of its command."));
    }
    if is_for_shell && !hook.missed_tools.is_empty() {
        let message =
            format!("the shell hook's matcher leaves out {}", hook.missed_tools.join(", "));
        findings.push(Finding::new(Status::Note, message));
    }
    findings
}
