//! `--calls`: what ran, what became of it, and why a call was refused.

use super::*;

fn call(id: u64, tool: &str, decision: &str, rule: Option<&str>) -> Value {
    json!({"event": "call", "id": id, "server": "files", "tool": tool, "decision": decision,
        "rule": rule, "via": "run_slop"})
}

fn result(id: u64, outcome: &str) -> Value {
    json!({"event": "result", "id": id, "outcome": outcome, "duration_ms": 1, "via": "run_slop"})
}

#[test]
fn a_stored_log_is_listed() {
    insta::assert_snapshot!(report(&["--calls"], FORMAT_1).out);
}

#[test]
fn each_call_gets_the_outcome_of_its_own_request() {
    let mut of_another_guard = result(2, "ok");
    of_another_guard["guard"] = "other".into();
    let input = log([
        call(1, "refused", "refused", Some("denied")),
        call(1, "first", "allowed", None),
        call(1, "second", "allowed", None),
        call(2, "running", "allowed", None),
        of_another_guard,
        result(1, "error"),
        call(1, "again", "allowed", None),
        result(1, "cancelled"),
    ]);
    let expected = json!([
        ["refused", null],
        ["first", "error"],
        ["second", "error"],
        ["running", null],
        ["again", "cancelled"]
    ]);
    assert_eq!(listed(&[], &input, &["tool", "outcome"]), expected);
    assert_eq!(listed(&["--tool", "*/second"], &input, &["outcome"]), json!([["error"]]));
}

#[test]
fn a_script_does_not_continue_a_single_call_with_the_same_id() {
    let mut single = call(1, "single", "refused", Some("denied"));
    single["via"] = "execute_tool".into();
    let script = [call(1, "sound", "refused", None), call(1, "bad", "refused", Some("wrong-type"))];
    let out =
        report(&["--calls", "--tool", "*/sound"], log([single].into_iter().chain(script))).out;
    assert!(out.contains("wrong-type") && !out.contains("denied"), "{out}");
}

#[test]
fn a_sound_tool_shows_the_rule_that_stopped_its_script() {
    let sound = |tool| call(1, tool, "refused", None);
    let input = log([sound("a"), call(1, "b", "refused", Some("denied")), sound("c")]);
    let expected = json!([[null, "denied"], ["denied", "denied"], [null, "denied"]]);
    assert_eq!(listed(&[], &input, &["rule", "enforced"]), expected);
    assert_eq!(listed(&["--tool", "*/a"], &input, &["enforced"]), json!([["denied"]]));
    let out = report(&["--calls"], &input).out;
    let is_marked = out.lines().map(|line| line.ends_with("with its script"));
    assert_eq!(Vec::from_iter(is_marked), [true, false, true], "{out}");
}

#[test]
fn a_call_that_was_already_running_is_no_retry_of_a_refusal() {
    let refusal = |id| call(id, "a", "refused", Some("unknown-parameter"));
    let input = log([refusal(1), call(2, "a", "allowed", None), refusal(3), result(2, "ok")]);
    assert_eq!(summary(input)["recovered"], 1);
}

#[test]
fn a_long_log_loses_no_row_and_no_outcome() {
    let calls = (0..25_000).flat_map(|id| [call(id + 500, "a", "allowed", None), result(id, "ok")]);
    let rows = listed(&[], log(calls), &["outcome"]);
    let ended = rows.as_array().unwrap().iter().filter(|row| row[0] == "ok").count();
    assert_eq!((rows.as_array().unwrap().len(), ended), (25_000, 24_500));
}

#[test]
fn a_refusal_names_its_keys_and_never_their_values() {
    let home = Home::new();
    home.serve_files();
    let mut client = Client::connect(&home, &["--discovery", "auto"]);
    client.execute("files", "edit_file", &json!({"path": "secret", "edits": [], "dry_run": true}));
    client.close();
    let log = home.read("project/audit.jsonl");
    assert_eq!(listed(&[], &log, &["reason"]), json!([["dry_run for dryRun"]]));
    assert!(!log.contains("secret"));
}

