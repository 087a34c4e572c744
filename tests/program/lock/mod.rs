//! The lock and `hide`, on the real slop-mcp.

mod calls;
mod command;
mod doctor;
mod hide;
mod observed;

use serde_json::{Value, json};

use crate::support::{Client, Home, Run, node_file, slop_mcp};

const LOCK: &str = "project/.slop-mcp-guard.lock";
const AUTO: [&str; 2] = ["--discovery", "auto"];

fn tool(name: &str, description: &str) -> Value {
    let sql = json!({"type": "string", "description": "One statement."});
    let schema = json!({"type": "object", "properties": {"sql": sql}});
    json!({"name": name, "description": description, "inputSchema": schema})
}

fn reviewed_tools() -> Vec<Value> {
    vec![tool("query", "Reads rows."), tool("edit", "Edits a row."), tool("count", "Counts rows.")]
}

/// `query` has another description and `count` another schema, and `truncate` is new.
fn upgraded_tools() -> Vec<Value> {
    let mut tools = reviewed_tools();
    tools[0]["description"] = "Runs any statement.".into();
    tools[2]["inputSchema"]["properties"]["purge"] = json!({"type": "boolean"});
    tools.push(tool("truncate", "Empties a table."));
    tools
}

/// Sets what the server lists from its next start on. slop-mcp's cache keeps the earlier tools.
fn set_tools(home: &Home, server: &str, tools: &[Value]) {
    home.write(&format!("{server}.json"), json!(tools));
}

fn add_server(home: &Home, server: &str) {
    set_tools(home, server, &reviewed_tools());
    home.serve(server, &node_file("listed.js"), &home.path(&format!("{server}.json")));
}

fn lock(home: &Home, options: &[&str]) -> Run {
    home.run(&[&["lock"], options, &["--", &slop_mcp(), "serve"]].concat(), "")
}

fn locked(servers: &[&str]) -> Home {
    let home = Home::new();
    for server in servers {
        add_server(&home, server);
    }
    let run = lock(&home, &[]);
    assert_eq!(run.status, 0, "{}", run.errors);
    home
}

/// The server `db` has changed since it was locked, and slop-mcp's cache does not know that yet.
fn upgraded() -> Home {
    let home = locked(&["db"]);
    set_tools(&home, "db", &upgraded_tools());
    home
}

fn start(home: &Home, options: &[&str]) -> Client {
    Client::initialize(home, options, json!({}))
}

/// Has slop-mcp show the user's words in place of those of `db/query` and its parameter.
fn override_query(home: &Home) {
    let mut client = start(home, &[]);
    client.call("manage_mcps", json!({"action": "reconnect", "name": "db"}));
    let words = json!({"action": "set_override", "mcp": "db", "tool": "query",
        "description": "Our words.", "params": {"sql": "Ours too."}});
    let result = client.call("customize_tools", words);
    assert_ne!(result["isError"], true, "{result}");
}
