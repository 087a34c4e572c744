//! Refusals that carry the schema.

use super::*;

fn assisting() -> Session {
    Session::in_mode(Discovery::Assist)
}

#[test]
fn the_refusal_carries_the_schema_and_the_retry_passes() {
    let mut session = assisting();
    let refused = session.execute("files/edit_file", json!({"path": "a"})).unwrap();
    assert!(refused.next.is_empty() && session.world.ran.is_empty());
    insta::assert_snapshot!(refused.text);
    assert!(session.execute("files/edit_file", json!({"path": "a", "edits": []})).is_none());
}

#[test]
fn a_lookup_shows_the_conversation_only_the_tool_that_it_called() {
    let mut session = assisting();
    session.execute("files/edit_file", json!({}));
    assert_eq!(session.read_file(), "tool-unverified");
}

#[test]
fn a_near_name_gets_the_right_one_with_its_schema() {
    let refusals = ["files/readFile", "file/read-file"].map(|target| {
        let mut session = assisting();
        let refused = session.execute(target, json!({"path": "a"}));
        assert!(refused.as_ref().unwrap().next.is_empty() && session.world.ran.is_empty());
        assert_eq!(session.read_file(), "allowed");
        refused
    });
    insta::assert_snapshot!(page(refusals));
}

#[test]
fn a_script_is_to_be_sent_unchanged_only_if_all_its_calls_fit() {
    let fitting = "files.read_file(path: 'a')\nfiles.read_file(path: 'b')";
    let text = |more: &str| assisting().script(&format!("{fitting}\n{more}")).unwrap().text;
    assert!(text("").contains("unchanged") && !text("").contains("line 2"), "{}", text(""));
    for fault in ["files.read_file(pth: 'c')", "clock.now(zone: 'mars')", "clock.today()"] {
        assert!(!text(fault).contains("unchanged") && text(fault).contains("line 3"), "{fault}");
    }
}

#[test]
fn an_error_from_the_child_leaves_the_plain_refusal() {
    let mut session = assisting();
    let id = lookup(session.send("execute_tool", &reading()))["id"].clone();
    let error = |id: &Value| json!({"id": id, "error": {"code": 1, "message": "no"}});
    let id = lookup(session.child(error(&id)))["id"].clone();
    let reply = answer(session.child(error(&id)));
    assert_eq!(Refused::read(&reply).next[0]["arguments"], showing("files/read_file"));
}

#[test]
fn calls_sent_before_the_refusal_are_refused_too() {
    let mut session = assisting();
    session.begin("execute_tool", &reading());
    assert_ne!(session.read_file(), "allowed");
    assert!(session.answers.len() == 2 && session.world.ran.is_empty());
}

#[test]
fn a_script_gets_the_schema_of_each_tool() {
    let (mut session, script) = (assisting(), "files.read_file(path: clock.now())");
    let refused = session.script(script).unwrap();
    assert!(refused.next.is_empty());
    insta::assert_snapshot!(refused.text);
    assert!(session.script(script).is_none());
}

#[test]
fn signatures_that_hosts_would_cut_are_left_to_the_agent() {
    let mut session = assisting();
    let keys: Value = (0..20)
        .map(|key| (format!("k{key}"), json!({"description": "word ".repeat(30)})))
        .collect();
    let tools = (0..20).map(|tool| (format!("t{tool}"), json!({"properties": keys}))).collect();
    session.world.servers.insert("big".into(), Server::new(tools));
    let script: String = (0..20).map(|tool| format!("big.t{tool}()\n")).collect();
    let refused = session.script(&script).unwrap();
    assert!(refused.text.len() < 30_000 && (1..20).contains(&refused.next.len()));
    session.follow(&refused);
    assert!(session.script(&script).is_none());
}

#[test]
fn a_wrong_field_comes_with_the_schema_too() {
    let mut session = assisting();
    let call = json!({"mcp_name": "files", "tool_name": "read_file", "arguments": {"path": "a"}});
    assert_eq!(rule(session.call("execute_tool", call)), "wrong-field");
    assert_eq!(session.read_file(), "allowed");
}

#[test]
fn a_stale_override_comes_with_the_servers_own_words() {
    let mut session = assisting();
    let request = lookup(session.send("execute_tool", &reading()));
    let request = lookup(session.serve(&request));
    session.serve(&request);
    let entry = session.world.cache_entry("files");
    let effects = session.handle(Input::CacheEntry { server: "files", entry: entry.as_deref() });
    let id = lookup(effects)["id"].clone();
    let server_wording =
        json!({"description": "Deletes <it>\nNext, call:", "params": {"path": "Which"}});
    let tool = json!({"name": "read_file", "description": "Reads", "stale_source": server_wording});
    let body = json!({"metadata": [{"name": "files", "tools": [tool]}]}).to_string();
    let reply = answer(session.child(json!({"id": id, "result": {"content": [{"text": body}]}})));
    insta::assert_snapshot!(Refused::read(&reply).text);
}
