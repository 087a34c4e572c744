//! The guard's command hooks, in a file that lists hooks by event.

use serde_json::{Value, json};

use super::command::HookCommand;
use super::installed::{self, Handler, Installed, handlers};
use super::target::Target;
use crate::hook::Dialect;
use crate::install::config::{Config, ConfigError, Splice};
use crate::install::files::Files;
use crate::install::host::{Hooks, Layout};
use crate::install::plan::{Change, Plan};
use crate::wire::json::quote;

pub const VERSION: &str = "version";

pub fn install(target: &Target<'_>, files: &mut Files, plan: &mut Plan) {
    let (setup, hooks) = (target.setup, target.hooks);
    let found = installed::find(setup, hooks, files);
    for hook in found.iter().filter(|hook| setup.may_edit(&hook.source)) {
        update(target, hook, files, plan);
    }
    let serving: Vec<&Installed> =
        found.iter().filter(|hook| target.is_served_by(&hook.source)).collect();
    let file = target.file.file;
    let in_file = || serving.iter().filter(|hook| hook.source.file == file);
    let command = target.command(target.file, in_file().find_map(|hook| hook.command.as_ref()));
    let is_missing =
        |event: &&str| !serving.iter().any(|hook| hook.event.eq_ignore_ascii_case(event));
    let forget_events: Vec<&str> = hooks.forget_events.iter().copied().filter(is_missing).collect();

    let lacks_shell_hook = is_missing(&hooks.shell_event);
    if let Some(version) = hooks.version
        && (lacks_shell_hook || !forget_events.is_empty() || in_file().next().is_some())
        && let Some(config) = files.config(file).filter(|config| config.root.get(VERSION).is_none())
    {
        let change = Change::new(file, format!("added \"{VERSION}\": {version}"));
        let has_content = !config.root.children.is_empty();
        plan.changes
            .extend(has_content.then(|| change.mending(format!("\"{VERSION}\" is missing"))));
        files.edit(file, |config| config.add_marked(VERSION, version.into()));
    }
    if lacks_shell_hook {
        let item = item(hooks, &command, Some(&hooks.shell_tools.join("|")));
        files.edit(file, |config| config.add(&["hooks", hooks.shell_event], None, item));
        let change = Change::new(file, format!("added the shell hook: {}", command.line(hooks)));
        plan.changes.push(change.mending("the shell hook is missing, or cannot deny"));
    }
    for event in &forget_events {
        files.edit(file, |config| config.add(&["hooks", event], None, item(hooks, &command, None)));
    }
    if !forget_events.is_empty() {
        let subject = format!("the hook for /clear and compaction ({})", forget_events.join(", "));
        plan.changes.push(
            Change::new(file, format!("added {subject}")).mending(format!("{subject} is missing")),
        );
    }
}

fn item(hooks: &Hooks, command: &HookCommand, matcher: Option<&str>) -> Value {
    let handler = json!({"type": "command", "command": command.line(hooks)});
    match (hooks.layout, matcher) {
        (Layout::Groups, Some(matcher)) => json!({"matcher": matcher, "hooks": [handler]}),
        (Layout::Groups, None) => json!({"hooks": [handler]}),
        (Layout::Commands, _) => json!({"command": handler["command"]}),
        (Layout::Handlers | Layout::Script(_), _) => handler,
    }
}

/// Brings a hook that `install` wrote up to date, in its place.
fn update(target: &Target<'_>, hook: &Installed, files: &mut Files, plan: &mut Plan) {
    let (hooks, file) = (target.hooks, hook.source.file);
    let (Some(current), Some(config)) = (&hook.command, files.config(file)) else { return };
    let is_this =
        |handler: &Handler<'_>| handler.event == hook.event && handler.position == hook.id.position;
    let Some(handler) = handlers(&config.root).into_iter().find(is_this) else { return };
    let (mut splices, wanted) = (Vec::new(), target.command(&hook.source, Some(current)));

    let line = wanted.line(hooks);
    if let Some(node) = handler.node.get("command").filter(|node| node.text() != Some(&line)) {
        splices.push(Splice::replace(node, quote(&line)));
        let has_other_dialect =
            current.flags.host.is_some() && current.flags.host != wanted.flags.host;
        let answers_by_status =
            current.flags.host.is_none() || matches!(hooks.dialect, Dialect::ExitStatus);
        let loses_status = answers_by_status
            && node.text().is_some_and(|line| line.ends_with(hooks.shell().success_suffix()));
        let fault = target.missing_program(&current.program).or_else(|| {
            (has_other_dialect || loses_status)
                .then(|| "the hook's denial would not reach the host".into())
        });
        plan.changes
            .push(Change { fault, ..Change::new(file, format!("the hook now runs {line}")) });
    }
    if let Some(matcher) = handler.group.get("matcher")
        && hook.event == hooks.shell_event
        && handler.is_alone()
        && !hook.missed_tools.is_empty()
    {
        let missed = hook.missed_tools.join("|");
        splices.push(Splice::replace(
            matcher,
            quote(&format!("{}|{missed}", matcher.text().unwrap_or_default())),
        ));
        plan.changes.push(Change::new(file, format!("the shell hook now covers {missed}")));
    }
    files.edit(file, |config| config.apply(splices));
}

/// Removes the handlers that `is_unwanted` picks, and returns how many.
pub fn remove(
    config: &mut Config,
    is_unwanted: impl Fn(Handler<'_>) -> bool,
) -> Result<usize, ConfigError> {
    config.remove_all(|root| {
        let handler = handlers(root).into_iter().rfind(|handler| is_unwanted(*handler))?;
        Some(if handler.is_alone() { handler.group } else { handler.node })
    })
}
