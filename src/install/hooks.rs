//! The hooks in a host's config: one before the shell, and those that report conversations.

use std::collections::BTreeMap;

use serde_json::json;

use super::config::{Config, Node, Splice, Trouble, VERSIONED_SEED};
use super::guard::{Guard, command_line, valued};
use super::host::Hooks;
use super::setup::Change;
use crate::gate::CONVERSATION_TOOL;
use crate::wire::json::quote;

const CONVERSATION_EVENTS: [&str; 2] = ["SessionStart", "PreToolUse"];

/// `options` are those of a guarded entry, some of which apply to the hook too.
pub fn add_shell(
    config: &mut Config,
    hooks: &Hooks,
    guard: &Guard,
    options: &[String],
) -> Result<Option<Change>, Trouble> {
    let observe = options.iter().filter(|it| *it == "--observe").cloned().collect();
    let inherited = [observe, valued(options, "--audit-file")].concat();
    let line = |current: Option<&str>, options: &[String]| {
        [&[guard.program(current, false).to_owned(), "hook".into()], options].concat()
    };
    let installed = handlers(&config.root, hooks.shell_event)
        .find_map(|(_, handler)| Some((handler.get("command")?, shell_words(handler, guard)?)));
    if let Some((command, words)) = installed {
        let renewed = [inherited, valued(&words, "--exempt")].concat();
        let options = if guard.options.is_empty() { &words[2..] } else { &renewed };
        let wanted = line(Some(&words[0]), options);
        if wanted == words {
            return Ok(None);
        }
        config.apply(vec![Splice::replace(command, quote(&command_line(&wanted)))])?;
        return Ok(Some(Change::new(
            format!("the shell hook now runs {}", command_line(&wanted)),
            format!("the shell hook runs {}, which is not there", words[0]),
        )));
    }
    let command = command_line(&line(None, &inherited));
    let group = match hooks.shell_tool {
        Some(tool) => json!({"matcher": tool, "hooks": [{"type": "command", "command": command}]}),
        None => config.begin(VERSIONED_SEED).map(|()| json!({"command": command}))?,
    };
    config.add(&["hooks", hooks.shell_event], None, group)?;
    Ok(Some(Change::new(format!("added the shell hook: {command}"), "the shell hook is missing")))
}

/// `servers` has each guarded server's name, and whether every project has it.
pub fn add_conversations(
    config: &mut Config,
    servers: &BTreeMap<String, bool>,
) -> Result<Vec<Change>, Trouble> {
    let mut changes = Vec::new();
    for (server, everywhere) in servers {
        let is_there = |event: &&str| {
            handlers(&config.root, event).any(|(_, it)| reported_server(it) == Some(server))
        };
        let missing: Vec<&str> =
            CONVERSATION_EVENTS.into_iter().filter(|it| !is_there(it)).collect();
        for event in &missing {
            config.add(&["hooks", event], None, conversation_group(event, server, *everywhere))?;
        }
        changes.extend((!missing.is_empty()).then(|| {
            Change::new(
                format!("added the conversation hooks for \"{server}\""),
                format!("the conversation hooks for \"{server}\" are missing"),
            )
        }));
    }
    Ok(changes)
}

fn conversation_group(event: &str, server: &str, everywhere: bool) -> serde_json::Value {
    let in_tool_names = server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    // Claude Code shows an error if the server is not connected: at startup, or in another
    // project. A /clear also changes the session's id, so it is noticed either way.
    let (matcher, detail) = match event {
        "PreToolUse" => (format!("^mcp__{in_tool_names}__.*"), "tool_use_id"),
        _ if everywhere => ("clear|compact".into(), "source"),
        _ => ("compact".into(), "source"),
    };
    let mut input = json!({"event": "${hook_event_name}"});
    for key in ["session_id", "agent_id", detail] {
        input[key] = format!("${{{key}}}").into();
    }
    let handler =
        json!({"type": "mcp_tool", "server": server, "tool": CONVERSATION_TOOL, "input": input});
    json!({"matcher": matcher, "hooks": [handler]})
}

/// Removes the handlers that `is_unwanted` picks, and returns how many.
pub fn remove(config: &mut Config, is_unwanted: impl Fn(&Node) -> bool) -> Result<usize, Trouble> {
    config.remove_all(|root| {
        let mut all = root.under(&["hooks"]).iter().flat_map(|event| handlers(root, &event.key));
        let (group, handler) = all.find(|(_, handler)| is_unwanted(handler))?;
        Some(if group.under(&["hooks"]).len() > 1 { handler } else { group })
    })
}

/// The server that a conversation hook reports to.
pub fn reported_server(handler: &Node) -> Option<&str> {
    handler.text_at("server").filter(|_| handler.text_at("tool") == Some(CONVERSATION_TOOL))
}

/// The words of a handler that runs `slop-mcp-guard hook`.
pub fn shell_words(handler: &Node, guard: &Guard) -> Option<Vec<String>> {
    let words = shlex::split(handler.text_at("command")?)?;
    matches!(&words[..], [program, verb, ..] if guard.is(program) && verb == "hook")
        .then_some(words)
}

/// Each handler with its group. In a plain list it is its own group.
fn handlers<'n>(
    root: &'n Node,
    event: &str,
) -> impl Iterator<Item = (&'n Node, &'n Node)> + use<'n> {
    root.under(&["hooks", event]).iter().flat_map(|group| {
        let own = group.get("hooks").map_or(std::slice::from_ref(group), |it| &it.children);
        own.iter().map(move |handler| (group, handler))
    })
}
