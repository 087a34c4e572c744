use super::*;

fn error_for(line: &[u8]) -> Option<Value> {
    match &Session::new().host(line)[..] {
        [Effect::ToHost(reply)] => Some(serde_json::from_str(reply).unwrap()),
        [] => None,
        other => panic!("{other:?} for {}", line.escape_ascii()),
    }
}

#[test]
fn what_cannot_be_read_gets_an_error_only_where_it_has_an_id() {
    for line in [
        &br#"{"jsonrpc":"2.0","id":7,"method":"ping""#[..],
        br#"{"jsonrpc":"2.0","id":7,"method":"ping","method":"tools/call"}"#,
        br#"{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"name":"a","name":"b"}}"#,
        b"{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"\xff\"}",
        br#"{"id":7,"method":"ping"}"#,
    ] {
        let reply = error_for(line).unwrap();
        assert!(reply["id"] == 7 && reply["error"]["code"].is_i64(), "{reply}");
    }
    for line in [&b"hello"[..], b"7", b"[]", br#"{"jsonrpc":"2.0","id":true,"method":"ping"}"#] {
        assert_eq!(error_for(line), None);
    }
}

#[test]
fn escapes_do_not_hide_a_call() {
    let line = br#"{"jsonrpc":"2.0","id":-1.5,"m\u0065thod":"tools\/call","params":{"name":"\u0065xecute_tool","arguments":{"mcp_name":"a","tool_name":"\ud800","parameters":{"n":1e999}}}}"#;
    let mut session = Session::new();
    session.call("get_metadata", json!({"verbose": true}));
    let search = lookup(session.host(line));
    let reply = parse(answer(session.serve(&search)));
    assert_eq!(reply["id"], -1.5);
    assert_eq!(reply["result"]["_meta"][REFUSAL_KEY]["rule"], "server-unverified");
}

#[test]
fn a_batch_passes_unless_it_holds_a_call() {
    let ping = r#"{"jsonrpc":"2.0","id":"p","method":"ping"}"#;
    assert!(is_forwarded(Session::new().host(format!("[{ping}]"))));
    let call = Session::new().request("search_tools", &json!({}));
    let errors = error_for(format!("[{ping},{call}]").as_bytes()).unwrap();
    assert_eq!([&errors[0]["id"], &errors[1]["id"]], [&json!("p"), &json!(1)]);
}

#[test]
fn the_childs_exit_answers_what_is_still_open() {
    let mut session = Session::new();
    (0..3).for_each(|_| _ = session.send("search_tools", &json!({})));
    session.reply(1, &json!({}));
    session.cancel(2);
    let error = answer(session.handle(Input::ChildEnded { status: 3 }));
    assert!(error.contains(r#""id":3"#) && error.contains("status 3"));
    assert!(session.reply(3, &json!({})).is_empty(), "a second answer");
}

#[test]
fn a_line_of_the_childs_that_is_no_json_is_diverted() {
    assert!(matches!(Session::new().child("Listening…")[..], [Effect::ToStderr]));
    assert!(is_forwarded(Session::new().child(r#"{"anything":1}"#)));
}

#[test]
fn a_script_waits_for_its_file_and_is_then_released_as_it_came() {
    let mut session = Session::new();
    let line = session.request("run_slop", &json!({"file_path": "job.slop"})) + " \r\n";
    let Some(Effect::Read(file)) = session.host(&line).pop() else { panic!("not held") };
    assert!(session.handle(Input::HostEnded).is_empty());
    let effects =
        session.handle(Input::File(file.read_with(|_| FileContent::Text("1 + 1".into()))));
    assert!(matches!(&effects[..], [Effect::Release(released)] if *released == line));
    assert!(matches!(session.reply(1, &json!(2))[..], [Effect::Forward, Effect::AllAnswered]));
}
