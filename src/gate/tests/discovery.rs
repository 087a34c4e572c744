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
    let body = Session::new().body("get_metadata", &showing("files/read_file"));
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
    session.reply(2, &session.body("get_metadata", &showing("files/read_file")));
    assert_eq!(session.read_file(), "server-unverified");
}

#[test]
fn a_call_that_was_on_its_way_before_the_schema_is_refused() {
    let mut session = Session::new();
    session.send("get_metadata", &showing("files/read_file"));
    let call = session.request("execute_tool", &execution("files/read_file", json!({"path": "a"})));
    session.host_bytes += call.len() as u64;
    session.reply(1, &session.body("get_metadata", &showing("files/read_file")));
    session.host_bytes -= call.len() as u64;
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
        session.reply(3, &session.body("get_metadata", &showing("files/read_file")));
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

    let tools = session.world.get_mut("files").unwrap();
    tools.insert("read_file".into(), json!({"properties": {"file": {}}}));
    session.show("files/read_file");
    assert_eq!(session.read_file(), "unknown-parameter");

    session.world.get_mut("files").unwrap().remove("read_file");
    session.call("get_metadata", json!({"mcp_name": "files"}));
    assert_eq!(session.read_file(), "tool-unverified");
}

#[test]
fn a_reply_that_hosts_cut_confirms_names_only() {
    let mut session = Session::new();
    let schema = session.world.get_mut("files").unwrap().get_mut("read_file").unwrap();
    schema["description"] = "x".repeat(30_000).into();
    session.call("get_metadata", json!({"mcp_name": "files", "verbose": true}));
    let refused = session.execute("files/read_file", json!({"path": "a"})).unwrap();
    assert!(refused.text.contains("Hosts cut those"), "{}", refused.text);
    session.follow(&refused);
    assert_eq!(session.read_file(), "allowed");
}

#[test]
fn a_full_ledger_keeps_the_schemas_in_use() {
    let mut session = Session::new();
    session.show("clock/now");
    session.show("files/read_file");
    for number in 0..300 {
        let schema = json!({"description": "x".repeat(20_000)});
        session.world = [(format!("s{number}"), [("t".into(), schema)].into())].into();
        session.show(&format!("s{number}/t"));
        assert_eq!(session.read_file(), "allowed");
    }
    assert_eq!(session.execute("clock/now", json!({})).unwrap().rule, "server-unverified");
}

#[test]
fn advice_that_led_nowhere_is_not_repeated() {
    let mut session = Session::new();
    let mut given = vec![];
    for _ in 0..6 {
        let refused = session.execute("files/unheard_of", json!({})).unwrap();
        assert!(refused.next.iter().all(|step| !given.contains(step)), "{}", refused.text);
        session.follow(&refused);
        given.extend(refused.next);
    }
    assert!(session.execute("files/unheard_of", json!({})).unwrap().text.contains("tell the user"));
}
