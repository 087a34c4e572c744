use super::*;

fn answer(line: &[u8]) -> Option<Value> {
    match Session::new().host(line) {
        Verdict::Answer(reply) => Some(serde_json::from_str(&reply).unwrap()),
        Verdict::Drop => None,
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
        let reply = answer(line).unwrap();
        assert!(reply["id"] == 7 && reply["error"]["code"].is_i64(), "{reply}");
    }
    for line in [&b"hello"[..], b"7", b"[]", br#"{"jsonrpc":"2.0","id":true,"method":"ping"}"#] {
        assert_eq!(answer(line), None);
    }
}

#[test]
fn escapes_do_not_hide_a_call() {
    let line = br#"{"jsonrpc":"2.0","id":-1.5,"m\u0065thod":"tools\/call","params":{"name":"\u0065xecute_tool","arguments":{"mcp_name":"a","tool_name":"\ud800","parameters":{"n":1e999}}}}"#;
    let reply = answer(line).unwrap();
    assert_eq!(reply["id"], -1.5);
    assert_eq!(reply["result"]["_meta"][REFUSAL_KEY]["rule"], "server-unverified");
}

#[test]
fn a_batch_passes_unless_it_holds_a_call() {
    let ping = r#"{"jsonrpc":"2.0","id":"p","method":"ping"}"#;
    assert_eq!(Session::new().host(format!("[{ping}]")), Verdict::Forward);
    let call = Session::new().request("search_tools", &json!({}));
    let errors = answer(format!("[{ping},{call}]").as_bytes()).unwrap();
    assert_eq!([&errors[0]["id"], &errors[1]["id"]], [&json!("p"), &json!(1)]);
}

#[test]
fn the_childs_exit_answers_what_is_still_open() {
    let mut session = Session::new();
    (0..3).for_each(|_| _ = session.send("search_tools", &json!({})));
    session.reply(1, &json!({}));
    session.cancel(2);
    let errors = session.gate.on_child_exit("status 3", Instant::now(), &mut vec![]);
    assert!(
        matches!(&errors[..], [only] if only.contains(r#""id":3"#) && only.contains("status 3"))
    );
}

#[test]
fn a_line_of_the_childs_that_is_no_json_is_diverted() {
    assert_eq!(Session::new().child("Listening…"), Delivery::Divert);
    assert_eq!(Session::new().child(r#"{"anything":1}"#), Delivery::Forward);
}
