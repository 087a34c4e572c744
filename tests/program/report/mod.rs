//! `report`, on a stored log and on logs written here.

mod calls;
mod observed;
mod selection;

use serde_json::{Value, json};

use crate::support::*;

/// Release 0.1.0 wrote this log, and made this summary of it. Every later release has to agree.
const FORMAT_1: &str = include_str!("format-1.jsonl");
const FORMAT_1_SUMMARY: &str = include_str!("format-1.json");

fn report(options: &[&str], input: impl AsRef<[u8]>) -> Run {
    Home::new().run(&[&["report"], options].concat(), input)
}

fn summary(input: impl AsRef<[u8]>) -> Value {
    serde_json::from_str(&report(&["--json"], input).out).unwrap()
}

/// The rows of `--calls --json`, each cut down to `fields`.
fn listed(options: &[&str], input: impl AsRef<[u8]>, fields: &[&str]) -> Value {
    let out = report(&[&["--calls", "--json"], options].concat(), input).out;
    let rows = out.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    rows.map(|row| Value::from_iter(fields.iter().map(|field| row[field].clone()))).collect()
}

/// The records as lines, with a timestamp and a guard added where they have none.
fn log(records: impl IntoIterator<Item = Value>) -> String {
    let lines = records.into_iter().map(|mut record| {
        let fields = record.as_object_mut().unwrap();
        fields.entry("timestamp").or_insert("2026-01-02T03:04:05.000000Z".into());
        fields.entry("guard").or_insert("g".into());
        format!("{record}\n")
    });
    lines.collect()
}

/// `now` without the members that `then` lacks, at any depth.
fn without_additions(now: &Value, then: &Value) -> Value {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().map(|(key, old)| (key.clone(), without_additions(&now[key], old))).collect()
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).map(|(new, old)| without_additions(new, old)).collect()
        }
        _ => now.clone(),
    }
}

#[test]
fn a_stored_log_is_summarised() {
    let home = Home::new();
    home.write("project/audit.jsonl", FORMAT_1);
    insta::assert_snapshot!(home.run(&["report", "audit.jsonl"], "").out);
}

#[test]
fn a_log_of_the_first_release_gives_the_values_that_it_gave_then() {
    let then: Value = serde_json::from_str(FORMAT_1_SUMMARY).unwrap();
    assert_eq!(without_additions(&summary(FORMAT_1), &then), then);
}

#[test]
fn the_fullest_summary_fits_one_screen() {
    let rules = "wrong-field denied script-unverifiable server-unverified tool-unverified \
        schema-unverified unknown-parameter invalid-parameter not-approved direct-launch";
    let records = rules.split(' ').enumerate().flat_map(|(id, rule)| {
        let (guard, name) = (id.to_string(), format!("name-{id}"));
        [
            json!({"event": "hello", "guard": guard, "host": name, "directory": name}),
            json!({"event": "call", "guard": guard, "decision": "observed", "server": "s",
                "tool": name, "rule": rule, "enforced": rule, "id": id}),
            json!({"event": "exit", "guard": guard, "status": 137, "cause": "child"}),
        ]
    });
    let out = report(&[], log(records)).out;
    assert!(out.contains("slop-mcp died 10 times"), "{out}");
    assert!(out.lines().count() < 24 && out.lines().all(|line| line.len() <= 80), "{out}");
}

#[test]
fn a_slop_mcp_that_was_stopped_did_not_die() {
    let exit = |status: u8, cause: &str| json!({"event": "exit", "status": status, "cause": cause});
    let exits = [exit(143, "signal"), exit(0, "end-of-input"), exit(0, "child"), exit(2, "child")];
    assert_eq!(summary(log(exits))["crashes"], 1);
}

#[test]
fn records_of_a_later_release_are_counted_and_said_to_be_newer() {
    let run = report(
        &["--json"],
        log([
            json!({"event": "start", "format": 2, "mode": "new"}),
            json!({"event": "new"}),
            json!({"event": "call", "decision": "allowed", "tool": "t", "new": [1]}),
        ]),
    );
    let summary: Value = serde_json::from_str(&run.out).unwrap();
    assert_eq!((&summary["records"], &summary["calls"]["allowed"]), (&json!(3), &json!(1)));
    assert!(run.errors.contains("format 2"), "{}", run.errors);
}

#[test]
fn a_record_with_a_malformed_field_is_not_left_out_silently() {
    let run = report(
        &[],
        log([json!({"event": "result", "outcome": "ok", "id": 1, "duration_ms": "n/a"})]),
    );
    assert!(run.errors.contains("leave out 1 record with"), "{}", run.errors);
}

#[test]
fn times_with_an_offset_are_shown_in_utc() {
    let times = ["2026-01-02 05:00:00+05:30", "2026-01-02T01:00:00Z"];
    let summary = summary(log(times.map(|time| json!({"event": "new", "timestamp": time}))));
    assert_eq!(summary["first"], "2026-01-01T23:30:00.000000Z");
    assert_eq!(summary["last"], "2026-01-02T01:00:00.000000Z");
}

#[test]
fn an_unreadable_time_is_neither_the_first_nor_the_last() {
    let period = |times: &[&str]| {
        let records = times.iter().map(|time| json!({"event": "new", "timestamp": time}));
        let summary = summary(log(records));
        json!([summary["records"], summary["first"], summary["last"]])
    };
    let time = "2026-01-02T03:04:05.000000Z";
    let times = ["", "0000-00-00T00:00:00.000000Z", time, "9999-99-99T00:00:00.000000Z", "noon"];
    assert_eq!(period(&times), json!([5, time, time]));
    assert_eq!(period(&["noon"]), json!([1, null, null]));
}

#[test]
fn a_gap_in_the_log_is_named() {
    let run = report(&[], log([json!({"event": "records-lost", "count": 7})]));
    assert!(run.errors.contains("the log lacks 7 records"), "{}", run.errors);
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
fn a_record_that_follows_a_torn_one_on_its_line_is_read() {
    let call = |rule: &str| {
        let fields = format!(r#""event":"call","decision":"refused","tool":"技","rule":"{rule}""#);
        format!(r#"{{"timestamp":"2026-01-02T03:04:05.000000Z",{fields},"guard":"g"}}"#)
    };
    let (torn, whole, home) = (call("wrong-field"), call("denied"), Home::new());
    let glued = |length| [&torn.as_bytes()[..length], whole.as_bytes(), b"\n"].concat();
    let input: Vec<u8> = (1..=torn.len()).flat_map(glued).collect();

    let run = home.run(&["report", "--json", "--fail-on", "denied"], input);
    let summary: Value = serde_json::from_str(&run.out).unwrap();
    assert_eq!(run.status, 3);
    assert_eq!(summary["rules"]["denied"]["refused"], torn.len());
    // The last torn record lacks only its line break.
    assert_eq!(summary["rules"]["wrong-field"]["refused"], 1);
}

#[test]
fn a_retry_counts_only_for_its_own_guard() {
    let (refusals, rest): (Vec<_>, Vec<_>) =
        FORMAT_1.lines().partition(|line| line.contains("refused"));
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
        "server": name, "tool": name, "rule": name, "glob": name});
    let hello = json!({"event": "hello", "host": name, "directory": name});
    let input = log([hello, record]);
    for options in [&[][..], &["--json"], &["--refused"], &["--calls", "--json"]] {
        let out = report(options, &input).out;
        assert!(out.contains("[2J") && !out.contains(['\u{1b}', '\u{9b}', '\u{202e}']), "{out}");
    }
}
