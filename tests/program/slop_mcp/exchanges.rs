//! What the guard asks of slop-mcp and of the host by itself.

use super::*;

fn reading(home: &Home, id: u64) -> Value {
    let parameters = json!({"path": home.path("project/note")});
    let arguments =
        json!({"mcp_name": "files", "tool_name": "read_text_file", "parameters": parameters});
    json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "execute_tool", "arguments": arguments}})
}

#[test]
fn under_auto_hundreds_of_blind_calls_run_while_the_server_is_still_starting() {
    let home = with_a_note();
    let mut client = Client::initialize(&home, &["--discovery", "auto"], json!({}));
    for id in 100..400 {
        client.send(reading(&home, id));
    }
    let mut ids: Vec<u64> = (100..400)
        .map(|_| {
            let reply = client.message();
            assert_eq!(text(&reply["result"]), "old");
            reply["id"].as_u64().unwrap()
        })
        .collect();
    ids.sort_unstable();
    assert!(ids.into_iter().eq(100..400));
    assert_eq!(client.close(), Some(0));
}

#[test]
fn the_report_of_an_observed_session_tells_a_harmful_blind_call_from_a_right_one() {
    let (home, mut client) = start(&["--observe"]);
    client.execute("files", "edit_file", &edit(&home, "dryRun"));
    client.execute("files", "edit_file", &edit(&home, "dry_run"));
    eventually(|| home.records("fault").len() == 1);
    client.close();
    assert_eq!(home.read("project/note"), "new");
    let decisions: Vec<Value> =
        home.records("review").iter().map(|review| review["decision"].clone()).collect();
    assert_eq!(decisions, ["allowed", "refused"]);
    let report = home.run(&["report", "audit.jsonl"], "").out;
    let modes: Vec<&str> =
        report.lines().filter(|line| line.contains("auto") || line.contains("blind")).collect();
    insta::assert_snapshot!(modes.join("\n"));
    let hello = &home.records("hello")[0];
    assert_eq!(
        [&hello["host"], &hello["directory"]],
        [&json!("test"), &json!(home.path("project"))]
    );
}

#[test]
fn a_tool_that_is_asked_for_runs_after_a_yes_and_not_after_a_no() {
    let home = with_a_note();
    let options = ["--discovery", "auto", "--ask", "files/read_*"];
    let mut client = Client::initialize(&home, &options, json!({"elicitation": {}}));
    for (id, approve, expected) in [(100, false, "[not-approved]"), (101, true, "old")] {
        client.send(reading(&home, id));
        let question = client.message();
        assert_eq!(question["method"], "elicitation/create");
        let result = json!({"action": "accept", "content": {"approve": approve}});
        client.send(json!({"jsonrpc": "2.0", "id": question["id"], "result": result}));
        assert!(text(&client.message()["result"]).contains(expected));
    }
    let decisions: Vec<Value> =
        home.records("approval").iter().map(|record| record["decision"].clone()).collect();
    assert_eq!(decisions, ["declined", "approved"]);
}

#[test]
fn a_batch_gets_errors_and_slop_mcp_lives_on() {
    let home = Home::new();
    let mut client = Client::connect(&home, &[]);
    client.send(json!([{"jsonrpc": "2.0", "id": "a", "method": "ping"}]));
    assert_eq!(client.message()[0]["error"]["code"], -32600);
    assert_eq!(client.request("ping", json!({})), json!({}));
}

#[test]
fn a_discovery_reply_over_the_limit_teaches_nothing_and_a_lookups_stays_hidden() {
    let home = Home::new();
    home.write("key", "k".repeat(50_000));
    home.serve("db", &node_file("changeable.js"), &home.path("key"));
    let mut client = Client::connect(&home, &["--max-frame-bytes", "40000", "--assist"]);
    let shown = client.call("get_metadata", json!({"mcp_name": "db", "tool_name": "edit"}));
    assert!(text(&shown).len() > 100_000);
    client.send(json!({"jsonrpc": "2.0", "id": "x", "method": "tools/call",
        "params": {"name": "execute_tool", "arguments": {"mcp_name": "db", "tool_name": "edit"}}}));
    let reply = client.message();
    assert_eq!((&reply["id"], rule(&reply["result"])), (&json!("x"), Some("server-unverified")));
}
