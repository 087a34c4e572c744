use super::*;

fn assisting() -> Session {
    Session::with(Settings { discovery: settings::Discovery::Assist, ..Default::default() })
}

fn ask(session: &mut Session) {
    let verdict = session.send("execute_tool", &execution("files/read_file", json!({"path": "a"})));
    let [Effect::ToChild(request)] = &verdict[..] else { panic!("{verdict:?}") };
    assert!(request.contains("get_metadata") && !request.contains("execute_tool"));
}

#[test]
fn the_refusal_carries_the_schema_and_the_retry_passes() {
    let mut session = assisting();
    let refused = session.execute("files/read_file", json!({"path": "a"})).unwrap();
    assert!(refused.next.is_empty());
    insta::assert_snapshot!(refused.text);
    assert_eq!(session.read_file(), "allowed");
}

#[test]
fn a_wrong_name_gets_other_advice() {
    let refused = assisting().execute("files/reed", json!({})).unwrap();
    assert_eq!(refused.next[0]["name"], "manage_mcps");
}

#[test]
fn an_error_from_the_child_becomes_the_plain_refusal() {
    let mut session = assisting();
    ask(&mut session);
    let delivery = session.child(json!({"id": 1, "error": {"code": 1, "message": "no"}}));
    let reply = answer(delivery);
    assert_eq!(Refused::read(&reply).next[0]["arguments"], showing("files/read_file"));
}

#[test]
fn after_a_cancellation_the_metadata_never_passes_for_the_result() {
    let mut session = assisting();
    ask(&mut session);
    session.cancel(1);
    let delivery = session.reply(1, &session.body("get_metadata", &showing("files/read_file")));
    assert!(answer(delivery).contains("not executed"));
    assert_eq!(session.read_file(), "server-unverified");
}

#[test]
fn calls_sent_before_the_refusal_are_refused_too() {
    let mut session = assisting();
    ask(&mut session);
    ask(&mut session);
    let body = session.body("get_metadata", &showing("files/read_file"));
    assert!([1, 2].iter().all(|id| answer(session.reply(*id, &body)).contains("not executed")));
}

#[test]
fn a_script_keeps_the_plain_refusal() {
    let verdict = assisting().send("run_slop", &json!({"script": "clock.now()"}));
    assert!(answer(verdict).contains("not executed"));
}