/// Makes the same calls with `--observe` and without it, each in a conversation of its own.
#[test]
fn an_observed_call_is_listed_with_what_enforcement_does() {
    let calls = [
        ("files", "list_directory", json!({"path": "."})),
        ("files", "list_directory", json!({"path": ".", "deep": true})),
        ("files", "write_file", json!({"path": "a", "content": "b"})),
        ("files", "create_directory", json!({"path": "c"})),
    ];
    let enforced = |discovery: &str, more: &[&str]| {
        let home = Home::new();
        home.serve_files();
        let policy = ["--discovery", discovery, "--deny", "*/write_*", "--ask", "*/create_*"];
        let mut client = Client::connect(&home, &[&policy, more].concat());
        for (window, (server, tool, parameters)) in calls.iter().enumerate() {
            let arguments =
                json!({"mcp_name": server, "tool_name": tool, "parameters": parameters});
            let meta = json!({"windowId": window.to_string()});
            client.request(
                "tools/call",
                json!({"name": "execute_tool", "arguments": arguments, "_meta": meta}),
            );
        }
        eventually(|| more.is_empty() || home.records("review").len() == 3);
        client.close();
        listed(&[], home.read("project/audit.jsonl"), &["enforced"])
    };
    for discovery in ["strict", "assist"] {
        assert_eq!(enforced(discovery, &["--observe"]), enforced(discovery, &[]), "{discovery}");
    }
    // This host cannot show a form, so the question that `--observe` foretells ends in a refusal.
    let auto = |last: &str| json!([["allowed"], ["unknown-parameter"], ["denied"], [last]]);
    assert_eq!(enforced("auto", &[]), auto("not-approved"));
    assert_eq!(enforced("auto", &["--observe"]), auto("ask"));
    assert_eq!(enforced("auto", &["--observe", "--approve", "*/create_*"]), auto("allowed"));
}

#[test]
fn a_crashed_server_is_told_from_a_misspelt_one_and_is_no_wrong_call() {
    for mode in [&[][..], &["--observe"]] {
        let home = Home::new();
        home.serve_files();
        home.serve("broken", "missing.js", &home.path(""));
        let mut client =
            Client::initialize(&home, &[mode, &["--discovery", "auto"]].concat(), json!({}));
        for (server, tool) in [("broken", "query"), ("fiels", "read_file"), ("files", "nothing")] {
            client.execute(server, tool, &json!({}));
        }
        eventually(|| mode.is_empty() || home.records("review").len() == 3);
        let log = home.read("project/audit.jsonl");
        let expected = json!([["server down"], ["no such server"], ["no such tool"]]);
        assert_eq!(listed(&[], &log, &["reason"]), expected, "{mode:?}");
        let summary = report(&[], &log).out;
        let wrong = |tool: &str| {
            let row = summary.lines().find(|line| line.starts_with(tool)).unwrap();
            row.split_whitespace().nth(3).unwrap()
        };
        assert_eq!([wrong("broken/"), wrong("fiels/")], ["0", "1"], "{summary}");
    }
}

#[test]
fn a_call_is_listed_with_the_session_that_its_host_names() {
    let home = Home::new();
    let mut client = Client::initialize(&home, &["--deny", "db/*"], json!({}));
    let hook = json!({"event": "PreToolUse", "tool_use_id": "use", "session_id": "of-claude"});
    client.call("guard_conversation", hook);
    for meta in [
        json!({"claudecode/toolUseId": "use"}),
        json!({"sessionId": "of-codex", "threadId": "thread", "windowId": "thread:0"}),
        json!({"vscode.conversationId": "of-vscode"}),
        json!({"progressToken": 1}),
    ] {
        let arguments = json!({"mcp_name": "db", "tool_name": "drop"});
        client.request(
            "tools/call",
            json!({"name": "execute_tool", "arguments": arguments, "_meta": meta}),
        );
    }
    let log = home.read("project/audit.jsonl");
    let expected = json!([["of-claude"], ["of-codex"], ["of-vscode"], [null]]);
    assert_eq!(listed(&[], &log, &["session"]), expected);
    assert!(report(&["--refused"], &log).out.contains("of-codex"));
}

#[test]
fn under_observe_the_rules_and_the_refusals_are_those_of_the_users_own_settings() {
    let home = Home::new();
    home.serve_files();
    let options = ["--observe", "--discovery", "auto", "--ask", "*/create_*"];
    let mut client = Client::connect(&home, &options);
    client.execute("files", "list_directory", &json!({"path": "."}));
    client.execute("files", "read_text_file", &json!({"path": "a", "deep": true}));
    eventually(|| home.records("review").len() == 2);
    client.call("get_metadata", json!({"mcp_name": "files", "verbose": true}));
    client.execute("files", "create_directory", &json!({"path": "c"}));
    client.execute("files", "list_directory", &json!({"path": "."}));
    let log = home.read("project/audit.jsonl");

    let summary = report(&[], &log).out;
    let rules = summary.lines().find_map(|line| line.strip_prefix("Rules"));
    assert_eq!(rules.map(str::trim), Some("unknown-parameter 1"), "{summary}");
    let list = report(&["--refused"], &log).out;
    let [guessed, asked] = list.lines().collect::<Vec<_>>()[..] else { panic!("{list}") };
    assert!(guessed.contains("would refuse: unknown-parameter") && asked.contains("would ask"));
    assert_eq!(report(&["--refused", "--json"], &log).out.lines().count(), 2);
    assert!(report(&["--refused", "--json"], &log).out.contains("list_directory"));
}
