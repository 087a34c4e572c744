//! The summary as a page of tables, or as JSON.

use std::cmp::Reverse;
use std::fmt::Write;
use std::io;

use serde_json::ser::PrettyFormatter;

use super::summary::{Summary, ToolRow};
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
    let mut out = overview(summary);
    if summary.records == 0 {
        return out;
    }
    let mut rules: Vec<_> = summary.rules.iter().collect();
    rules.sort_by_key(|(_, stopped)| Reverse(stopped.total()));
    let rules = rules
        .iter()
        .map(|(rule, it)| [display_name(rule), it.refused.to_string(), it.observed.to_string()]);
    table(&mut out, ["By rule", "refused", "observed"], 1, rules.collect());

    let stopped = summary.tools.iter().filter(|it| it.calls.stopped.total() > 0).map(|it| {
        let [refused, observed, allowed] =
            [it.calls.stopped.refused, it.calls.stopped.observed, it.calls.allowed]
                .map(|n| n.to_string());
        [tool_name(it), refused, observed, allowed]
    });
    table(
        &mut out,
        ["Tools most often called wrong", "refused", "observed", "allowed"],
        1,
        stopped.collect(),
    );

    let keys = summary.keys.iter().map(|it| {
        let meant = it
            .nearest
            .as_deref()
            .map(|key| format!(", for {}", display_name(key)))
            .unwrap_or_default();
        [
            display_name(&it.key),
            format!("{}/{}", display_name(&it.server), display_name(&it.tool)),
            display_name(&it.problem) + &meant,
            it.count.to_string(),
        ]
    });
    table(
        &mut out,
        ["Keys most often guessed wrong", "tool", "problem", "times"],
        3,
        keys.collect(),
    );

    let mut timed: Vec<&ToolRow> = summary.tools.iter().filter(|it| it.results > 0).collect();
    timed.sort_by(|a, b| b.total_ms.total_cmp(&a.total_ms));
    let timed = timed.iter().map(|it| {
        let [mean, max, total] =
            [it.total_ms / it.results as f64, it.max_ms, it.total_ms].map(duration);
        [tool_name(it), it.results.to_string(), it.errors.to_string(), mean, max, total]
    });
    table(
        &mut out,
        ["Time per tool", "calls", "failed", "mean", "max", "total"],
        1,
        timed.collect(),
    );
    if summary.truncated {
        out += "\nThere were too many names to list them all. The counts of calls are complete.\n";
    }
    out
}

fn overview(summary: &Summary) -> String {
    let mut out = counted(summary.records, "record");
    if let (Some(first), Some(last)) = (&summary.first, &summary.last) {
        let [first, last] =
            [first, last].map(|it| display_name(it.get(..16).unwrap_or(it)).replace('T', " "));
        let _ =
            write!(out, " from {}, {first} to {last} UTC", counted(summary.guards as u64, "guard"));
    }
    if summary.skipped_lines > 0 {
        let _ = write!(out, "; {} skipped", counted(summary.skipped_lines, "other line"));
    }
    let (allowed, stopped) = (summary.calls.allowed, summary.calls.stopped);
    if summary.records > 0 {
        let _ = write!(
            out,
            "\n\n{}: {allowed} allowed, {} refused",
            counted(allowed + stopped.total(), "call"),
            stopped.refused
        );
    }
    if stopped.observed > 0 {
        let _ =
            write!(out, ", {} observed (enforcement would have refused them)", stopped.observed);
    }
    if let Some(share) = (100 * summary.recovered).checked_div(stopped.refused) {
        let _ = write!(
            out,
            "\n{} of {} ended in a successful retry ({share}%)",
            summary.recovered,
            counted(stopped.refused, "refusal")
        );
    }
    out + "\n"
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn tool_name(row: &ToolRow) -> String {
    row.server.as_deref().map(|server| display_name(server) + "/").unwrap_or_default()
        + &display_name(&row.tool)
}

fn duration(ms: f64) -> String {
    if ms < 1000.0 { format!("{ms:.1} ms") } else { format!("{:.1} s", ms / 1000.0) }
}

/// The first `words` columns are set left, and the figures after them right.
fn table<const N: usize>(
    out: &mut String,
    header: [&str; N],
    words: usize,
    mut rows: Vec<[String; N]>,
) {
    if rows.is_empty() {
        return;
    }
    let left_out = rows.len().saturating_sub(ROWS_SHOWN);
    rows.truncate(ROWS_SHOWN);
    rows.iter_mut().for_each(|row| row[0].insert_str(0, "  "));
    rows.insert(0, header.map(Into::into));
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    for row in rows {
        let cells = row.iter().zip(widths).enumerate();
        let cells = cells.map(|(at, (cell, width))| {
            if at < words { format!("{cell:<width$}") } else { format!("{cell:>width$}") }
        });
        let _ = write!(out, "\n{}", cells.collect::<Vec<_>>().join("  "));
    }
    if left_out > 0 {
        let _ = write!(out, "\n  and {left_out} more");
    }
    out.push('\n');
}
