//! The relay and the child's life, with shell commands as children.

use std::process::Command;

use serde_json::json;

use crate::support::*;

const PING: &str = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
const BLIND: &str = r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"execute_tool","arguments":{"mcp_name":"a","tool_name":"b\n\u001b[2J","parameters":{"k":"secret"}}}}"#;

fn around(home: &Home, script: &str) -> Client {
    Client::start(home, &["--", "sh", "-c", script])
}

fn kill(signal: &str, pid: impl ToString) {
    let line = format!("kill -{signal} {}", pid.to_string());
    assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
}

#[test]
fn bytes_pass_unchanged_both_ways() {
    let large = "é".repeat(1 << 20);
    let lines = format!(
        "{{ \"method\" : \"x\\u0041\", \"jsonrpc\":\"2.0\", \"n\":1e999,\"s\":\"\\ud800\" }}\n\
         {{\"jsonrpc\":\"2.0\",\"method\":\"big\",\"params\":{{\"s\":\"{large}\"}}}}\n"
    );
    let run = Home::new().run(&["--", "cat"], &lines);
    assert!(run.status == 0 && run.out == lines);
}

#[test]
fn bad_frames_are_recorded_and_the_connection_lives_on() {
    let long = format!(r#"{{"jsonrpc":"2.0","id":9,"method":"{}"}}"#, "x".repeat(5000));
    let note = r#"{"jsonrpc":"2.0","method":"still here"}"#;
    let input = [b"\xff\xfe\nhello\n", long.as_bytes(), b"\n", note.as_bytes(), b"\n"].concat();
    let run = Home::new().run(&["--max-frame-bytes=1000", "--", "cat"], input);
    assert_eq!(run.errors.matches(r#""event":"dropped""#).count(), 3);
    assert!(
        run.out.lines().count() == 2 && run.out.contains(r#""id":9"#) && run.out.contains(note)
    );
}

#[test]
fn the_childs_status_is_the_guards_after_an_error_for_each_open_request() {
    for (ending, status) in [("exit 3", 3), ("kill -KILL $$", 137)] {
        let home = Home::new();
        let mut client = around(&home, &format!("read line; {ending}"));
        client.send(PING);
        assert_eq!(client.message()["error"]["code"], -32603);
        assert_eq!(client.close(), Some(status));
    }
}

#[test]
fn a_missing_command_is_named() {
    let run = Home::new().run(&["--", "no-such-command"], "");
    assert!(run.status == 127 && run.errors.contains("no-such-command"));
}

#[test]
fn a_stubborn_tree_is_ended_by_a_signal_or_by_the_end_of_input() {
    for signal in [Some("TERM"), None] {
        let home = Home::new();
        let script =
            r#"trap "" TERM; mkfifo fifo; (sleep 60; echo survived) >fifo & echo {}; wait"#;
        let mut client = around(&home, script);
        client.message();
        let grandchild = std::fs::File::open(home.path("project/fifo")).unwrap();
        signal.inspect(|signal| kill(signal, client.guard.id()));
        assert_eq!(client.close(), Some(137));
        assert_eq!(std::io::read_to_string(grandchild).unwrap(), "");
    }
}

#[test]
fn a_refusal_waits_for_the_end_of_a_streaming_reply() {
    let home = Home::new();
    let script = r#"read line; printf '{"jsonrpc":"2.0","id":1,"result":"%01000000d' 0; : >begun
                    read line; echo '"}'; read line"#;
    let mut client = around(&home, script);
    client.send(PING);
    eventually(|| home.path("project/begun").exists());
    client.send(BLIND);
    client.send(r#"{"jsonrpc":"2.0","method":"go on"}"#);
    assert_eq!(client.message()["result"].as_str().unwrap().len(), 1_000_000);
    assert_eq!(rule(&client.message()["result"]), Some("server-unverified"));
}

#[test]
fn a_child_that_dies_inside_a_reply_leaves_a_readable_error() {
    let script = r#"read line; printf '{"jsonrpc":"2.0","id":1,"result":"%01000000d' 0; exit 5"#;
    let home = Home::new();
    let mut client = around(&home, script);
    client.send(PING);
    assert!(client.line().ends_with("000"));
    assert!(client.message()["error"]["message"].as_str().unwrap().contains("status 5"));
}

#[test]
fn stderr_that_nobody_reads_stalls_nothing() {
    let home = Home::new();
    let mut client = around(&home, "yes noise | head -n 1000000 >&2; cat");
    for _ in 0..2000 {
        client.send(BLIND);
        assert_eq!(client.message()["id"], 2);
    }
    client.send(json!({"jsonrpc": "2.0", "method": "through"}));
    assert_eq!(client.message()["method"], "through");
}

#[test]
fn records_hold_names_as_text_and_no_values() {
    for format in ["json", "text"] {
        let child = r"printf 'bad \377 byte\n' >&2; echo plain; cat";
        let run = Home::new().run(&["--log-format", format, "--", "sh", "-c", child], BLIND);
        assert!(run.errors.contains(r"b\n\u001b[2J") && !run.errors.contains("secret"));
        assert!(run.errors.contains("bad \u{fffd} byte\n") && run.errors.contains("plain\n"));
    }
}

#[test]
fn a_kill_loses_no_decision_and_guards_share_a_file() {
    let home = Home::new();
    let mut clients =
        [0, 1].map(|_| Client::start(&home, &["--audit-file", "audit.jsonl", "--", "cat"]));
    for client in &mut clients {
        client.send([BLIND; 200].join("\n"));
    }
    for client in &mut clients {
        (0..200).for_each(|_| _ = client.line());
        kill("KILL", client.guard.id());
    }
    assert_eq!(home.records("call").len(), 400);
    let starts = home.records("start");
    assert!(starts[0]["guard"] != starts[1]["guard"] && starts[0]["format"] == 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_said_once_and_the_relay_goes_on() {
    let run = Home::new().run(&["--audit-file", "/dev/full", "--", "cat"], [BLIND; 2].join("\n"));
    assert_eq!(run.errors.matches("cannot write the audit file").count(), 1);
    assert_eq!(run.out.lines().count(), 2);
}

#[test]
fn a_bad_option_stops_start_up_and_says_why() {
    for (options, cause) in [
        (["--deny", "files"], "SERVER/TOOL"),
        (["--allow", "a/[b"], "not a valid glob"),
        (["--audit-file", "none/audit.jsonl"], "none/audit.jsonl"),
        (["slop-mcp", "serve"], "goes after --"),
    ] {
        let run = Home::new().run(&options, "");
        assert!(run.status == 1 && run.errors.contains(cause), "{}", run.errors);
    }
}
