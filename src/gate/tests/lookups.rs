//! Held calls, and the guard's own requests to slop-mcp.

use std::time::Duration;

use super::*;
use crate::gate::lookups::{BRIEF_WAIT, LONG_WAIT};

const MINUTE: Duration = Duration::from_secs(60);

/// A session with one call held, and the first request of the lookup that it waits for.
fn holding() -> (Session, Value) {
    let mut session = Session::in_mode(Discovery::Assist);
    let request = lookup(session.send("execute_tool", &reading()));
    (session, request)
}

impl Session {
    /// Keeps the server `clock` busy for a minute, which stalls every `get_metadata`.
    pub(super) fn occupy_clock(&mut self) {
        let arguments = execution("clock/now", json!({"seconds": 60}));
        self.world.receive(
            json!({"id": "other", "params": {"name": "execute_tool", "arguments": arguments}}),
        );
    }

    /// The verdict on a call of `files/read_file`, and how long it took.
    fn timed(&mut self, parameters: Value) -> (String, Duration) {
        let before = self.now;
        (rule(self.execute("files/read_file", parameters)), self.now - before)
    }

    fn timed_read(&mut self) -> (String, Duration) {
        self.timed(json!({"path": "a"}))
    }

    fn is_unchecked(&self) -> bool {
        let last_call = self.events.iter().rev().find_map(|event| match event {
            Record::Call(call) => Some(call.unchecked),
            _ => None,
        });
        last_call.unwrap()
    }
}

#[test]
fn a_discovered_call_and_a_blind_one_of_a_known_name_make_no_lookup() {
    let mut session = Session::new();
    session.call("search_tools", json!({"query": "read"}));
    session.read_file();
    session.show("files/read_file");
    assert_eq!((session.read_file().as_str(), session.lookups), ("allowed", 0));
}

#[test]
fn a_guess_waits_one_second_for_get_metadata_and_the_next_not_at_all() {
    let mut session = Session::in_mode(Discovery::Auto);
    session.occupy_clock();
    assert_eq!(session.timed_read(), ("allowed".into(), Duration::ZERO));
    assert!(!session.is_unchecked());
    assert_eq!(session.timed(json!({"pth": "a"})), ("unknown-parameter".into(), BRIEF_WAIT));
    assert_eq!(session.timed(json!({"file": "a"})), ("unknown-parameter".into(), Duration::ZERO));
}

#[test]
fn the_cache_file_never_replaces_what_get_metadata_gave_since_the_start() {
    let mut session = Session::in_mode(Discovery::Auto);
    session
        .world
        .files()
        .tools
        .insert("read_file".into(), json!({"properties": {"path": {}, "lines": {}}}));
    session.show("files/read_file");
    session.occupy_clock();
    assert!(session.execute("files/edit_file", json!({"path": "a", "edits": []})).is_none());
    assert_eq!(session.timed(json!({"path": "a", "lines": 1})).0, "allowed");
}

#[test]
fn the_entry_of_another_projects_server_is_not_used() {
    let mut session = Session::in_mode(Discovery::Auto);
    let foreign = json!({"read_file": {"properties": {"uri": {}}}, "list": {}});
    session.world.files().cached = Some(serde_json::from_value(foreign).unwrap());
    assert_eq!(session.timed(json!({"uri": "a"})).0, "unknown-parameter");
}

#[test]
fn without_the_cache_file_an_old_schema_decides_after_one_second() {
    for discovery in [Discovery::Strict, Discovery::Auto] {
        let mut session = Session::in_mode(discovery);
        (session.world.has_cache_file, session.world.files().state) = (false, "cached");
        match discovery {
            Discovery::Auto => session.execute("clock/now", json!({})),
            _ => session.call("get_metadata", json!({"verbose": true})),
        };
        session.occupy_clock();
        let (verdict, time) = session.timed_read();
        assert!(verdict == "allowed" && session.is_unchecked());
        assert!(time >= BRIEF_WAIT && time < BRIEF_WAIT * 11 / 10, "{time:?}");
        assert_eq!(session.timed_read(), ("allowed".into(), Duration::ZERO));
        assert_eq!(session.timed(json!({"pth": "a"})).0, "unknown-parameter");
    }
}

