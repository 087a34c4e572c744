use serde_json::{Value, json};

use crate::support::*;

/// Written by a guard of format 1. Every later release has to read it.
const FORMAT_1: &str = include_str!("audit-format-1.jsonl");

fn summary(input: impl AsRef<[u8]>) -> Value {
    serde_json::from_str(&Home::new().run(&["report", "--json"], input).out).unwrap()
}

#[test]
fn a_stored_log_is_summarised() {
    let home = Home::new();
    home.write("project/audit.jsonl", FORMAT_1);
    insta::assert_snapshot!(home.run(&["report", "audit.jsonl"], "").out);
    insta::assert_snapshot!(home.run(&["report", "--json"], FORMAT_1).out);
}

#[test]
fn foreign_and_torn_lines_are_skipped_and_counted() {
    let lines = FORMAT_1.replace('\n', "\r\n");
    let long = "x".repeat(200_000);
    let input =
        [b"\xef\xbb\xbf", lines.as_bytes(), b"npm warn \xff\n{}\n", long.as_bytes(), b"\n{\"time"];
    let mut expected = summary(FORMAT_1);
    expected["skipped_lines"] = 4.into();
    assert_eq!(summary(input.concat()), expected);
}

#[test]
fn a_retry_counts_only_for_its_own_guard() {
    let (refusals, rest): (Vec<_>, Vec<_>) =
        FORMAT_1.lines().partition(|it| it.contains("refused"));
    let elsewhere = rest.join("\n").replace(r#""guard":""#, r#""guard":"other"#);
    assert_eq!(summary(format!("{}\n{elsewhere}", refusals.join("\n")))["recovered"], 0);
}

#[test]
fn no_records_and_no_file_are_errors() {
    let empty = Home::new().run(&["report"], "hello\n");
    assert!(empty.status == 1 && empty.errors.contains("no audit records in standard input"));
    let missing = Home::new().run(&["report", "none.jsonl"], "");
    assert!(missing.status == 1 && missing.errors.contains("none.jsonl"));
}

#[test]
fn names_cannot_reach_the_terminal() {
    let name = "\u{1b}[2J\u{9b}\u{202e}";
    let record = json!({"timestamp": name, "event": "call", "guard": "g", "decision": "refused",
        "server": name, "tool": name, "rule": name});
    for arguments in [&["report"][..], &["report", "--json"]] {
        let out = Home::new().run(arguments, record.to_string()).out;
        assert!(out.contains("[2J") && !out.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{out}");
    }
}
