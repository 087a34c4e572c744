use super::*;

#[test]
fn each_step_confirms_one_thing() {
    let mut session = Session::new();
    assert_eq!(session.read_file(), "server-unverified");
    session.call("manage_mcps", json!({"action": "list"}));
    assert_eq!(session.read_file(), "tool-unverified");
    session.call("get_metadata", json!({"mcp_name": "files"}));
    assert_eq!(session.read_file(), "schema-unverified");
    session.show("files/read_file");
    assert_eq!(session.read_file(), "allowed");
}

#[test]
fn only_a_delivered_success_counts() {
    let body = Session::new().schema_reply("files/read_file");
    let content = json!([{"type": "text", "text": body.to_string()}]);
    let after = |exchange: &dyn Fn(&mut Session)| {
        let mut session = Session::new();
        session.send("get_metadata", &showing("files/read_file"));
        exchange(&mut session);
        session.read_file()
    };
    let answered = |reply: Value| after(&|session| _ = session.child(&reply));
    assert_eq!(answered(json!({"id": 1, "result": {"content": content}})), "allowed");
    for reply in [
        json!({"id": "1", "result": {"content": content}}),
        json!({"id": 1, "result": {"content": content, "isError": true}}),
        json!({"id": 1, "error": {"code": 1, "message": body.to_string()}}),
        json!({"id": 1, "method": "ping"}),
    ] {
        assert_eq!(answered(reply), "server-unverified");
    }
    let cancelled = |session: &mut Session| {
        session.cancel(1);
        session.reply(1, &body);
    };
    assert_eq!(after(&cancelled), "server-unverified");
}

#[test]
fn a_tool_cannot_teach_by_its_output() {
    let mut session = Session::new();
    session.show("clock/now");
    session.send("execute_tool", &execution("clock/now", json!({})));
    let body = session.schema_reply("files/read_file");
    session.reply(2, &body);
    assert_eq!(session.read_file(), "server-unverified");
}

#[test]
fn a_call_that_was_on_its_way_before_the_schema_is_refused() {
    let mut session = Session::new();
    session.send("get_metadata", &showing("files/read_file"));
    let call = session.request("execute_tool", &execution("files/read_file", json!({"path": "a"})));
    session.host_bytes.0 += call.len() as u64;
    let body = session.schema_reply("files/read_file");
    session.reply(1, &body);
    session.host_bytes.0 -= call.len() as u64;
    let reply = answer(session.host(call));
    assert_eq!(Refused::read(&reply).rule, "schema-unverified");
    assert_eq!(session.read_file(), "allowed");
}

#[test]
fn a_changed_server_is_forgotten_and_an_older_reply_restores_nothing() {
    let changes =
        [("manage_mcps", "reconnect"), ("manage_mcps", "register"), ("auth_mcp", "logout")];
    for (tool, action) in changes {
        let mut session = Session::new();
        session.show("files/read_file");
        session.show("clock/now");
        session.send("get_metadata", &showing("files/read_file"));
        session.call(tool, json!({"action": action, "name": "files"}));
        let body = session.schema_reply("files/read_file");
        session.reply(3, &body);
        assert_eq!(session.read_file(), "tool-unverified");
        assert!(session.execute("clock/now", json!({})).is_none());
    }
}

#[test]
fn the_newest_listing_wins_but_a_compact_one_erases_no_schema() {
    let mut session = Session::new();
    session.show("files/read_file");
    session.call("get_metadata", json!({"mcp_name": "files"}));
    assert_eq!(session.read_file(), "allowed");

    session.world.files().tools.insert("read_file".into(), json!({"properties": {"file": {}}}));
    session.show("files/read_file");
    assert_eq!(session.read_file(), "unknown-parameter");

    session.world.files().tools.remove("read_file");
    session.call("get_metadata", json!({"mcp_name": "files"}));
    assert_eq!(session.read_file(), "tool-unverified");
}

#[test]
fn a_reply_that_hosts_cut_confirms_names_only() {
    let mut session = Session::new();
    let schema = session.world.files().tools.get_mut("read_file").unwrap();
    schema["description"] = "x".repeat(30_000).into();
    session.call("get_metadata", json!({"mcp_name": "files", "verbose": true}));
    let refused = session.execute("files/read_file", json!({"path": "a"})).unwrap();
    assert!(refused.text.contains("hosts cut those"), "{}", refused.text);
    session.follow(&refused);
    assert_eq!(session.read_file(), "allowed");
}

#[test]
fn two_requests_under_one_id_teach_nothing() {
    let mut session = Session::new();
    session.send("slop_help", &json!({}));
    session.last_id = 0;
    session.send("get_metadata", &showing("files/read_file"));
    let body = session.schema_reply("files/read_file");
    assert!(is_forwarded(session.reply(1, &body)) && is_forwarded(session.reply(1, &body)));
    assert_eq!(session.read_file(), "server-unverified");
}

#[test]
fn past_the_limit_the_oldest_requests_pass_untracked() {
    let mut session = Session::new();
    session.send("get_metadata", &showing("files/read_file"));
    for id in 0..requests::MAX_OPEN {
        session.host(format!(r#"{{"jsonrpc":"2.0","id":"{id}","method":"ping"}}"#));
    }
    let body = session.schema_reply("files/read_file");
    assert!(is_forwarded(session.reply(1, &body)));
    assert_eq!(session.read_file(), "server-unverified");
    assert_eq!(session.handle(Input::ChildEnded { status: 0 }).len(), requests::MAX_OPEN / 2 + 1);
}
