//! `--observe`, which refuses nothing and looks afterwards.

use super::*;

fn observing() -> Session {
    Session::with(Settings { observe: true, discovery: Discovery::Auto, ..Default::default() })
}

/// Takes the records of decisions and faults, in brief.
fn records(session: &mut Session) -> Vec<String> {
    let brief = |event: Record| match event {
        Record::Call(Call { decision, rule, .. }) => {
            Some(format!("call {decision:?} {:?}", rule.as_deref().and_then(Rule::named)))
        }
        Record::Review(record::Review { decision, rule, .. }) => {
            Some(format!("review {decision:?} {:?}", rule.as_deref().and_then(Rule::named)))
        }
        Record::Fault(fault) => Some(format!("fault {}", &*fault.key)),
        _ => None,
    };
    session.events.drain(..).filter_map(brief).collect()
}

#[test]
fn a_blind_call_is_forwarded_at_once_and_reviewed_afterwards() {
    let mut session = observing();
    let effects = session
        .send("execute_tool", &execution("files/read_file", json!({"path": "a", "dry_run": true})));
    assert!(is_forwarded(effects));
    assert_eq!(records(&mut session), ["call Observed Some(ServerUnverified)"]);
    let effects = session.reply(1, &json!("done"));
    session.carry_out(effects, |_| {});
    session.pass(Duration::ZERO);
    assert_eq!(records(&mut session), ["review Refused Some(UnknownParameter)", "fault dry_run"]);

    session.read_file();
    assert_eq!(
        records(&mut session),
        ["call Observed Some(ServerUnverified)", "review Allowed None"]
    );
}

#[test]
fn a_schema_in_doubt_is_reviewed_only_if_that_finds_something() {
    for (schema, found) in [(json!({"path": {}}), 0), (json!({"uri": {}}), 2)] {
        let mut session = observing();
        session.world.files().state = "cached";
        session.world.files().tools.insert("read_file".into(), json!({"properties": schema}));
        session.call("get_metadata", json!({"verbose": true}));
        assert_eq!(session.read_file(), "allowed");
        assert_eq!(
            records(&mut session),
            ["call Allowed None", "review Refused Some(UnknownParameter)", "fault path"][..=found]
        );
    }
}

#[test]
fn a_lookup_that_fails_leaves_no_review_and_no_second_answer() {
    let mut session = observing();
    session.send("execute_tool", &reading());
    session.send("execute_tool", &execution("clock/now", json!({})));
    session.reply(2, &json!("done"));
    answer(session.handle(Input::ChildEnded { status: 1 }));
    assert_eq!(records(&mut session).len(), 2);
}

#[test]
fn a_review_starts_no_server() {
    let mut session = observing();
    session.world.files().state = "cached";
    session.script("files.read_file(pth: 'a')");
    assert_eq!(session.world.files().starts, 0);
    assert!(records(&mut session).contains(&"fault pth".into()));
}
