//! The words for each change and each flaw of a plan.

use std::path::PathBuf;

use super::{Finding, Status};
use crate::install::hosts::Host;
use crate::install::plan::{Change, Flaw, Place, Prefix, Step};
use crate::install::quoting::ShellKind;
use crate::install::read::{NAME, Paths, State};

const BY_HAND: &str = "put `slop-mcp-guard --` before its command by hand.";
const LEAVE_PLUGIN: &str = "turn the plugin off, add slop-mcp as a server, and run install again.";
const RESET_HOOKS: &str = "the hooks for /clear and compaction";

/// What a sentence calls the server at this place.
pub fn subject(place: &Place) -> String {
    let name = place.server.as_deref().unwrap_or_default();
    match (&place.file, &place.project) {
        (None, _) => format!("the plugin's server \"{name}\""),
        (Some(_), None) => format!("\"{name}\""),
        (Some(_), Some(project)) => format!("\"{name}\" for {project}"),
    }
}

pub fn change(step: &Step) -> String {
    let it = subject(&step.place);
    let line = |Prefix { program, flags }: &Prefix| {
        format!("{program} {}", ShellKind::Posix.join(&flags.to_args())).trim_end().to_owned()
    };
    match &step.change {
        Change::Wrap(prefix, dropped) => {
            let loss = if dropped.is_empty() { "" } else { ", and no longer has " };
            format!("{it} now runs through {}{loss}{}", line(prefix), dropped.join(" "))
        }
        Change::Unwrap => format!("{it} runs without the guard again"),
        Change::AddOverride(prefix) => {
            format!("{it} takes the plugin's place, and runs through {}", line(prefix))
        }
        Change::RemoveOverride => format!("removed {it}"),
        Change::RemoveBlock => "removed a rule that an earlier version had added".into(),
        Change::AddShellHook(line) => format!("added the shell hook: {line}"),
        Change::AddResetHooks => format!("added {RESET_HOOKS}"),
        Change::AddConversationHooks => format!("added the conversation hooks for {it}"),
        Change::UpdateHook(line) => format!("brought the hook up to date: {line}"),
        Change::RemoveHooks => "removed the guard's hooks".into(),
        Change::RemoveUnneededHooks => "removed the hooks that are not needed".into(),
    }
}

/// A flaw that comes with a fix is a warning. Others are notes, or say what was not checked.
pub fn flaw(paths: &Paths, host: &Host, place: &Place, flaw: &Flaw) -> Finding {
    let fix = fix(paths, host, place, flaw);
    let status = match flaw {
        _ if fix.is_some() => Status::Warning,
        Flaw::OtherCommandWithGuard(_) | Flaw::HookByHand => Status::Untried,
        _ => Status::Note,
    };
    Finding { fix, ..Finding::new(status, message(paths, &subject(place), flaw)).at(paths, place) }
}

