//! The guard's hooks as they stand in a host's files, whoever wrote them.

use regex_lite::Regex;

use super::command::HookCommand;
use super::handwritten::Handwritten;
use crate::gate::CONVERSATION_TOOL;
use crate::hook::HookFlags;
use crate::install::config::Node;
use crate::install::files::Files;
use crate::install::host::{HookId, Hooks, Layout};
use crate::install::program::Program;
use crate::install::setup::Setup;
use crate::install::source::Source;

/// A handler in the list of an event. In a list without groups it is its own group.
#[derive(Clone, Copy)]
pub struct Handler<'n> {
    pub event: &'n str,
    pub group: &'n Node,
    pub node: &'n Node,
    pub position: (usize, usize),
}

pub fn handlers(root: &Node) -> Vec<Handler<'_>> {
    let mut found = Vec::new();
    for event in root.under(&["hooks"]) {
        for (group_at, group) in event.children.iter().enumerate() {
            let nodes =
                group.get("hooks").map_or(std::slice::from_ref(group), |list| &list.children);
            let handler =
                |(at, node)| Handler { event: &event.key, group, node, position: (group_at, at) };
            found.extend(nodes.iter().enumerate().map(handler));
        }
    }
    found
}

impl<'n> Handler<'n> {
    pub fn is_alone(self) -> bool {
        self.group.under(&["hooks"]).len() <= 1
    }

    /// The server that a conversation hook reports to.
    pub fn reported_server(self) -> Option<&'n str> {
        self.node.text_at("server").filter(|_| self.node.text_at("tool") == Some(CONVERSATION_TOOL))
    }

    /// Whether its matcher lets it run for `tool`. A list of plain names has to hold the whole name.
    pub fn matches(self, tool: &str) -> bool {
        match self.group.text_at("matcher").unwrap_or_default() {
            "" | "*" => true,
            names if names.chars().all(|c| c.is_alphanumeric() || "_|".contains(c)) => {
                names.split('|').any(|name| name == tool)
            }
            pattern => Regex::new(pattern).is_ok_and(|pattern| pattern.is_match(tool)),
        }
    }

    /// Whether the host runs it, and waits for it, each time that the guard needs it.
    fn is_run(self, hooks: &Hooks) -> bool {
        let is_set = |key: &str, value: bool| self.node.boolean_at(&[key]) == Some(value);
        let is_restricted = is_set("async", true)
            || is_set("enabled", false)
            || is_set("disabled", true)
            || self.node.get("if").is_some();
        let is_well_formed = self.node.text_at("type").is_none_or(|kind| kind == "command")
            && (hooks.layout != Layout::Groups || self.group.get("hooks").is_some());
        let is_for_shell =
            self.event == hooks.shell_event || hooks.shell_event_alias == Some(self.event);
        let is_matched = if is_for_shell {
            self.matches(hooks.shell_tools[0])
        } else {
            hooks.forget_events.contains(&self.event)
        };
        is_well_formed && is_matched && !is_restricted
    }

    /// Its command, if it is a hook as `install` writes them, with or without further options.
    pub fn own_command(self, hooks: &Hooks, guard: &Program) -> Option<HookCommand> {
        let line = self.node.text_at("command").filter(|_| self.node.get("args").is_none())?;
        HookCommand::from_line(line, hooks.shell(), guard).filter(|_| self.is_run(hooks))
    }

    /// Any command that runs the guard's hook.
    fn handwritten(self, guard: &Program) -> Option<Handwritten> {
        let line = self.node.text_at("command").or(self.node.text_at("bash"))?;
        let Some(arguments) = self.node.get("args") else {
            return Handwritten::from_line(line, guard);
        };
        let words: Vec<String> =
            [line].into_iter().chain(arguments.texts()).map(String::from).collect();
        Handwritten::from_words(&words, guard)
    }
}

/// A hook that runs the guard when it should, and whose answer reaches the host.
pub struct Installed {
    pub source: Source,
    pub event: String,
    pub id: HookId,
    /// `None` if it was written by hand.
    pub command: Option<HookCommand>,
    /// The guard's name, where it can be told which file that is meant to be.
    pub program: Option<String>,
    pub flags: HookFlags,
    /// The host's shell tools that it is not run for.
    pub missed_tools: Vec<&'static str>,
}

pub fn find(setup: &Setup<'_>, hooks: &Hooks, files: &Files) -> Vec<Installed> {
    let (guard, mut found) = (&setup.context.program, Vec::new());
    for source in &setup.hook_sources {
        let Some(config) = files.config(source.file) else { continue };
        let is_hook_file = setup.hook_files.iter().any(|own| own.file == source.file);
        for handler in handlers(&config.root).into_iter().filter(|handler| handler.is_run(hooks)) {
            let command = handler.own_command(hooks, guard).filter(|_| is_hook_file);
            let (program, flags) = match (&command, handler.handwritten(guard)) {
                (Some(own), _) => (Some(own.program.clone()), own.flags.clone()),
                (None, Some(written)) if written.can_deny(hooks) => {
                    (written.program.clone(), written.flags().unwrap_or_default())
                }
                _ => continue,
            };
            let name = handler
                .node
                .text_at("name")
                .or(handler.node.text_at("command"))
                .unwrap_or_default();
            found.push(Installed {
                source: source.clone(),
                event: handler.event.into(),
                id: HookId {
                    name: name.into(),
                    file: files.path(source.file).into(),
                    position: handler.position,
                },
                command,
                program,
                flags,
                missed_tools: hooks
                    .shell_tools
                    .iter()
                    .copied()
                    .filter(|tool| !handler.matches(tool))
                    .collect(),
            });
        }
    }
    found
}
