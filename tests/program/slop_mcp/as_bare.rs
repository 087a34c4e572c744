//! What works with slop-mcp alone works under the guard, with servers that are slow, busy or crash.
//!
//! A server stays blocked until the test lets it go, so a call that waited for it would never end.

use std::fs;

use super::*;

const AUTO: &[&str] = &["--discovery", "auto"];
const STRICT: &[&str] = &[];
const OBSERVE: &[&str] = &["--observe"];

fn with_servers(names: &[&str]) -> Home {
    let home = Home::new();
    for name in names {
        home.serve(name, &node_file("unsteady.js"), name.as_ref());
    }
    home.write("project/steps", "");
    home
}

/// A client whose slop-mcp knows the servers from its cache, and has started none. Under `strict`,
/// the conversation has been shown the cached schemas.
fn from_cache(names: &[&str], options: &[&str]) -> (Home, Client) {
    let home = with_servers(names);
    let mut first = Client::connect(&home, &[]);
    eventually(|| {
        let cache =
            fs::read_to_string(home.path(".config/slop-mcp/cache/tools.json")).unwrap_or_default();
        let missing = names.iter().find(|name| !cache.contains(&format!("\"{name}\": {{")));
        // Under wine slop-mcp sometimes loses a write to its cache. A reconnect makes it write again.
        if let Some(name) = missing {
            first.call("manage_mcps", json!({"action": "reconnect", "name": name}));
        }
        missing.is_none()
    });
    first.close();
    home.write("project/steps", "");
    let mut client = Client::initialize(&home, options, json!({}));
    eventually(|| states(&mut client).iter().all(|state| state["state"] == "cached"));
    if !options.contains(&"auto") {
        client.call("get_metadata", json!({"tool_name": "edit", "verbose": true}));
    }
    (home, client)
}

fn states(client: &mut Client) -> Vec<Value> {
    let result = client.call("manage_mcps", json!({"action": "status"}));
    serde_json::from_str::<Value>(text(&result)).unwrap()["status"].as_array().unwrap().clone()
}

fn steps(home: &Home, beginning: &str) -> Vec<String> {
    home.read("project/steps")
        .lines()
        .filter(|line| line.starts_with(beginning))
        .map(String::from)
        .collect()
}

/// Sends a call without waiting for its reply.
fn begin(client: &mut Client, server: &str, tool: &str) {
    let arguments = json!({"mcp_name": server, "tool_name": tool, "parameters": {}});
    let params = json!({"name": "execute_tool", "arguments": arguments});
    client.send(json!({"jsonrpc": "2.0", "id": tool, "method": "tools/call", "params": params}));
}

fn unblock(home: &Home, file: &str) {
    fs::remove_file(home.path(&format!("project/{file}"))).unwrap();
}

#[track_caller]
fn assert_guarded(client: &mut Client, server: &str) {
    assert_eq!(text(&client.execute(server, "edit", &json!({"dryRun": true}))), "done");
    let guess = client.execute(server, "edit", &json!({"dry_run": true}));
    assert_eq!(rule(&guess), Some("unknown-parameter"), "{guess}");
}

#[test]
fn a_busy_server_holds_up_no_other() {
    for options in [AUTO, STRICT] {
        let (home, mut client) = from_cache(&["a", "b"], options);
        home.write("project/a.call", "");
        begin(&mut client, "a", "edit");
        eventually(|| !steps(&home, "a call").is_empty());
        assert_guarded(&mut client, "b");
        assert!(home.records("call").iter().all(|record| record["unchecked"] != true));
        unblock(&home, "a.call");
    }
}

#[test]
fn a_slow_start_is_waited_for_and_made_once() {
    for options in [AUTO, STRICT, OBSERVE] {
        let (home, mut client) = from_cache(&["a", "b"], options);
        home.write("project/a.start", "");
        begin(&mut client, "a", "edit");
        eventually(|| !steps(&home, "a start").is_empty());
        assert_eq!(text(&client.execute("b", "edit", &json!({}))), "done");
        unblock(&home, "a.start");
        assert_eq!(text(&client.message()["result"]), "done");
        assert_eq!(steps(&home, "a start").len(), 1);
    }
}

#[test]
fn a_crashed_server_comes_back_though_the_agent_may_not_reconnect() {
    for options in [AUTO, STRICT] {
        let (_home, mut client) =
            from_cache(&["a"], &[options, &["--deny", "manage_mcps/reconnect"]].concat());
        assert!(
            text(&client.execute("a", "edit", &json!({"crash": true}))).contains("connection lost")
        );
        assert_guarded(&mut client, "a");
    }
}

#[test]
fn a_server_is_started_out_of_turn() {
    let home = with_servers(&["a", "b"]);
    home.write("project/a.start", "");
    home.write("project/b.start", "");
    let mut client = Client::initialize(&home, AUTO, json!({}));
    eventually(|| !steps(&home, "").is_empty());
    let [first, queued] = if steps(&home, "a").is_empty() { ["b", "a"] } else { ["a", "b"] };
    unblock(&home, &format!("{queued}.start"));
    assert_guarded(&mut client, queued);
    unblock(&home, &format!("{first}.start"));
}

#[test]
fn a_first_call_and_a_script_ask_no_server_for_its_tools() {
    let home = with_servers(&["a", "b"]);
    let mut client = Client::initialize(&home, AUTO, json!({}));
    eventually(|| {
        let cache =
            fs::read_to_string(home.path(".config/slop-mcp/cache/tools.json")).unwrap_or_default();
        cache.matches("cached_at").count() == 2
    });
    assert_eq!(text(&client.execute("a", "edit", &json!({}))), "done");
    client.call("run_slop", json!({"script": "b.tool_99()\na.read()"}));
    assert_eq!(steps(&home, "b"), ["b start", "b list", "b call tool_99"]);
    assert_eq!(steps(&home, "a"), ["a start", "a list", "a call edit", "a call read"]);
}

#[test]
fn a_read_does_not_overtake_a_write_that_is_held() {
    let (home, mut client) = from_cache(&["a", "b"], &[AUTO, &["--exempt", "a/read"]].concat());
    home.write("project/a.start", "");
    begin(&mut client, "a", "edit");
    eventually(|| !steps(&home, "a start").is_empty());
    begin(&mut client, "a", "read");
    client.execute("b", "edit", &json!({}));
    unblock(&home, "a.start");
    eventually(|| steps(&home, "a call").len() == 2);
    assert_eq!(steps(&home, "a call"), ["a call edit", "a call read"]);
}
