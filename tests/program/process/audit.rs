//! Records on stderr and in the audit file.

use serde_json::json;

use super::*;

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