#[test]
fn without_any_schema_a_call_is_refused_after_a_long_wait_and_the_late_reply_teaches() {
    let mut session = Session::in_mode(Discovery::Auto);
    session.world.has_cache_file = false;
    session.occupy_clock();
    assert_eq!(session.timed_read(), ("server-unverified".into(), LONG_WAIT));
    session.pass(MINUTE);
    let lookups = session.lookups;
    assert_eq!((session.read_file().as_str(), session.lookups), ("allowed", lookups));
}

#[test]
fn a_failed_server_is_started_at_most_once_in_thirty_seconds() {
    let policy = policy::Policy { deny: globs(&["manage_mcps/*"]), ..Default::default() };
    let mut session =
        Session::with(Settings { policy, discovery: Discovery::Auto, ..Default::default() });
    (session.world.files().state, session.world.files().can_start) = ("error", false);
    for _ in 0..10 {
        assert_ne!(session.read_file(), "allowed");
        session.pass(Duration::from_secs(3));
    }
    assert_eq!(session.world.files().starts, 1);
    session.world.files().can_start = true;
    assert_eq!(session.read_file(), "allowed");
}

#[test]
fn a_server_that_no_call_would_start_is_left_alone() {
    for state in ["connected", "crashed", "needs_auth", "disconnected"] {
        let mut session = Session::in_mode(Discovery::Auto);
        session.world.files().state = state;
        session.read_file();
        assert_eq!(session.world.files().starts, 0, "{state}");
    }
}

#[test]
fn a_server_that_an_open_call_is_about_to_start_is_left_to_that_call() {
    let policy = policy::Policy { exempt: globs(&["files/edit_file"]), ..Default::default() };
    let mut session =
        Session::with(Settings { policy, discovery: Discovery::Auto, ..Default::default() });
    session.world.files().state = "cached";
    assert!(is_forwarded(session.send("execute_tool", &execution("files/edit_file", json!({})))));
    session.begin("execute_tool", &reading());
    session.pass(BRIEF_WAIT);
    assert_eq!(session.world.files().starts, 0);
}

#[test]
fn calls_to_one_server_keep_their_order_and_others_pass_them() {
    let policy = policy::Policy { exempt: globs(&["files/read_file"]), ..Default::default() };
    let mut session =
        Session::with(Settings { policy, discovery: Discovery::Auto, ..Default::default() });
    (session.world.files().state, session.world.files().start_takes) = ("cached", MINUTE);
    session.begin("execute_tool", &execution("files/edit_file", json!({"path": "a", "edits": []})));
    session.begin("execute_tool", &reading());
    session.begin("execute_tool", &execution("clock/now", json!({})));
    session.pass(MINUTE * 2);
    let ran: Vec<_> = session.world.ran.iter().map(|call| call["tool_name"].clone()).collect();
    assert_eq!(ran, ["now", "edit_file", "read_file"]);
}

#[test]
fn calls_that_arrived_apart_are_not_released_together() {
    let mut session = Session::in_mode(Discovery::Auto);
    (session.world.files().state, session.world.files().start_takes) = ("cached", BRIEF_WAIT);
    for gap in [0, 0, 3, 100] {
        session.pass(Duration::from_millis(gap));
        session.begin("execute_tool", &reading());
    }
    session.pass(MINUTE);
    let first = session.answers[&1].0;
    let delays: Vec<_> =
        session.answers.values().map(|(time, _)| (*time - first).as_millis()).collect();
    assert_eq!(delays, [0, 0, 3, 13]);
}

#[test]
fn a_script_waits_for_a_server_that_starts_again_after_its_lookup() {
    let mut session = Session::in_mode(Discovery::Auto);
    let clock = session.world.servers.get_mut("clock").unwrap();
    (clock.state, clock.start_takes) = ("cached", BRIEF_WAIT * 2);
    session.begin("run_slop", &json!({"script": "files.read_file(path: clock.now())"}));
    session.pass(BRIEF_WAIT);
    session.world.files().start_takes = BRIEF_WAIT * 2;
    session.world.files().begin_start(BRIEF_WAIT);
    session.pass(MINUTE);
    let (_, reply) = &session.answers[&1];
    assert_ne!(reply["result"]["isError"], true, "{reply}");
}

#[test]
fn what_a_held_script_has_looked_up_is_not_evicted() {
    for (key, verdict) in [("path", "allowed"), ("pth", "unknown-parameter")] {
        let mut session = Session::in_mode(Discovery::Auto);
        let schema = json!({"properties": {"path": {}}, "description": "x".repeat(3 << 20)});
        let mut script = String::new();
        for name in ["one", "two", "three", "four"] {
            session.world.servers.insert(name.into(), Server::new(json!({"t": schema})));
            script =
                format!("{name}.t({}: 1)\n{script}", if name == "four" { key } else { "path" });
        }
        assert_eq!(rule(session.script(&script)), verdict);
    }
}

