//! Names whatever may start slop-mcp and is out of the reach of `install`.

use super::config::{Config, Format};
use super::entry::{Entry, State, mentions_slop_mcp};
use super::files::Files;
use super::output::{Finding, Status};
use super::program::NAME;
use super::rules;
use super::setup::Setup;
use super::source::Access;
use crate::shell::serves_on_a_port;

/// The keys under which a subagent's front matter lists servers, without case, `-` or `_`.
const SUBAGENT_SERVERS: &str = "mcpservers";

pub fn find(setup: &Setup<'_>, files: &Files) -> Vec<Finding> {
    let entries = setup.entries(files);
    let mut findings: Vec<Finding> =
        entries.iter().filter_map(|entry| of_entry(setup, files, entry)).collect();
    for source in setup.servers.iter().filter(|source| setup.is_in_scope(source)) {
        let Some(config) = files.config(source.file) else { continue };
        for (subject, text) in other_commands(setup, config) {
            let finding = if text.contains(NAME) {
                Finding::new(
                    Status::Untried,
                    format!("{subject} names the guard, and was not checked"),
                )
            } else if mentions_slop_mcp(&text) {
                let message = format!("{subject} seems to start slop-mcp unguarded");
                Finding::new(Status::Warning, message).with_fix(by_hand())
            } else {
                continue;
            };
            findings.push(finding.in_file(setup.show(files, source.file)));
        }
    }
    findings
}

pub fn by_hand() -> String {
    format!("put `{NAME} --` before its command by hand.")
}

fn of_entry(setup: &Setup<'_>, files: &Files, entry: &Entry) -> Option<Finding> {
    let about = |status: Status, predicate: &str| setup.about(files, entry, status, predicate);
    let (predicate, fix) = match entry.state {
        State::Bare if entry.source.access == Access::ReadOnly => {
            ("starts slop-mcp unguarded, in a file that install does not edit", by_hand())
        }
        State::OnPort => (
            "starts slop-mcp on a port, which cannot be guarded",
            "take --port out of its arguments, and run install again.".into(),
        ),
        State::Guarded { .. } if serves_on_a_port(entry.command()) => (
            "has slop-mcp serve on a port, so the guard refuses to start it",
            "take --port out of its arguments, or the guard out of its command.".into(),
        ),
        State::Unclear if entry.words.is_empty() => (
            "seems to reach slop-mcp without a command that could be guarded",
            "give it a command that runs `slop-mcp serve`, and run install again.".into(),
        ),
        State::Unclear => ("seems to start slop-mcp, in a way that is not understood", by_hand()),
        State::Mentions => {
            return Some(about(
                Status::Note,
                "mentions slop-mcp, but seems to start something else",
            ));
        }
        _ => return None,
    };
    if rules::is_turned_off(setup, files, entry) {
        return Some(about(Status::Note, &format!("is turned off; it {predicate}")));
    }
    Some(about(Status::Warning, predicate).with_fix(fix))
}

/// The commands outside a table of servers: what to call each, and its text.
fn other_commands(setup: &Setup<'_>, config: &Config) -> Vec<(String, String)> {
    if config.format == Format::Text {
        return Vec::from_iter(
            subagent_commands(config.text()).map(|text| ("this subagent".into(), text)),
        );
    }
    let settings = setup.host.servers.other_keys.iter();
    settings
        .filter_map(|keys| Some((keys.join("."), config.root.at(keys)?.texts().join(" "))))
        .collect()
}

/// The part of a page's YAML front matter that defines servers. A list of names defines none.
fn subagent_commands(page: &str) -> Option<String> {
    let front_matter = page.trim_start().strip_prefix("---")?.split("\n---").next()?;
    let is_key =
        |line: &&str| line.to_lowercase().replace(['-', '_'], "").starts_with(SUBAGENT_SERVERS);
    let mut lines = front_matter.lines().skip_while(|line| !is_key(line));
    let first = lines.next()?;
    let rest = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let lines: Vec<&str> = [first].into_iter().chain(rest).collect();
    // In the outermost list, an item without a colon names a server that is defined elsewhere.
    let indent = |line: &str| line.len() - line.trim_start().len();
    let is_name = |line: &str| {
        !line.contains(':') && lines.get(1).map(|item| indent(item)) == Some(indent(line))
    };
    let text = lines.iter().copied().filter(|line| !is_name(line)).collect::<Vec<_>>().join("\n");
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
            subagent_commands(&page).is_some_and(|text| mentions_slop_mcp(&text))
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
