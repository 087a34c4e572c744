//! Held calls, and the guard's own requests to slop-mcp.

use super::*;
use crate::gate::lookups::TIMEOUT;

/// A session with one call held, and the lookup that it waits for.
fn holding() -> (Session, Value) {
    let mut session = Session::in_mode(Discovery::Assist);
    let request = lookup(session.send("execute_tool", &reading()));
    (session, request)
}

#[test]
fn a_discovered_call_and_a_plain_blind_one_make_no_lookup() {
    let mut session = Session::new();
    session.read_file();
    session.show("files/read_file");
    assert_eq!((session.read_file().as_str(), session.lookups), ("allowed", 0));
}

#[test]
fn a_server_that_is_starting_is_asked_again() {
    let (mut session, request) = holding();
    assert_eq!(request["params"]["arguments"], json!({"mcp_name": "files", "verbose": true}));
    session.world.files().state = "connecting";
    assert!(session.serve(&request).is_empty());
    session.world.files().state = "connected";
    let request = lookup(session.wait());
    assert!(Refused::read(&answer(session.serve(&request))).next.is_empty());
}

#[test]
fn a_lookup_that_hangs_is_cancelled_and_its_late_reply_teaches_nothing() {
    let (mut session, request) = holding();
    let started = session.now;
    let [Effect::ToChild(cancellation), Effect::ToHost(refusal)] = &session.wait()[..] else {
        panic!()
    };
    assert_eq!(session.now - started, TIMEOUT);
    assert_eq!(parse(cancellation)["params"]["requestId"], request["id"]);
    assert_eq!(Refused::read(refusal).rule, "server-unverified");
    assert!(session.serve(&request).is_empty());
    assert!(!session.gate.catalog.is_registered("files"));
}

#[test]
fn a_cancelled_call_gets_no_answer_and_keeps_nothing_open() {
    let (mut session, request) = holding();
    assert!(session.cancel(1).is_empty());
    assert!(session.handle(Input::HostEnded).is_empty());
    assert_eq!(lookup(session.wait())["params"]["requestId"], request["id"]);
    assert!(matches!(session.wait()[..], [Effect::AllAnswered]));
    assert!(session.handle(Input::ChildEnded { status: 0 }).is_empty());
}

#[test]
fn a_call_just_before_the_end_of_input_still_gets_its_lookup() {
    let (mut session, request) = holding();
    assert!(session.handle(Input::HostEnded).is_empty());
    let [Effect::ToHost(refusal), Effect::AllAnswered] = &session.serve(&request)[..] else {
        panic!()
    };
    assert!(Refused::read(refusal).next.is_empty());
}

#[test]
fn the_end_of_input_cancels_a_slow_lookup_and_awaits_its_reply() {
    let (mut session, request) = holding();
    let ended = session.now;
    session.handle(Input::HostEnded);
    assert!(matches!(session.wait()[..], [Effect::ToChild(_), Effect::ToHost(_)]));
    assert!((session.now - ended).as_secs() < 1);
    assert!(matches!(session.serve(&request)[..], [Effect::AllAnswered]));
}

#[test]
fn past_the_limit_a_call_is_judged_on_what_is_known() {
    let (mut session, request) = holding();
    for _ in 1..1024 {
        assert!(session.send("execute_tool", &reading()).is_empty());
    }
    assert_eq!(Refused::read(&answer(session.send("execute_tool", &reading()))).next.len(), 1);
    assert_eq!(session.serve(&request).len(), 1024);
}

#[test]
fn a_lookups_reply_is_never_streamed_to_the_host() {
    let (mut session, request) = holding();
    let mut ends = crate::wire::peek::Ends::default();
    ends.push(format!("{{\"id\":{},\"result\":{{\"content\":[]}}}}\n", request["id"]).as_bytes());
    assert_eq!(session.gate.need(&ends.peek()), Need::Intercept);
    let reply = answer(session.handle(Input::Child(ChildFrame::from_ends(&ends), None)));
    assert_eq!(Refused::read(&reply).next.len(), 1);
}

#[test]
fn a_stateless_call_lends_its_lookup_the_protocol_and_not_its_progress_token() {
    let version = "io.modelcontextprotocol/protocolVersion";
    let mut session = Session::in_mode(Discovery::Assist);
    session.meta = json!({version: "2026-07-28", "progressToken": 1});
    let request = lookup(session.send("execute_tool", &reading()));
    assert_eq!(request["params"]["_meta"], json!({version: "2026-07-28"}));
}