#[test]
fn a_cancelled_call_starts_no_server_and_keeps_nothing_open() {
    let (mut session, request) = holding();
    session.world.files().state = "cached";
    assert!(session.cancel(1).is_empty());
    assert!(session.serve(&request).is_empty());
    assert!(matches!(session.handle(Input::HostEnded)[..], [Effect::AllAnswered]));
}

#[test]
fn a_call_just_before_the_end_of_input_still_gets_its_lookup() {
    let (mut session, request) = holding();
    assert!(session.handle(Input::HostEnded).is_empty());
    session.world.receive(request);
    session.pass(Duration::ZERO);
    assert!(Refused::read(&session.answers[&1].1.to_string()).next.is_empty());
}

#[test]
fn the_end_of_input_cancels_a_slow_lookup_and_awaits_its_reply() {
    let (mut session, request) = holding();
    let ended = session.now;
    session.handle(Input::HostEnded);
    let [Effect::ToHost(_), Effect::ToChild(cancellation)] = &session.wait()[..] else { panic!() };
    assert_eq!(parse(cancellation)["params"]["requestId"], request["id"]);
    assert!(session.now - ended < BRIEF_WAIT);
    assert!(matches!(session.serve(&request)[..], [Effect::AllAnswered]));
}

#[test]
fn past_the_limit_a_call_is_judged_on_what_is_known() {
    let (mut session, request) = holding();
    for _ in 1..1024 {
        assert!(session.send("execute_tool", &reading()).is_empty());
    }
    assert_eq!(Refused::read(&answer(session.send("execute_tool", &reading()))).next.len(), 1);
    session.world.receive(request);
    session.pass(Duration::ZERO);
    assert_eq!(session.answers.len(), 1024);
}

#[test]
fn a_lookups_reply_is_never_streamed_to_the_host() {
    let (mut session, request) = holding();
    let mut ends = crate::wire::peek::HeadAndTail::default();
    ends.push(format!("{{\"id\":{},\"result\":{{\"content\":[]}}}}\n", request["id"]).as_bytes());
    assert_eq!(session.gate.need(&ends.peek()), Need::WholeForGuard);
    let next = lookup(session.handle(Input::Child(ChildFrame::from_head_and_tail(&ends), None)));
    assert_eq!(next["params"]["name"], "get_metadata");
}

#[test]
fn a_stateless_call_lends_its_lookup_the_protocol_and_not_its_progress_token() {
    let version = "io.modelcontextprotocol/protocolVersion";
    let mut session = Session::in_mode(Discovery::Assist);
    session.meta = json!({version: "2026-07-28", "progressToken": 1});
    let request = lookup(session.send("execute_tool", &reading()));
    assert_eq!(request["params"]["_meta"], json!({version: "2026-07-28"}));
}

#[test]
fn the_entry_of_a_server_that_was_registered_anew_is_not_used() {
    for is_slow in [false, true] {
        let mut session = Session::in_mode(Discovery::Auto);
        session.call("manage_mcps", json!({"action": "register", "name": "files"}));
        if is_slow {
            session.world.files().state = "connecting";
            session.call("manage_mcps", json!({"action": "status"}));
            session.world.files().state = "connected";
        }
        session.world.files().tools.insert("read_file".into(), json!({"properties": {"uri": {}}}));
        assert_eq!(session.read_file(), "unknown-parameter");
    }
}

#[test]
fn an_entry_that_is_in_doubt_still_serves_as_an_old_schema() {
    let policy = policy::Policy { exempt: globs(&["files/edit_file"]), ..Default::default() };
    let mut session =
        Session::with(Settings { policy, discovery: Discovery::Auto, ..Default::default() });
    session.call("manage_mcps", json!({"action": "list"}));
    // slop-mcp objects to the missing keys, which puts the server's schemas in doubt.
    session.execute("files/edit_file", json!({}));
    session.occupy_clock();
    assert_eq!(session.timed_read(), ("allowed".into(), BRIEF_WAIT));
    assert!(session.is_unchecked());
    assert_eq!(session.timed(json!({"pth": "a"})).0, "unknown-parameter");
}
