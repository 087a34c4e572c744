//! `hide`.

use super::*;
use crate::support::{eventually, rule, text};

/// The names of the tools in a discovery reply, and its `total`.
fn shown(client: &mut Client, meta_tool: &str, arguments: Value) -> (String, Value) {
    let reply: Value = serde_json::from_str(text(&client.call(meta_tool, arguments))).unwrap();
    let lists = reply["metadata"].as_array().cloned().unwrap_or(vec![reply.clone()]);
    let tools = lists.iter().flat_map(|list| list["tools"].as_array()).flatten();
    let mut names = Vec::from_iter(tools.map(|tool| tool["name"].as_str().unwrap()));
    names.sort();
    (names.join(" "), reply["total"].clone())
}

#[test]
fn changed_and_new_tools_are_left_out_of_every_kind_of_discovery() {
    let home = upgraded();
    for (meta_tool, arguments) in [
        ("search_tools", json!({"query": ""})),
        ("get_metadata", json!({})),
        ("get_metadata", json!({"mcp_name": "db"})),
        ("get_metadata", json!({"mcp_name": "db", "verbose": true})),
    ] {
        let mut client = start(&home, &["--hide"]);
        client.call("manage_mcps", json!({"action": "reconnect", "name": "db"}));
        assert_eq!(shown(&mut client, meta_tool, arguments), ("edit".into(), 1.into()));
    }
    let mut client = start(&home, &["--hide"]);
    let query = json!({"mcp_name": "db", "tool_name": "query"});
    assert_eq!(shown(&mut client, "get_metadata", query), ("".into(), 0.into()));

    // The conversation has not seen a schema that was left out.
    assert_eq!(lock(&home, &[]).status, 0);
    eventually(|| rule(&client.execute("db", "query", &json!({}))) != Some("tool-changed"));
    assert!(rule(&client.execute("db", "query", &json!({}))).unwrap().ends_with("-unverified"));
}

#[test]
fn denied_tools_are_left_out_without_a_lock_but_not_under_observe() {
    let home = Home::new();
    add_server(&home, "db");
    home.write("project/.slop-mcp-guard.toml", "hide = true\ndeny = ['db/edit']");
    let search = |options| {
        let mut client = start(&home, options);
        client.call("manage_mcps", json!({"action": "reconnect", "name": "db"}));
        shown(&mut client, "search_tools", json!({"query": ""}))
    };
    assert_eq!(search(&[]), ("count query".into(), 2.into()));
    assert_eq!(search(&["--observe"]), ("count edit query".into(), 3.into()));
}

#[test]
fn a_reply_with_nothing_to_hide_passes_byte_for_byte_with_an_override_too() {
    let home = locked(&["db"]);
    override_query(&home);
    let lines = |options| {
        let mut client = start(&home, options);
        // The server is only cached for the first search, and runs for the second.
        let search = ("search_tools", json!({"query": "words"}));
        let calls = [search.clone(), ("get_metadata", json!({"mcp_name": "db"})), search];
        calls.map(|(name, arguments)| {
            let params = json!({"name": name, "arguments": arguments});
            client.send(
                json!({"jsonrpc": "2.0", "id": "a", "method": "tools/call", "params": params}),
            );
            client.line()
        })
    };
    let plain = lines(&[]);
    assert!(plain.iter().all(|line| line.contains("Our words.")));
    assert_eq!(lines(&["--hide"]), plain);
}
