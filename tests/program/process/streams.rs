//! What passes between the host and the child.

use super::*;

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
fn a_refusal_waits_for_the_end_of_a_streaming_reply() {
    let home = Home::new();
    let script = r#"read line; printf '{"jsonrpc":"2.0","id":1,"result":"%01000000d' 0; : >begun
                    read line; echo '"}'; read line"#;
    let mut client = around(&home, script);
    client.send(PING);
    eventually(|| home.path("project/begun").exists());
    client.send(REFUSED);
    client.send(r#"{"jsonrpc":"2.0","method":"go on"}"#);
    assert_eq!(client.message()["result"].as_str().unwrap().len(), 1_000_000);
    assert_eq!(rule(&client.message()["result"]), Some("wrong-field"));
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
fn a_long_reply_loses_its_bom_and_is_audited_by_a_flag_at_its_start() {
    let home = Home::new();
    let text = "x".repeat(200_000);
    let reply =
        format!(r#"{{"id":2,"result":{{"isError":true,"content":[{{"text":"{text}"}}]}}}}"#);
    home.write("project/reply", format!("\u{feff}{reply}\n"));
    let options = ["--exempt", "*/*", "--max-frame-bytes", "1000", "--audit-file", "audit.jsonl"];
    let mut client = Client::start(
        &home,
        &[&options[..], &["--", "sh", "-c", "read call; cat reply; cat"]].concat(),
    );
    client.send(BLIND);
    assert!(client.line() == reply);
    assert_eq!(home.records("result")[0]["outcome"], "error");
}
