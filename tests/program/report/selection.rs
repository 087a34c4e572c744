//! `--since`, `--refused`, and totals by project and host.

use super::*;

/// Two guards with a `hello`, one without, and the hook. Later records come first, as they do in
/// `report audit.jsonl audit.jsonl.1`.
fn team_log() -> String {
    let at = |day: u32, guard: &str, mut record: Value| {
        record["timestamp"] = format!("2020-01-{day:02}T10:00:00.000000Z").into();
        record["guard"] = guard.into();
        record
    };
    let call = |decision: &str, rule: Option<&str>, glob: Option<&str>| json!({"event": "call", "decision": decision, "server": "db", "tool": "drop", "rule": rule, "glob": glob});
    log([
        at(4, "a", call("refused", Some("denied"), Some("db/dr*"))),
        at(4, "a", call("refused", None, None)),
        at(5, "c", call("observed", Some("tool-unverified"), None)),
        at(
            6,
            "d",
            json!({"event": "shell", "decision": "refused", "rule": "direct-launch", "program": "db-mcp", "directory": "/shop"}),
        ),
        at(1, "a", json!({"event": "hello", "host": "codex", "directory": "/shop"})),
        at(1, "b", json!({"event": "hello", "host": "codex", "directory": "/技能"})),
        at(2, "a", call("allowed", None, None)),
        at(2, "b", call("refused", Some("not-approved"), Some("db/*"))),
    ])
}

#[test]
fn calls_are_totalled_by_project_and_host() {
    let expected = json!([
        {"name": "codex", "allowed": 1, "refused": 3, "observed": 0},
        {"name": null, "allowed": 0, "refused": 0, "observed": 1},
    ]);
    assert_eq!(summary(team_log())["hosts"], expected);
    insta::assert_snapshot!(report(&[], team_log()).out);
}

#[test]
fn refusals_are_listed_in_order_of_time() {
    insta::assert_snapshot!(report(&["--refused"], team_log()).out);
    let out = report(&["--refused", "--json", "--since", "2020-01-03"], team_log()).out;
    let lines: Vec<Value> = out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let first = json!({"timestamp": "2020-01-04T10:00:00.000000Z", "decision": "refused", "project": "/shop",
        "host": "codex", "server": "db", "tool": "drop", "rule": "denied", "glob": "db/dr*"});
    assert_eq!((lines.len(), &lines[0]), (3, &first));
}

#[test]
fn since_leaves_out_older_records_but_not_where_their_guard_ran() {
    let out = report(&["--json", "--since=2020-01-04T10:00Z"], team_log()).out;
    let summary: Value = serde_json::from_str(&out).unwrap();
    assert_eq!((&summary["records"], &summary["guards"]), (&json!(4), &json!(3)));
    assert_eq!(
        summary["projects"][0],
        json!({"name": "/shop", "allowed": 0, "refused": 2, "observed": 0})
    );
}

#[test]
fn a_quiet_day_is_no_error() {
    let run = report(&["--since", "24h"], team_log());
    assert_eq!((run.status, &*run.out), (0, "0 records\n"));
    assert!(run.errors.contains("every record is from before"), "{}", run.errors);
}

#[test]
fn a_time_that_cannot_be_read_is_named_with_examples() {
    let run = report(&["--since", "01/02/2026"], team_log());
    assert!(run.status == 1 && run.errors.contains("01/02/2026") && run.errors.contains("24h"));
}

#[test]
fn a_tilde_that_no_shell_has_expanded_is_the_home_folder() {
    let home = Home::new();
    home.write("audit.jsonl", team_log());
    assert_eq!(home.run(&["report", "~/audit.jsonl"], "").out, report(&[], team_log()).out);
}

#[cfg(target_os = "linux")]
#[test]
fn at_a_terminal_the_default_is_the_audit_file_of_the_settings() {
    let home = Home::new();
    let at_a_terminal = || {
        let terminal = std::fs::File::open("/dev/ptmx").unwrap();
        home.command(GUARD, &["report"]).stdin(terminal).output().unwrap()
    };
    let errors = String::from_utf8(at_a_terminal().stderr).unwrap();
    assert!(errors.contains("set `audit-file`"), "{errors}");

    home.write(".config/slop-mcp-guard/config.toml", "audit-file = '~/audit.jsonl'");
    home.write("audit.jsonl", team_log());
    assert_eq!(at_a_terminal().stdout, report(&[], team_log()).out.as_bytes());
}
