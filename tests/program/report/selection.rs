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
        "host": "codex", "server": "db", "tool": "drop", "rule": "denied", "glob": "db/dr*",
        "reason": null, "enforced": "denied", "outcome": null, "session": null});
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

#[test]
fn with_nothing_on_stdin_the_default_is_the_audit_file_of_the_settings() {
    let home = Home::new();
    let unset = home.run(&["report"], "");
    assert!(unset.status == 1 && unset.errors.contains("set `audit-file`"), "{}", unset.errors);

    home.write(".config/slop-mcp-guard/config.toml", "audit-file = '~/audit.jsonl'");
    home.write("audit.jsonl", team_log());
    assert_eq!(home.run(&["report"], "").out, report(&[], team_log()).out);
    assert_eq!(home.run(&["report"], FORMAT_1).out, report(&[], FORMAT_1).out);
    assert_eq!(home.run(&["report", "-"], "").status, 1);
}

#[test]
fn a_job_fails_on_the_rules_that_it_names() {
    let status = |options: &[&str]| report(options, team_log()).status;
    for rule in ["denied", "tool-unverified", "direct-launch"] {
        assert_eq!(status(&["--fail-on", "wrong-field", "--fail-on", rule]), 3, "{rule}");
    }
    assert_eq!(status(&["--fail-on", "wrong-field"]), 0);
    assert_eq!(status(&["--fail-on", "denied", "--since", "2020-01-05"]), 0);
    assert_eq!(status(&["--fail-on", "denied", "--tool", "files/*"]), 0);
    let typo = report(&["--fail-on", "deny"], team_log());
    assert!(typo.status == 1 && typo.errors.contains("denied"), "{}", typo.errors);
}

#[test]
fn only_the_tools_of_a_glob_are_counted() {
    let out = report(&["--json", "--tool", "issue-*/*"], FORMAT_1).out;
    let summary: Value = serde_json::from_str(&out).unwrap();
    assert_eq!(summary["calls"], json!({"allowed": 0, "refused": 1, "observed": 1}));
    assert_eq!(summary["rules"], json!({"denied": {"refused": 1, "observed": 1}}));
    assert_eq!((summary["tools"].as_array().unwrap().len(), &summary["keys"]), (1, &json!([])));
}

#[test]
fn the_folders_and_worktrees_of_a_repository_are_one_project() {
    let home = Home::new();
    home.write("project/.git/worktrees/fix/HEAD", "");
    home.write("project/src/main.rs", "");
    home.write(
        "fix/.git",
        format!("gitdir: {}\n", home.path("project/.git/worktrees/fix").display()),
    );
    home.write("near/.git", "gitdir: ../project/.git/worktrees/fix\n");
    let hello = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params":
        {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}});
    let call = json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params":
        {"name": "execute_tool", "arguments": {"mcp_name": "db", "tool_name": "drop"}}});
    let logs = ["project", "project/src", "fix", "near"].map(|folder| {
        let mut guard = home.command(GUARD, &["--deny", "db/*", "--", &slop_mcp(), "serve"]);
        guard.current_dir(home.path(folder));
        finish(guard, format!("{hello}\n{call}\n").as_bytes()).errors
    });
    let expected =
        json!([{"name": home.path("project"), "allowed": 0, "refused": 4, "observed": 0}]);
    assert_eq!(summary(logs.concat())["projects"], expected);
}

#[test]
fn a_shell_command_is_listed_under_its_repository_and_can_fail_a_job() {
    let home = Home::new();
    home.write("project/.git/HEAD", "");
    home.write("project/src/main.rs", "");
    let payload = json!({"tool_name": "Bash", "tool_input": {"command": "uvx notes-mcp"},
        "cwd": home.path("project/src")});
    let log = home.run(&["hook", "--observe"], payload.to_string()).errors;
    assert_eq!(listed(&[], &log, &["project"]), json!([[home.path("project")]]));
    let status = |rule| report(&["--fail-on", rule], &log).status;
    assert_eq!(["direct-launch", "pipe-injection", "client-call"].map(status), [3, 0, 0]);
}

#[test]
fn the_probe_of_doctor_is_left_out() {
    let home = Home::new();
    home.write(".config/slop-mcp-guard/config.toml", "audit-file = '~/audit.jsonl'");
    let entry = json!({"command": with_drive(GUARD), "args": ["--", slop_mcp(), "serve"]});
    home.write(".cursor/mcp.json", json!({"mcpServers": {"slop-mcp": entry}}));
    home.run(&["doctor"], "");
    let log = home.read("audit.jsonl");
    assert!(log.contains(r#""decision":"refused""#), "{log}");
    let summary = summary(&log);
    assert_eq!((&summary["rules"], &summary["tools"]), (&json!({}), &json!([])));
    assert_eq!(report(&["--calls"], &log).out, "");
}

#[cfg(target_os = "linux")]
#[test]
fn at_a_terminal_the_default_is_the_audit_file_of_the_settings() {
    let home = Home::new();
    home.write(".config/slop-mcp-guard/config.toml", "audit-file = '~/audit.jsonl'");
    home.write("audit.jsonl", team_log());
    let terminal = std::fs::File::open("/dev/ptmx").unwrap();
    let output = home.command(GUARD, &["report"]).stdin(terminal).output().unwrap();
    assert_eq!(output.stdout, report(&[], team_log()).out.as_bytes());
}
