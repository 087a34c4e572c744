//! Adds an obstacle for each entry or setting that may start slop-mcp but cannot be wrapped.

use itertools::Itertools;

use super::{Flaw, HostPlan, Obstacle};
use crate::install::read::{Access, GUARD_NAME, State, mentions_slop_mcp};
use crate::shell;

/// The skeleton of `mcpServers`, the key that lists servers in a subagent's Markdown file.
const SUBAGENT_SERVERS: &str = "mcpservers";

pub fn add_obstacles(plan: &mut HostPlan<'_>) {
    let state = plan.state;
    for entry in state.entries() {
        let flaw = match &entry.state {
            State::Wrapped { .. } => {
                shell::serves_on_a_port(entry.command()).then_some(Flaw::OnPort)
            }
            State::Unguarded if entry.file.access == Access::ReadOnly => Some(Flaw::InReadOnlyFile),
            State::OnlyMentionsSlopMcp => Some(Flaw::OnlyMentionsSlopMcp),
            other => Flaw::of_command(other),
        };
        let Some(flaw) = flaw else { continue };
        let is_turned_off = state.is_turned_off(entry);
        plan.entries.obstacles.push(Obstacle { place: entry.into(), flaw, is_turned_off });
    }
    for file in state.server_files.iter().filter(|file| file.is_in_scope) {
        let setting =
            |keys: &&[&str]| Some((keys.join("."), file.config.root.at(keys)?.texts().join(" ")));
        let settings = state.host.servers.other_server_keys.iter().filter_map(setting);
        let subagent =
            subagent_servers_yaml(&file.config.text).map(|it| ("this subagent".into(), it));
        for (subject, text) in settings.chain(subagent) {
            if text.contains(GUARD_NAME) {
                plan.entries.obstacle(file, Flaw::GuardOutsideServerTable(subject));
            } else if mentions_slop_mcp(&text) {
                plan.entries.obstacle(file, Flaw::SlopMcpOutsideServerTable(subject));
            }
        }
    }
}

/// The `mcpServers` part of a subagent's YAML front matter, if it defines a command or a URL.
fn subagent_servers_yaml(page: &str) -> Option<String> {
    let front_matter = page.trim_start().strip_prefix("---")?.split("\n---").next()?;
    let is_key =
        |line: &&str| line.to_lowercase().replace(['-', '_'], "").starts_with(SUBAGENT_SERVERS);
    let mut lines = front_matter.lines().skip_while(|line| !is_key(line));
    let first = lines.next()?;
    let rest = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let lines: Vec<&str> = [first].into_iter().chain(rest).collect();
    // An item directly under `mcpServers` that has no colon, such as `- notes`, only names a server
    // that is defined elsewhere, so it is dropped.
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_name = |line: &str| {
        !line.contains(':') && lines.get(1).map(|item| indent(item)) == Some(indent(line))
    };
    let text = lines.iter().filter(|line| !is_name(line)).join("\n");
    (text.contains("command") || text.contains("url")).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_subagents_own_command_counts() {
        let starts_it = |servers: &str| {
            let page = format!(
                "---\nname: a\n{servers}\nmodel: b\n---\nRun the command slop-mcp serve.\n"
            );
            subagent_servers_yaml(&page).is_some_and(|text| mentions_slop_mcp(&text))
        };
        assert!(starts_it("mcpServers:\n  - own:\n      command: slop-mcp"));
        assert!(starts_it(
            "mcp_servers:\r\n  own:\r\n    command: npx\r\n    args:\r\n    - slop-mcp\r\n    - serve\r"
        ));
        assert!(starts_it("mcpServers: [{own: {command: uvx, args: [slop-mcp]}}]"));
        assert!(starts_it("mcpServers:\n  - slop-mcp:\n      url: http://localhost:1"));
        assert!(!starts_it("tools: mcp__slop-mcp__execute_tool"));
        assert!(!starts_it("mcpServers:\n  - slop-mcp"));
        assert!(!starts_it("mcpServers:\n  - slop-mcp\n  - notes:\n      command: notes-mcp"));
    }
}
