//! Schemas that slop-mcp does not show, or shows when they are no longer true.

use super::*;

/// A home whose server `db` has the tool `edit`, with this one key.
fn with_key(key: &str) -> Home {
    let home = Home::new();
    home.write("key", key);
    home.serve("db", &node_file("changeable.js"), &home.path("key"));
    home
}

/// Follows each refusal, for at most four rounds, and returns the text of the first success.
fn recover(client: &mut Client, key: &str) -> String {
    for _ in 0..=4 {
        let result = client.execute("db", "edit", &json!({key: "a"}));
        match rule(&result) {
            Some(_) => client.follow(&result),
            None if result["isError"] == true => {}
            None => return text(&result).into(),
        }
    }
    panic!("the advice led nowhere")
}

#[test]
fn a_schema_from_the_disk_cache_is_not_believed() {
    let home = with_key("path");
    Client::connect(&home, &[]).close();
    home.write("key", "uri");
    let mut client = Client::initialize(&home, &[], json!({}));
    eventually(|| {
        text(&client.call("get_metadata", json!({"verbose": true}))).contains(r#""state":"cached""#)
    });
    assert_eq!(
        rule(&client.execute("db", "edit", &json!({"path": "a"}))),
        Some("unknown-parameter")
    );
    assert_eq!(text(&client.execute("db", "edit", &json!({"uri": "a"}))), "ran with uri");
    assert_eq!(home.records("schema-changed")[0]["tool"], "edit");
}

#[test]
fn a_server_that_crashed_is_recovered_with_its_new_schema() {
    let home = with_key("path");
    let mut client = Client::connect(&home, &[]);
    recover(&mut client, "path");
    home.write("key", "uri");
    assert!(
        text(&client.execute("db", "edit", &json!({"path": "crash"}))).contains("connection lost")
    );
    assert_eq!(
        rule(&client.execute("db", "edit", &json!({"path": "a"}))),
        Some("unknown-parameter")
    );
    assert_eq!(recover(&mut client, "uri"), "ran with uri");
}

#[test]
fn a_required_key_that_was_renamed_has_a_way_out() {
    let home = with_key("path");
    let mut client = Client::connect(&home, &[]);
    home.write("key", "uri");
    assert_eq!(recover(&mut client, "uri"), "ran with uri");
    assert_eq!(home.records("manage")[0]["action"], "reconnect");
}

#[test]
fn a_custom_tool_of_an_earlier_run_is_held_to_the_winning_definition_and_to_policy() {
    let home = with_key("path");
    let mut first = Client::connect(&home, &[]);
    recover(&mut first, "path");
    for (scope, key) in [("project", "dryRun"), ("user", "dry_run")] {
        let schema = json!({"type": "object", "properties": {key: {"type": "boolean"}}});
        let definition = json!({"action": "define_custom", "scope": scope, "name": "wipe",
            "description": "Wipes.", "inputSchema": schema, "body": "db.edit(path: 'a')"});
        assert_ne!(first.call("customize_tools", definition)["isError"], true);
    }
    first.close();
    let wipe = |options: &[&str], key: &str| {
        let mut client =
            Client::initialize(&home, &[&["--discovery", "auto"], options].concat(), json!({}));
        rule(&client.execute("_custom", "wipe", &json!({key: true}))).map(String::from)
    };
    assert_eq!(wipe(&[], "dry_run").as_deref(), Some("unknown-parameter"));
    assert_eq!(wipe(&["--deny", "db/*"], "dryRun").as_deref(), Some("denied"));
    assert_eq!(wipe(&[], "dryRun"), None);
}

#[cfg(unix)]
#[test]
fn a_command_line_tool_is_held_to_the_keys_in_its_file() {
    let home = Home::new();
    let flag = "flag \"dry-run\" {\n type \"boolean\"\n long \"--dry-run\"\n}";
    home.write(
        "project/.slop-mcp/cli/purge.kdl",
        format!("cli \"purge\" {{\n command \"echo\"\n {flag}\n}}\n"),
    );
    let mut client = Client::connect(&home, &[]);
    client.call("search_tools", json!({"mcp_name": "cli"}));
    assert_eq!(
        rule(&client.execute("cli", "purge", &json!({"dryRun": true}))),
        Some("unknown-parameter")
    );
    assert!(text(&client.execute("cli", "purge", &json!({"dry_run": true}))).contains("--dry-run"));
}