fn message(paths: &Paths, it: &str, flaw: &Flaw) -> String {
    let list = |files: &[PathBuf]| {
        files.iter().map(|file| paths.show(file)).collect::<Vec<_>>().join(", ")
    };
    match flaw {
        Flaw::Unguarded => format!("{it} starts slop-mcp unguarded"),
        Flaw::GuardGone(program) => format!("{it} runs {program}, which is not there"),
        Flaw::LineAsOneWord => format!("{it} gives the guard a whole line as one word"),
        Flaw::GuardedByHand => format!("{it} was guarded by hand, and is left as it is"),
        Flaw::UnreadableOptions => format!("{it} has options that this version cannot read"),
        Flaw::NeedsHomePath => {
            format!("{it} is left as it is, since a team's file must not hold your home path")
        }
        Flaw::TeamOnlyObserves => {
            format!("{it} gets --observe, which turns the guard off for all who share this file")
        }
        Flaw::HalfReplacedBy(file) => {
            format!(
                "{it} cannot be guarded: {} replaces only one of its command and args",
                paths.show(file)
            )
        }
        Flaw::RuleStopsGuard(key, _) => format!("{key} does not let {it} run through the guard"),
        Flaw::GuardLiftsRule(key) => format!("{key} stops {it}, and the guard would lift that"),
        Flaw::Unwrappable(state) => format!(
            "{it} {}",
            match state {
                State::OnPort => "starts slop-mcp on a port, which cannot be guarded",
                State::Remote => "seems to reach slop-mcp without a command that could be guarded",
                State::Unclear => "seems to start slop-mcp, in a way that is not understood",
                State::Mentions => "mentions slop-mcp, but seems to start something else",
                _ => "starts slop-mcp unguarded, in a file that install does not edit",
            }
        ),
        Flaw::WrappedOnPort => {
            format!("{it} has slop-mcp serve on a port, so the guard refuses to start it")
        }
        Flaw::OtherCommandWithGuard(subject) => {
            format!("{subject} names the guard, and was not checked")
        }
        Flaw::OtherCommand(subject) => {
            format!("{subject} seems to start slop-mcp unguarded")
        }
        Flaw::PluginNeedsVariables => {
            format!("{it} starts slop-mcp unguarded, with variables that only a plugin gets")
        }
        Flaw::OverrideMissing => {
            format!("the plugin's server {it} has no guarded entry in its place")
        }
        Flaw::OverrideStale => format!("{it} stands in for a plugin that has changed or gone"),
        Flaw::OverrideUnwanted => {
            format!("{it} runs here, although this project turns its plugin off")
        }
        Flaw::PluginBlocked => "an earlier version has blocked the slop-mcp plugin's server".into(),
        Flaw::ShellHookMissing => "the shell hook is missing, or cannot deny".into(),
        Flaw::ResetHooksMissing => format!("{RESET_HOOKS} are missing"),
        Flaw::ConversationHooksMissing => format!("the conversation hooks for {it} are missing"),
        Flaw::HookGone(program) => format!("the hook runs {program}, which is not there"),
        Flaw::DenialLost => "the hook, as it is written, may not be able to deny".into(),
        Flaw::ForeignScript => "this is not a script that install wrote".into(),
        Flaw::HookByHand => {
            "the guard's hook here was written by hand, so it is neither checked nor changed".into()
        }
        Flaw::HookOnlyObserves => "the shell hook only observes".into(),
        Flaw::MatcherLeavesOut(tools) => {
            format!("the shell hook's matcher leaves out {tools}")
        }
        Flaw::HooksOff(_) => "hooks are turned off".into(),
        Flaw::HookSkipped => "the guard's hook is turned off".into(),
        Flaw::HooksStay(files) => format!(
            "the hooks stay for {}; run uninstall there too, or with --scope user",
            list(files)
        ),
        Flaw::HooksGone(files) => {
            format!("{} still has the guard, and is now without these hooks", list(files))
        }
    }
}

/// What the user can do about a flaw that `install` does not mend.
fn fix(paths: &Paths, host: &Host, place: &Place, flaw: &Flaw) -> Option<String> {
    let then_install = |first: &str| format!("{first}, and run install again.");
    Some(match flaw {
        Flaw::Unwrappable(State::Mentions) => return None,
        // Only a plugin's server has no file.
        Flaw::Unwrappable(_) | Flaw::PluginNeedsVariables if place.file.is_none() => {
            LEAVE_PLUGIN.into()
        }
        Flaw::Unwrappable(State::OnPort) => then_install("take --port out of its arguments"),
        Flaw::Unwrappable(State::Remote) => {
            then_install("give it a command that runs `slop-mcp serve`")
        }
        Flaw::Unwrappable(_) | Flaw::OtherCommand(_) => BY_HAND.into(),
        Flaw::GuardGone(_) => format!("put {NAME} on PATH."),
        Flaw::NeedsHomePath => {
            then_install(&format!("put {NAME} on the PATH that the entry runs with"))
        }
        Flaw::TeamOnlyObserves => {
            "do not commit it, or set observe in your own settings instead.".into()
        }
        Flaw::HalfReplacedBy(file) => {
            then_install(&format!("give both command and args in {}", paths.show(file)))
        }
        Flaw::RuleStopsGuard(_, prefix) => then_install(&format!(
            "add a rule for that command with {} before it",
            serde_json::json!(prefix)
        )),
        Flaw::GuardLiftsRule(_) => then_install("make the rule name the server, not its command"),
        Flaw::WrappedOnPort => {
            "take --port out of its arguments, or the guard out of its command.".into()
        }
        Flaw::OverrideUnwanted => {
            format!("disable that server for this project in {}.", host.title)
        }
        Flaw::HookGone(_) => format!("put {NAME} on PATH, or mend the path in the hook."),
        Flaw::ForeignScript => then_install("rename or remove it"),
        Flaw::HookOnlyObserves => "take --observe out of its command.".into(),
        Flaw::HooksOff(key) => format!("remove {key}."),
        Flaw::HookSkipped => format!("turn it on again in {}.", host.title),
        _ => return None,
    })
}
