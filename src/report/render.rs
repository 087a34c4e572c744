//! The summary as one screen of text.

use std::cmp::Reverse;

use super::columns;
use super::columns::Align::{Left, Right};
use super::request::describe_fault;
use super::summary::{Blind, GroupRow, IfEnforced, Summary, ToolRow, WouldRefuse};
use crate::text::{self, counted, display_name};

// With these limits, a summary fits a terminal of 24 lines. `--json` has every row.
const TOOLS_SHOWN: usize = 6;
const GROUPS_SHOWN: usize = 2;
const RULES_PER_LINE: usize = 3;

pub fn text(summary: &Summary) -> String {
    if summary.records == 0 {
        return footer(summary);
    }
    let opening = headline(summary) + &observed(summary) + &crashes(summary);
    let mut sections = vec![opening, overview(summary), tools(summary), footer(summary)];
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

fn headline(summary: &Summary) -> String {
    let (refused, calls) =
        (summary.calls.violations.refused, counted(summary.calls.total(), "call"));
    let mut out = format!("The guard stopped {refused} of {calls}");
    if summary.shell_commands.refused > 0 {
        out += &format!(" and {}", counted(summary.shell_commands.refused, "shell command"));
    }
    if summary.recovered > 0 {
        out += &format!("; {} succeeded on a retry", summary.recovered);
    }
    out + ".\n"
}

/// What the guard would have done with the calls that `--observe` let run.
fn observed(summary: &Summary) -> String {
    let mut out = String::new();
    let IfEnforced { allowed, ask, refused } = summary.observed.enforced;
    if allowed + ask + refused > 0 {
        let refused = counted(refused, "call");
        out += &format!("Without --observe, your settings would have refused {refused}");
        out += &if ask > 0 { format!(" and asked about {ask}.\n") } else { ".\n".into() };
    }
    let WouldRefuse { strict, auto_at_least, auto_at_most } = summary.observed.would_refuse;
    if strict > 0 {
        let refused = counted(strict, "observed call");
        out += &format!("Strict discovery would have refused {refused}, and auto {auto_at_least}");
        out += &if auto_at_most > auto_at_least {
            format!(" to {auto_at_most}.\n")
        } else {
            ".\n".into()
        };
    }
    let Blind { right, wrong, wrong_succeeded, unreviewed } = summary.observed.blind;
    if right + wrong + unreviewed > 0 {
        let calls = counted(right + wrong + unreviewed, "blind call");
        out += &format!("{calls}: {right} right, {wrong} wrong");
        if wrong_succeeded > 0 {
            out += &format!(" ({wrong_succeeded} of those ran without an error)");
        }
        out += &if unreviewed > 0 { format!(", {unreviewed} not known.\n") } else { ".\n".into() };
    }
    out
}

fn crashes(summary: &Summary) -> String {
    match summary.crashes {
        0 => String::new(),
        count => format!("slop-mcp died {}.\n", counted(count, "time")),
    }
}

/// The rules that stopped calls, or would have without `--observe`, and then the projects and hosts
/// with the most calls.
fn overview(summary: &Summary) -> String {
    let mut rules = Vec::from_iter(&summary.enforced_rules);
    rules.sort_by_key(|(_, count)| Reverse(*count));
    let rules = Vec::from_iter(rules.iter().map(|(rule, count)| format!("{rule} {count}")));
    let lines =
        rules.chunks(RULES_PER_LINE).zip(["Rules"].into_iter().chain(std::iter::repeat("")));
    let mut rows: Vec<_> = lines.map(|(rules, title)| [title.into(), rules.join(", ")]).collect();
    rows.extend(groups("Projects", &summary.projects));
    rows.extend(groups("Hosts", &summary.hosts));
    columns::lay_out([Left; 2], rows)
}

fn groups(title: &str, groups: &[GroupRow]) -> Option<[String; 2]> {
    let described = groups.iter().map(|GroupRow { name, calls }| {
        let name = display_name(name.as_deref().unwrap_or("(unknown)"));
        format!("{name} ({} of {} stopped)", calls.violations.refused, calls.total())
    });
    let has_name = groups.iter().any(|group| group.name.is_some());
    has_name.then(|| [title.into(), text::list(described, GROUPS_SHOWN)])
}

/// The table of tools, sorted by wrong calls, then by stopped calls, and then by all calls.
fn tools(summary: &Summary) -> String {
    let mut tools: Vec<&ToolRow> = summary.tools.iter().collect();
    if tools.is_empty() {
        return String::new();
    }
    tools.sort_by_key(|row| Reverse((row.wrong, row.calls.violations.refused, call_count(row))));
    let header = ["Tool", "calls", "stopped", "wrong", "failed", "mean", "most common fault"];
    let rows = tools.iter().take(TOOLS_SHOWN).map(|row| tool_cells(row, summary));
    let table = columns::lay_out(
        [Left, Right, Right, Right, Right, Right, Left],
        [header.map(String::from)].into_iter().chain(rows),
    );
    match tools.len().saturating_sub(TOOLS_SHOWN) {
        0 => table,
        rest => format!("{table}and {rest} more\n"),
    }
}

/// The number for the `calls` column. A script's `call` records are counted under the tools that it
/// calls, so the `run_slop` row may have only `result` records. The larger of the two counts is
/// therefore used.
fn call_count(row: &ToolRow) -> u64 {
    row.calls.total().max(row.results)
}

fn tool_cells(row: &ToolRow, summary: &Summary) -> [String; 7] {
    let server = row.server.as_deref().map(|server| display_name(server) + "/");
    let mean = match row.total_ms / row.results as f64 {
        _ if row.results == 0 => String::new(),
        ms @ ..1000.0 => format!("{ms:.1} ms"),
        ms => format!("{:.1} s", ms / 1000.0),
    };
    let mut keys = summary.keys.iter();
    let fault = keys.find(|key| Some(&key.server) == row.server.as_ref() && key.tool == row.tool);
    let fault = fault.map(|key| describe_fault(&key.key, &key.problem, key.nearest.as_deref()));
    [
        server.unwrap_or_default() + &display_name(&row.tool),
        call_count(row).to_string(),
        row.calls.violations.refused.to_string(),
        row.wrong.to_string(),
        row.errors.to_string(),
        mean,
        fault.unwrap_or_default(),
    ]
}

fn footer(summary: &Summary) -> String {
    let mut out = counted(summary.records, "record");
    if let (Some(first), Some(last)) = (&summary.first, &summary.last) {
        let [first, last] = [first, last].map(|time| time[..16].replace('T', " "));
        out += &format!(" from {}, {first} to {last} UTC", counted(summary.guards as u64, "guard"));
    }
    if summary.skipped_lines > 0 {
        out += &format!("; {} skipped", counted(summary.skipped_lines, "other line"));
    }
    if summary.truncated {
        out += "\nThere were too many names to list them all. The counts of calls are complete.";
    }
    out + "\n"
}
