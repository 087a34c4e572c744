//! End to end, with the real slop-mcp and the real filesystem server.

mod as_bare;
mod exchanges;
mod stale;

use serde_json::{Value, json};

use crate::support::*;

fn with_a_note() -> Home {
    let home = Home::new();
    home.serve_files();
    home.write("project/note", "old");
    home
}

fn start(options: &[&str]) -> (Home, Client) {
    let home = with_a_note();
    let client = Client::connect(&home, options);
    (home, client)
}

fn edit(home: &Home, dry_run: &str) -> Value {
    let edits = json!([{"oldText": "old", "newText": "new"}]);
    json!({"path": home.path("project/note"), "edits": edits, dry_run: true})
}

#[test]
fn a_blind_call_is_refused_and_its_advice_unblocks_it() {
    let (home, mut client) = start(&[]);
    let parameters = json!({"path": home.path("project/note")});
    let refused = client.execute("files", "read_text_file", &parameters);
    assert_eq!(rule(&refused), Some("server-unverified"));
    client.follow(&refused);
    assert!(text(&client.execute("files", "read_text_file", &parameters)).contains("old"));
    assert_eq!(home.records("result")[0]["outcome"], "ok");

    client.call("manage_mcps", json!({"action": "reconnect", "name": "files"}));
    let refused = client.execute("files", "read_text_file", &parameters);
    assert_eq!(rule(&refused), Some("tool-unverified"));
}

#[test]
fn a_misspelt_dry_run_edits_the_file_only_where_nothing_is_enforced() {
    for (options, content) in [(&[][..], "old"), (&["--observe"], "new")] {
        let (home, mut client) = start(options);
        client.call("get_metadata", json!({"mcp_name": "files", "tool_name": "edit_file"}));
        client.execute("files", "edit_file", &edit(&home, "dry_run"));
        assert_eq!(home.read("project/note"), content);
        assert_eq!(home.records("fault")[0]["nearest"], "dryRun");
    }
}

#[test]
fn with_assist_one_refusal_is_enough() {
    let (home, mut client) = start(&["--assist"]);
    let refused = client.execute("files", "edit_file", &edit(&home, "dry_run"));
    assert!(rule(&refused).is_some() && text(&refused).contains("dryRun"));
    assert!(text(&client.execute("files", "edit_file", &edit(&home, "dryRun"))).contains("+new"));
    assert_eq!(home.read("project/note"), "old");
}

#[test]
fn a_custom_tool_is_judged_by_its_body_and_then_by_its_schema() {
    let (home, mut client) = start(&[]);
    let definition = json!({
        "action": "define_custom", "name": "peek", "description": "Reads a file.",
        "inputSchema": {"type": "object", "properties": {"file": {"type": "string"}}, "required": ["file"]},
        "body": "files.read_text_file(path: file)",
    });
    let refused = client.call("customize_tools", definition.clone());
    client.follow(&refused);
    assert_eq!(rule(&client.call("customize_tools", definition)), None);
    let mut peek =
        |key: &str| client.execute("_custom", "peek", &json!({key: home.path("project/note")}));
    assert_eq!(rule(&peek("path")), Some("unknown-parameter"));
    let result = peek("file");
    assert!(text(&result).contains("old"), "{result}");
}

#[cfg(unix)]
#[test]
fn a_script_file_is_read_unless_that_could_stall() {
    let (home, mut client) = start(&[]);
    home.write("project/job.slop", "files.list_allowed_directories()");
    home.write("project/huge.slop", "#".repeat(9 << 20));
    assert!(home.command("mkfifo", &["fifo.slop"]).status().unwrap().success());
    let mut run = |path: &str| client.call("run_slop", json!({"file_path": path}));
    assert_eq!(rule(&run("job.slop")), Some("server-unverified"));
    assert_eq!(rule(&run("huge.slop")), Some("script-unverifiable"));
    assert_eq!(rule(&run("fifo.slop")), Some("script-unverifiable"));
    let missing = run("missing.slop");
    assert!(rule(&missing).is_none() && missing["isError"] == true);
}
