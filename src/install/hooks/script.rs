//! The guard's hook as a script of its own, for a host that runs no hook commands.

use super::command::HookCommand;
use super::target::Target;
use crate::install::files::Files;
use crate::install::output::{Finding, Status};
use crate::install::plan::{Change, Plan};
use crate::install::program::Program;

const PLACEHOLDER: &str = "COMMAND";

pub fn install(target: &Target<'_>, template: &str, files: &mut Files, plan: &mut Plan) {
    let (setup, mut is_served) = (target.setup, false);
    // The project's scripts come first, since one of them can make the user's needless.
    for source in setup.hook_files.iter().rev().filter(|source| setup.may_edit(source)) {
        let Some(text) =
            files.config(source.file).map(|config| config.text().replace("\r\n", "\n"))
        else {
            continue;
        };
        let current = command(&text, template, &setup.context.program);
        if current.is_none() && (is_served || source.file != target.file.file) {
            continue;
        }
        if current.is_none() && !text.is_empty() {
            let finding = Finding::new(Status::Warning, "this is not a script that install wrote");
            let finding = finding.with_fix("rename or remove it, and run install again.");
            plan.findings.push(finding.in_file(setup.show(files, source.file)));
            continue;
        }
        is_served |= target.is_served_by(source);
        let wanted = target.command(source, current.as_ref());
        let script = template
            .replace("\r\n", "\n")
            .replace(PLACEHOLDER, &serde_json::json!(wanted.words()).to_string());
        if script != text {
            let fault = match &current {
                Some(current) if *current != wanted => target.missing_program(&current.program),
                Some(_) => Some("the script that runs the hook has been changed".into()),
                None => Some("the shell hook is missing".into()),
            };
            files.edit(source.file, |config| config.set_text(script));
            let done =
                format!("wrote the script that runs the hook: {}", wanted.line(target.hooks));
            plan.changes.push(Change { fault, ..Change::new(source.file, done) });
        }
    }
}

/// The command in a script that was made from `template`.
pub fn command(script: &str, template: &str, guard: &Program) -> Option<HookCommand> {
    let (before, _) = template.lines().find_map(|line| line.split_once(PLACEHOLDER))?;
    let (_, rest) = script.split_once(before)?;
    let words: Vec<String> = serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()?;
    HookCommand::from_words(&words, guard)
}
