//! What `report` says of the calls that `--observe` let run.

use super::*;

fn call(id: u64, tool: &str, decision: &str, rule: Option<&str>) -> Value {
    json!({"event": "call", "id": id, "server": "files", "tool": tool, "decision": decision,
        "rule": rule, "via": "run_slop"})
}

fn blind(id: u64, tool: &str) -> Value {
    call(id, tool, "observed", Some("server-unverified"))
}

fn review(id: u64, tool: &str, rule: Option<&str>) -> Value {
    let decision = if rule.is_some() { "refused" } else { "allowed" };
    json!({"event": "review", "id": id, "server": "files", "tool": tool, "decision": decision, "rule": rule})
}

fn result(id: u64, outcome: &str) -> Value {
    json!({"event": "result", "id": id, "outcome": outcome, "duration_ms": 1, "via": "run_slop"})
}

const GUESSED: Option<&str> = Some("unknown-parameter");

/// How many calls `strict` would have refused, then `auto` at least and at most.
fn would_refuse(records: impl IntoIterator<Item = Value>) -> [u64; 3] {
    let summary = summary(log(records));
    ["strict", "auto_at_least", "auto_at_most"]
        .map(|key| summary["would_refuse"][key].as_u64().unwrap())
}

#[test]
fn right_calls_are_told_from_harmful_ones() {
    let input = log([
        blind(1, "read"),
        blind(2, "edit"),
        result(2, "ok"),
        review(1, "read", None),
        review(2, "edit", GUESSED),
        result(1, "ok"),
        blind(3, "edit"),
        review(3, "edit", GUESSED),
        result(3, "error"),
        blind(4, "move"),
        call(5, "delete", "observed", Some("denied")),
        call(6, "read", "allowed", None),
    ]);
    let blind = json!({"right": 1, "wrong": 2, "wrong_succeeded": 1, "unreviewed": 1});
    assert_eq!(summary(&input)["blind"], blind);
    insta::assert_snapshot!(report(&[], input).out);
}

#[test]
fn without_reviews_auto_gets_a_range() {
    let expected = json!({"strict": 8, "auto_at_least": 3, "auto_at_most": 8});
    assert_eq!(summary(FORMAT_1)["would_refuse"], expected);
}

#[test]
fn the_calls_of_a_script_share_its_fate() {
    let sound = || call(1, "list", "observed", None);
    let script = || [blind(1, "edit"), blind(1, "read"), sound()].into_iter();
    assert_eq!(
        would_refuse(script().chain([review(1, "edit", None), review(1, "read", None)])),
        [3, 0, 0]
    );
    assert_eq!(
        would_refuse(script().chain([review(1, "edit", GUESSED), review(1, "read", None)])),
        [3, 3, 3]
    );
    assert_eq!(
        would_refuse(script().chain([call(1, "delete", "observed", Some("denied"))])),
        [4, 4, 4]
    );
}

#[test]
fn a_selected_tool_shares_the_fate_of_a_script_whose_other_tools_are_left_out() {
    let script = log([blind(1, "read"), call(1, "delete", "observed", Some("denied"))]);
    let out = report(&["--json", "--tool", "files/read"], script).out;
    let expected = json!({"strict": 1, "auto_at_least": 1, "auto_at_most": 1});
    assert_eq!(serde_json::from_str::<Value>(&out).unwrap()["would_refuse"], expected);
}

#[test]
fn a_sound_tool_is_not_blamed_for_its_script() {
    let summary =
        summary(log([call(1, "edit", "refused", GUESSED), call(1, "list", "refused", None)]));
    assert_eq!(summary["calls"]["refused"], 2);
    assert_eq!(summary["tools"].as_array().unwrap().len(), 1);
}

#[test]
fn the_headline_and_the_tables_judge_each_tool_of_a_script_alike() {
    let sound = |tool| {
        let mut record = review(1, tool, None);
        record["decision"] = "refused".into();
        record
    };
    let summary = summary(log([
        blind(1, "edit"),
        blind(1, "read"),
        call(1, "known", "observed", None),
        review(1, "edit", GUESSED),
        sound("read"),
        sound("known"),
        result(1, "ok"),
    ]));
    let blind = json!({"right": 1, "wrong": 1, "wrong_succeeded": 1, "unreviewed": 0});
    assert_eq!(summary["blind"], blind);
    assert_eq!(summary["would_refuse"]["auto_at_least"], 3);
    let rows = summary["tools"].as_array().unwrap().iter();
    let rows = rows.map(|row| json!([row["tool"], row["blind_right"], row["blind_wrong"]]));
    assert_eq!(Value::from_iter(rows), json!([["edit", 0, 1], ["read", 1, 0], ["run_slop", 0, 0]]));
}

#[test]
fn an_allowed_call_can_turn_out_wrong() {
    assert_eq!(
        would_refuse([call(1, "edit", "allowed", None), review(1, "edit", GUESSED)]),
        [1, 1, 1]
    );
}

#[test]
fn a_review_belongs_to_one_request() {
    let mut of_another_guard = review(1, "edit", GUESSED);
    of_another_guard["guard"] = "other".into();
    assert_eq!(would_refuse([blind(1, "edit"), of_another_guard]), [1, 0, 1]);

    let id_used_twice =
        [blind(1, "edit"), review(1, "edit", GUESSED), blind(1, "edit"), review(1, "edit", None)];
    assert_eq!(would_refuse(id_used_twice), [2, 1, 1]);
}

#[test]
fn a_review_without_its_call_fails_the_run() {
    let status = |options: &[&str]| report(options, log([review(1, "edit", GUESSED)])).status;
    assert_eq!(status(&["--fail-on", "unknown-parameter"]), 3);
    assert_eq!(status(&["--fail-on", "unknown-parameter", "--tool", "files/read"]), 0);
    assert_eq!(status(&["--fail-on", "denied"]), 0);
}

#[test]
fn a_review_without_its_call_changes_no_count() {
    let whole = log([blind(3, "read"), review(3, "read", None)]);
    let mut wrong = review(1, "edit", GUESSED);
    wrong["enforced"] = GUESSED.into();
    let rotated = log([wrong, review(2, "read", None)]) + &whole;
    let mut expected = summary(&whole);
    expected["records"] = 4.into();
    assert_eq!(summary(&rotated), expected);
    assert!(!report(&[], &rotated).out.contains("unknown-parameter"));
}

#[test]
fn a_long_log_loses_no_call() {
    let calls = (0..25_000).flat_map(|id| [blind(id + 500, "read"), review(id, "read", None)]);
    assert_eq!(would_refuse(calls), [25_000, 0, 500]);
}

#[test]
fn each_tool_of_a_script_counts_towards_the_distance_between_a_call_and_its_review() {
    let is_joined = |distance: u64| {
        let between = (0..distance).map(|at| call(2 + at / 100, &at.to_string(), "allowed", None));
        let records = [blind(1, "read")].into_iter().chain(between);
        would_refuse(records.chain([review(1, "read", None)])) == [1, 0, 0]
    };
    assert!(is_joined(9_999));
    assert!(!is_joined(10_000));
}

#[test]
fn an_observed_call_is_wrong_only_if_its_review_says_so() {
    let input = log([
        blind(1, "unreviewed"),
        call(2, "allowed", "allowed", None),
        review(2, "allowed", GUESSED),
    ]);
    let out = report(&[], input).out;
    let wrong = |tool| out.lines().find(|line| line.starts_with(tool))?.split_whitespace().nth(3);
    assert_eq!(
        [wrong("files/unreviewed"), wrong("files/allowed")],
        [Some("0"), Some("1")],
        "{out}"
    );
}
