//! Advice is true, and following it ends well, whatever has happened to the server.

use super::*;

impl Session {
    /// Follows each refusal of a correct call until it runs, and returns their texts.
    fn recover(&mut self) -> String {
        let mut refusals = vec![];
        while let Some(refused) = self.call("execute_tool", reading()) {
            assert!(refusals.len() < 4, "{}", refused.text);
            self.follow(&refused);
            refusals.push(Some(refused));
        }
        page(refusals)
    }
}

#[test]
fn a_crashed_server_is_reconnected_and_never_said_to_lack_the_tool() {
    let mut session = Session::new();
    session.world.files().state = "crashed";
    insta::assert_snapshot!(session.recover());
}

#[test]
fn a_server_that_is_down_is_given_with_its_error_and_its_remedy() {
    insta::assert_snapshot!(page(["error", "needs_auth"].map(|state| {
        let mut session = Session::new();
        (session.world.files().state, session.world.files().can_start) = (state, false);
        session.call("manage_mcps", json!({"action": "status"}));
        session.call("execute_tool", reading())
    })));
}

#[test]
fn a_remedy_that_failed_is_not_advised_again_until_the_user_has_been_told() {
    let mut session = Session::in_mode(Discovery::Assist);
    (session.world.files().state, session.world.files().can_start) = ("error", false);
    let first = session.call("execute_tool", reading()).unwrap();
    session.follow(&first);
    let second = session.call("execute_tool", reading()).unwrap();
    assert!(second.next.is_empty() && second.text.contains("Tell the user"), "{}", second.text);
    session.world.files().can_start = true;
    session.recover();
}

#[test]
fn only_a_login_counts_as_a_login_that_failed() {
    let mut session = Session::new();
    session.world.files().state = "needs_auth";
    session.call("manage_mcps", json!({"action": "register", "name": "files"}));
    session.call("manage_mcps", json!({"action": "list"}));
    assert_eq!(session.call("execute_tool", reading()).unwrap().next[0]["name"], "auth_mcp");
}

#[test]
fn a_reconnect_is_given_as_the_reason() {
    let mut session = Session::new();
    session.show("files/read_file");
    session.call("manage_mcps", json!({"action": "reconnect", "name": "files"}));
    insta::assert_snapshot!(session.recover());
}

#[test]
fn a_cached_schema_is_looked_up_once_and_costs_no_turn() {
    let mut session = Session::new();
    session.world.files().state = "cached";
    session.call("get_metadata", json!({"verbose": true}));
    assert_eq!(session.read_file(), "allowed");
    let lookups = session.lookups;
    assert_eq!((session.read_file().as_str(), session.lookups), ("allowed", lookups));
}

#[test]
fn a_cached_schema_does_not_vouch_for_a_server_that_changed() {
    let mut session = Session::new();
    session.world.files().state = "cached";
    session.world.files().tools.insert("read_file".into(), json!({"properties": {"uri": {}}}));
    session.call("get_metadata", json!({"verbose": true}));
    assert_eq!(rule(session.script("files.read_file(path: 'a')")), "unknown-parameter");
    assert!(session.execute("files/read_file", json!({"uri": "a"})).is_none());
    let is_noted = |event: &Record| matches!(event, Record::SchemaChanged { tool, .. } if &**tool == "read_file");
    assert_eq!(session.events.iter().filter(|event| is_noted(event)).count(), 1);
}

#[test]
fn a_near_name_that_exists_is_not_corrected() {
    let mut session = Session::new();
    session.call("get_metadata", json!({"mcp_name": "files"}));
    session.world.servers.insert("filesystem".into(), Server::new(json!({"read_file": {}})));
    let refused = session.execute("filesystem/read_file", json!({})).unwrap();
    assert!(!refused.text.contains("Did you mean"));
    assert_eq!(
        refused.next,
        [json!({"name": "get_metadata", "arguments": showing("filesystem/read_file")})]
    );
}

#[test]
fn a_stalled_get_metadata_does_not_send_the_agent_to_another_server() {
    let mut session = Session::new();
    session.call("get_metadata", json!({"mcp_name": "files"}));
    session.world.servers.insert("filesystem".into(), Server::new(json!({"read_file": {}})));
    session.world.has_cache_file = false;
    session.occupy_clock();
    let refused = session.execute("filesystem/read_file", json!({})).unwrap();
    assert!(!refused.text.contains("Did you mean"), "{}", refused.text);
}

#[test]
fn without_any_lookup_the_name_as_given_is_not_corrected() {
    let mut session = Session::new();
    session.call("get_metadata", json!({"mcp_name": "files"}));
    lookup(session.send("execute_tool", &execution("file/read_file", json!({}))));
    let refused = Refused::read(&answer(session.wait()));
    assert_eq!(refused.next[0]["arguments"], showing("file/read_file"));
    assert!(refused.text.contains("list the servers"), "{}", refused.text);
}

