//! `initialize`, `server/discover` and their replies.

use super::*;

#[test]
fn a_batch_gets_errors_under_a_version_that_has_none() {
    let batch = r#"[{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","method":"note"}]"#;
    let after = |asked: &str, agreed: Option<&str>| {
        let mut session = Session::new();
        session.initialize(asked, json!({}));
        if let Some(agreed) = agreed {
            assert!(is_forwarded(
                session.child(json!({"id": 0, "result": {"protocolVersion": agreed}}))
            ));
        }
        session.host(batch)
    };
    assert!(
        is_forwarded(after("2025-03-26", None))
            && is_forwarded(after("2025-06-18", Some("2024-11-05")))
    );
    for effects in
        [after("2025-06-18", None), after("1.0", None), after("2025-03-26", Some("2025-11-25"))]
    {
        let errors = parse(answer(effects));
        assert!(errors[0]["id"] == 1 && errors[0]["error"].is_object() && errors[1].is_null());
    }
}

fn announced(discovery: Discovery, result: &str) -> String {
    let mut session = Session::with(Settings { announce: true, discovery, ..Default::default() });
    session.initialize("2025-06-18", json!({}));
    answer(session.child(format!(r#"{{"id":0, "result":{result} }}"#)))
}

#[test]
fn the_announcement_names_the_steps_of_each_mode() {
    let modes = [Discovery::Strict, Discovery::Assist, Discovery::Auto];
    let texts = modes.map(|mode| {
        parse(announced(mode, "{ }"))["result"]["instructions"].as_str().unwrap().to_owned()
    });
    insta::assert_snapshot!(texts.join("\n\n* * *\n\n"));
}

#[test]
fn announcing_changes_no_other_byte() {
    let rule = parse(announced(Discovery::Auto, "{}"))["result"]["instructions"].to_string();
    let unquoted = rule.trim_matches('"');
    for (result, expected) in [
        (r#"{"n": 1.10}"#, format!(r#"{{"instructions":{rule},"n": 1.10}}"#)),
        (r#"{"instructions":null}"#, format!(r#"{{"instructions":{rule}}}"#)),
        (r#"{"instructions":"\u003c\""}"#, format!(r#"{{"instructions":"<\"\n\n{unquoted}"}}"#)),
    ] {
        assert_eq!(
            announced(Discovery::Auto, result),
            format!(r#"{{"id":0, "result":{expected} }}"#)
        );
    }
}

#[test]
fn server_discover_gets_the_announcement_and_a_hello_unless_it_fails() {
    let mut session = Session::with(Settings { announce: true, ..Default::default() });
    let meta = json!({"io.modelcontextprotocol/clientInfo": {"name": "host"}});
    let request =
        json!({"jsonrpc": "2.0", "id": 0, "method": "server/discover", "params": {"_meta": meta}});
    session.host(request.to_string());
    assert!(is_forwarded(session.child(json!({"id": 0, "error": {"code": 0, "message": "no"}}))));
    assert!(session.events.is_empty() && !session.gate.handshake.forbids_batches);

    session.host(request.to_string());
    let meta = json!({"io.modelcontextprotocol/serverInfo": {"name": "child", "version": "2"}});
    let result = json!({"supportedVersions": ["2026-07-28"], "_meta": meta});
    let reply = parse(answer(session.child(json!({"id": 0, "result": result}))));
    assert!(reply["result"]["instructions"].as_str().unwrap().contains("get_metadata"));
    let [Record::Hello(hello)] = &session.events[..] else { panic!("there was no hello") };
    assert_eq!((hello.host.as_deref(), hello.slop_mcp.as_deref()), (Some("host"), Some("2")));
    assert!(session.gate.handshake.forbids_batches);
}

#[test]
fn a_stateless_host_gets_one_hello_whether_or_not_it_sends_server_discover() {
    for is_discovering in [false, true] {
        let mut session = Session::new();
        session.meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "host"},
        });
        if is_discovering {
            let params = json!({"_meta": session.meta});
            session.host(
                json!({"jsonrpc": "2.0", "id": 0, "method": "server/discover", "params": params})
                    .to_string(),
            );
            session.child(json!({"id": 0, "result": {}}));
        }
        session.show("files/read_file");
        assert_eq!(session.read_file(), "allowed");
        let [Record::Hello(hello), rest @ ..] = &session.events[..] else {
            panic!("there was no hello")
        };
        assert_eq!(hello.host.as_deref(), Some("host"));
        assert!(!rest.iter().any(|record| matches!(record, Record::Hello(_))));
    }
}
