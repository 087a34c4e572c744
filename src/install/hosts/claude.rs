//! Claude Code.

use serde_json::{Value, json};

use super::Location::{Project, ProjectAndAbove, User, UserIn};
use super::{Ban, HookSupport, Host, Scope, ServerSupport, TableInFile, VariableSyntax};
use crate::gate::CONVERSATION_TOOL;
use crate::install::config::Node;
use crate::install::quoting::ShellKind;

pub const DENY_LIST: &str = "deniedMcpServers";
const ALLOW_LIST: &str = "allowedMcpServers";

pub const HOST: Host = Host {
    name: "claude",
    title: "Claude Code",
    folder: |env| env.folder("CLAUDE_CONFIG_DIR", ".claude"),
    servers: ServerSupport {
        files: &[
            UserIn(|env| env.folder("CLAUDE_CONFIG_DIR", ""), ".claude.json"),
            ProjectAndAbove(".mcp.json"),
        ],
        read_only_files: &[User("agents/**/*.md"), Project(".claude/agents/**/*.md")],
        projects_key: Some("projects"),
        variables: VariableSyntax::Braces,
        turns_off,
        find_ban,
        has_plugins: true,
        ..ServerSupport::USUAL
    },
    other_files: &[Project(".claude/settings.json")],
    hooks: Some(HookSupport {
        shell_tools: &["Bash", "PowerShell"],
        conversation_hooks: Some(conversation_hooks),
        // On Windows, Claude Code runs hooks in Git Bash.
        windows_shell: ShellKind::Posix,
        off_switches: &[(&["disableAllHooks"], true)],
        // A project's hooks go to `settings.local.json`, not to the team's `settings.json`. Copilot
        // CLI also reads `settings.json`, and ignores every hook in it if one has the type
        // `mcp_tool`, as our conversation hooks do.
        ..HookSupport::usual(User("settings.json"), ".claude/settings.local.json")
    }),
};

fn turns_off(settings: &Node, name: &str, scope: Scope) -> bool {
    settings.list_contains(&["disabledMcpServers"], name)
        || (scope == Scope::Project && settings.list_contains(&["disabledMcpjsonServers"], name))
}

/// A server is forbidden if a deny list matches it, or if there are allow lists and none of them
/// matches it. Returns that deny list, or the last allow list.
fn find_ban<'s>(tables: &[TableInFile<'s>], name: &str, words: &[String]) -> Option<Ban<'s>> {
    let command = |rule: &Node| rule.get("serverCommand").map(|list| list.texts() == words);
    let has_name = |rule: &Node| rule.text_at("serverName") == Some(name);
    // Earlier versions of `install` added `serverName` rules, and marked them with `addedBy`. Those
    // do not count, since `install` now removes them.
    let denies = |rule: &Node| {
        command(rule) == Some(true) || (has_name(rule) && rule.get("addedBy").is_none())
    };
    let lists =
        |key| tables.iter().filter_map(move |(file, it)| Some((*file, &it.get(key)?.children)));
    if let Some((file, _)) = lists(DENY_LIST).find(|(_, rules)| rules.iter().any(denies)) {
        return Some((file, DENY_LIST));
    }
    // If a list has `serverCommand` rules, one of them must match the command. In a list without
    // any, the name is enough.
    let allows = |rules: &[Node]| {
        rules.iter().filter_map(command).max().unwrap_or(rules.iter().any(has_name))
    };
    let (file, _) = lists(ALLOW_LIST).next_back()?;
    (!lists(ALLOW_LIST).any(|(_, rules)| allows(rules))).then_some((file, ALLOW_LIST))
}

/// Makes the hooks that tell the guarded `server` two things: that a `/clear` or a compaction
/// happened, and which agent is about to make each call.
fn conversation_hooks(server: &str, server_is_always_present: bool) -> Vec<(&'static str, Value)> {
    let group = |matcher: &str, extra_field: &str| {
        let mut input = json!({"event": "${hook_event_name}"});
        for key in ["session_id", "agent_id", extra_field] {
            input[key] = format!("${{{key}}}").into();
        }
        let handler = json!({"type": "mcp_tool", "server": server, "tool": CONVERSATION_TOOL, "input": input});
        json!({"matcher": matcher, "hooks": [handler]})
    };
    // If the `SessionStart` hook fires in a project that lacks `server`, Claude Code prints an
    // error. So unless every project has `server`, the hook fires only when it must, which is on a
    // compaction. The guard can detect `/clear` without it, from the new session id.
    let sources = if server_is_always_present { "clear|compact" } else { "compact" };
    let sanitized_server = server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    vec![
        ("SessionStart", group(sources, "source")),
        ("PreToolUse", group(&format!("^mcp__{sanitized_server}__.*"), "tool_use_id")),
    ]
}