#[test]
fn advice_that_led_nowhere_is_not_repeated() {
    for (target, last_word) in [
        ("files/unheard_of", "tell the user"),
        ("nowhere/t", "tell the user"),
        ("files/readFile", "that name"),
    ] {
        let (mut session, mut given) = (Session::new(), vec![]);
        for _ in 0..6 {
            let refused = session.execute(target, json!({})).unwrap();
            assert!(refused.next.iter().all(|call| !given.contains(call)), "{}", refused.text);
            session.follow(&refused);
            given.extend(refused.next);
        }
        assert!(session.execute(target, json!({})).unwrap().text.contains(last_word));
    }
}

#[test]
fn a_schema_that_the_catalog_dropped_is_looked_up_again() {
    let mut session = Session::new();
    session.show("files/read_file");
    session
        .world
        .servers
        .insert("big".into(), Server::new(json!({"t": {"description": "x".repeat(9 << 20)}})));
    session.show("big/t");
    session.show("clock/now");
    assert_eq!(rule(session.execute("files/read_file", json!({"pth": "a"}))), "unknown-parameter");
    assert!(session.read_file() == "allowed" && session.lookups > 0);
}

#[test]
fn a_schema_that_a_full_ledger_evicted_is_said_to_be_so() {
    let mut session = Session::new();
    session.show("files/read_file");
    for number in 0..30 {
        let name = format!("{number}{}", "t".repeat(100_000));
        session.world.servers.insert("big".into(), Server::new(json!({&name: {}})));
        session.show(&format!("big/{name}"));
    }
    assert!(session.recover().contains("evicted"));
}

#[test]
fn a_full_ledger_that_evicted_nothing_is_not_blamed() {
    let mut session = Session::new();
    let name = "t".repeat(3 << 20);
    session.world.servers.insert("big".into(), Server::new(json!({&name: {}})));
    session.show(&format!("big/{name}"));
    assert!(!session.recover().contains("evicted"));
}

#[test]
fn a_schema_from_before_a_failure_is_looked_up_again() {
    let mut session = Session::new();
    session.show("files/read_file");
    session.world.files().state = "crashed";
    assert_eq!(session.read_file(), "allowed");
    session.world.files().tools.insert("read_file".into(), json!({"properties": {"uri": {}}}));
    assert_eq!(session.read_file(), "unknown-parameter");
}

#[test]
fn only_a_servers_failure_puts_its_schemas_in_doubt() {
    let failed =
        |error: &str| json!({"id": 2, "result": {"content": [{"text": error}], "isError": true}});
    let unhealthy =
        json!({"health_checks": [{"name": "files", "status": "error", "error": "EOF"}]});
    for (meta_tool, reply, is_doubted) in [
        ("run_slop", failed("line 1: MCP files connection lost calling tool 'read_file'"), true),
        ("run_slop", failed("error calling tool 'read_file' on 'files': no such file"), false),
        ("run_slop", failed("lazy-connect failed for MCP files2: no"), false),
        (
            "manage_mcps",
            json!({"id": 2, "result": {"content": [{"text": unhealthy.to_string()}]}}),
            true,
        ),
    ] {
        let mut session = Session::new();
        session.show("files/read_file");
        session.send(meta_tool, &json!({"script": "1", "action": "health_check"}));
        session.child(&reply);
        assert_eq!(
            (session.read_file().as_str(), session.lookups > 0),
            ("allowed", is_doubted),
            "{reply}"
        );
    }
}

#[test]
fn a_key_that_only_slop_mcp_still_demands_takes_a_reconnect() {
    let mut session = Session::new();
    let old = json!({"properties": {"uri": {}}, "required": ["uri"]});
    session.world.files().index.insert("read_file".into(), old);
    session.show("files/read_file");
    assert!(session.read_file() == "allowed" && session.world.ran.is_empty());
    insta::assert_snapshot!(session.recover());
    assert_eq!(session.world.ran.len(), 1);
}

#[test]
fn a_remedy_that_policy_denies_is_left_to_the_user() {
    let policy = policy::Policy { deny: globs(&["manage_mcps/*"]), ..Default::default() };
    let mut session =
        Session::with(Settings { policy, discovery: Discovery::Assist, ..Default::default() });
    (session.world.files().state, session.world.files().can_start) = ("error", false);
    let refused = session.call("execute_tool", reading()).unwrap();
    assert!(refused.next.is_empty() && refused.text.ends_with("Ask the user."), "{}", refused.text);
}

#[test]
fn a_crash_that_slop_mcp_has_not_noticed_has_a_way_out_where_reconnect_is_denied() {
    for discovery in [Discovery::Strict, Discovery::Assist, Discovery::Auto] {
        let policy = policy::Policy { deny: globs(&["manage_mcps/*"]), ..Default::default() };
        let mut session = Session::with(Settings { policy, discovery, ..Default::default() });
        session.world.files().state = "crashed";
        // The first call that gets through fails, as it would without the guard.
        session.recover();
        session.recover();
        assert_eq!(session.world.ran.len(), 1);
    }
}
