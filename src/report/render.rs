//! The summary as a page of tables, or as JSON.

use std::cmp::Reverse;
use std::io;

use serde_json::ser::PrettyFormatter;

use super::columns;
use super::columns::Align::{self, Left, Right};
use super::summary::{Blind, Calls, GroupRow, KeyRow, Stopped, Summary, ToolRow, WouldRefuse};
use crate::audit::write_json;
use crate::text::display_name;

const ROWS_SHOWN: usize = 10;

pub fn json(summary: &Summary) -> io::Result<String> {
    let mut out = Vec::new();
    write_json(&mut out, summary, PrettyFormatter::new())?;
    out.push(b'\n');
    String::from_utf8(out).map_err(io::Error::other)
}

pub fn text(summary: &Summary) -> String {
    let mut sections = vec![heading(summary)];
    if summary.records > 0 {
        sections.extend([
            calls(summary),
            observed(summary),
            groups("By project", &summary.projects),
            groups("By host", &summary.hosts),
            rules(summary),
            stopped_tools(&summary.tools),
            blind_tools(&summary.tools),
            keys(&summary.keys),
            times(&summary.tools),
        ]);
    }
    if summary.truncated {
        sections.push(
            "There were too many names to list them all. The counts of calls are complete.\n"
                .into(),
        );
    }
    sections.retain(|section| !section.is_empty());
    sections.join("\n")
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn heading(summary: &Summary) -> String {
    let mut out = counted(summary.records, "record");
    if let (Some(first), Some(last)) = (&summary.first, &summary.last) {
        let [first, last] = [first, last]
            .map(|time| display_name(time.get(..16).unwrap_or(time)).replace('T', " "));
        out += &format!(" from {}, {first} to {last} UTC", counted(summary.guards as u64, "guard"));
    }
    if summary.skipped_lines > 0 {
        out += &format!("; {} skipped", counted(summary.skipped_lines, "other line"));
    }
    out + "\n"
}

fn calls(summary: &Summary) -> String {
    let Calls { allowed, stopped: Stopped { refused, observed } } = summary.calls;
    let mut out =
        format!("{}: {allowed} allowed, {refused} refused", counted(summary.calls.total(), "call"));
    if observed > 0 {
        out += &format!(", {observed} observed");
    }
    if let Some(share) = (100 * summary.recovered).checked_div(refused) {
        let (recovered, refusals) = (summary.recovered, counted(refused, "refusal"));
        out += &format!("\n{recovered} of {refusals} ended in a successful retry ({share}%)");
    }
    out + "\n"
}

fn observed(summary: &Summary) -> String {
    let WouldRefuse { strict, auto_at_least, auto_at_most } = summary.would_refuse;
    if strict == 0 {
        return String::new();
    }
    let mut out = format!(
        "Without --observe, strict discovery would have refused {}, and auto {auto_at_least}",
        counted(strict, "call")
    );
    if auto_at_most > auto_at_least {
        out += &format!(" to {auto_at_most}");
    }
    let Blind { right, wrong, wrong_succeeded, unreviewed } = summary.blind;
    if right + wrong > 0 {
        out += &format!(
            "\n{}: {right} right, {wrong} wrong",
            counted(right + wrong + unreviewed, "blind call")
        );
    }
    if wrong_succeeded > 0 {
        out += &format!(" ({wrong_succeeded} of those ran without an error)");
    }
    if unreviewed > 0 {
        out += &format!(
            "\nThe log does not say whether {} would have passed",
            counted(unreviewed, "blind call")
        );
    }
    out + "\n"
}

fn groups(title: &str, groups: &[GroupRow]) -> String {
    if groups.iter().all(|group| group.name.is_none()) {
        return String::new();
    }
    let rows = groups
        .iter()
        .map(|group| calls_row(group.name.as_deref().unwrap_or("(unknown)").into(), group.calls));
    calls_table(title, rows)
}

fn rules(summary: &Summary) -> String {
    let mut rules: Vec<_> = summary.rules.iter().collect();
    rules.sort_by_key(|(_, stopped)| Reverse(stopped.total()));
    let rows = rules.iter().map(|(rule, stopped)| {
        [display_name(rule), stopped.refused.to_string(), stopped.observed.to_string()]
    });
    table([("By rule", Left), ("refused", Right), ("observed", Right)], rows)
}

fn stopped_tools(tools: &[ToolRow]) -> String {
    // A call that was blind but right was not called wrong.
    let times_wrong = |row: &ToolRow| {
        row.calls.stopped.refused + row.calls.stopped.observed.saturating_sub(row.blind_right)
    };
    let mut tools: Vec<&ToolRow> = tools.iter().filter(|row| times_wrong(row) > 0).collect();
    tools.sort_by_key(|row| Reverse(times_wrong(row)));
    calls_table(
        "Tools most often called wrong",
        tools.iter().map(|row| calls_row(tool_name(row), row.calls)),
    )
}

fn blind_tools(tools: &[ToolRow]) -> String {
    let mut tools: Vec<&ToolRow> =
        tools.iter().filter(|row| row.blind_wrong + row.blind_right > 0).collect();
    tools.sort_by_key(|row| Reverse((row.blind_wrong, row.blind_right)));
    let rows = tools
        .iter()
        .map(|row| [tool_name(row), row.blind_wrong.to_string(), row.blind_right.to_string()]);
    table([("Tools called blind", Left), ("wrong", Right), ("right", Right)], rows)
}

fn keys(keys: &[KeyRow]) -> String {
    let rows = keys.iter().map(|row| {
        let meant = row.nearest.as_deref().map(|key| format!(", for {}", display_name(key)));
        [
            display_name(&row.key),
            format!("{}/{}", display_name(&row.server), display_name(&row.tool)),
            display_name(&row.problem) + &meant.unwrap_or_default(),
            row.count.to_string(),
        ]
    });
    table(
        [
            ("Keys most often guessed wrong", Left),
            ("tool", Left),
            ("problem", Left),
            ("times", Right),
        ],
        rows,
    )
}

fn times(tools: &[ToolRow]) -> String {
    let mut tools: Vec<&ToolRow> = tools.iter().filter(|row| row.results > 0).collect();
    tools.sort_by(|left, right| right.total_ms.total_cmp(&left.total_ms));
    let rows = tools.iter().map(|row| {
        let [mean, max, total] =
            [row.total_ms / row.results as f64, row.max_ms, row.total_ms].map(duration);
        [tool_name(row), row.results.to_string(), row.errors.to_string(), mean, max, total]
    });
    let [calls, failed, mean, max, total] =
        ["calls", "failed", "mean", "max", "total"].map(|title| (title, Right));
    table([("Time per tool", Left), calls, failed, mean, max, total], rows)
}

fn tool_name(row: &ToolRow) -> String {
    row.server.as_deref().map(|server| display_name(server) + "/").unwrap_or_default()
        + &display_name(&row.tool)
}

fn duration(ms: f64) -> String {
    if ms < 1000.0 { format!("{ms:.1} ms") } else { format!("{:.1} s", ms / 1000.0) }
}

fn calls_row(name: String, calls: Calls) -> [String; 4] {
    [
        name,
        calls.stopped.refused.to_string(),
        calls.stopped.observed.to_string(),
        calls.allowed.to_string(),
    ]
}

fn calls_table(title: &str, rows: impl ExactSizeIterator<Item = [String; 4]>) -> String {
    table([(title, Left), ("refused", Right), ("observed", Right), ("allowed", Right)], rows)
}

/// The first rows, indented under their header. Without rows there is no header either.
fn table<const N: usize>(
    header: [(&str, Align); N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
) -> String {
    let row_count = rows.len();
    if row_count == 0 {
        return String::new();
    }
    let mut lines = vec![header.map(|(title, _)| title.to_owned())];
    for mut row in rows.take(ROWS_SHOWN) {
        row[0].insert_str(0, "  ");
        lines.push(row);
    }
    let mut out = columns::lay_out(header.map(|(_, align)| align), lines);
    if row_count > ROWS_SHOWN {
        out += &format!("  and {} more\n", row_count - ROWS_SHOWN);
    }
    out
}
