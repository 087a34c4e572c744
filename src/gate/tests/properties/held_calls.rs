//! Under any order of replies, cancellations, deadlines and ends, each request gets exactly one
//! answer, or none if it was cancelled. Neither side sees the guard's exchanges with the other.

use std::collections::BTreeMap;

use super::*;
use crate::gate::input::files::FileRequest;

/// Each number picks among whatever is open.
#[derive(Clone, Debug)]
enum Move {
    Call(&'static str, Value),
    Reply(usize),
    Fail(usize),
    Cancel(usize),
    Respond(usize, &'static str),
    ReadFile(usize),
    ReadCache(usize),
    SetState(&'static str),
    Deadline,
    EndHost,
    EndChild,
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let calls = vec![
        ("execute_tool", reading()),
        ("execute_tool", execution("clock/now", json!({}))),
        ("execute_tool", execution("file/readFile", json!({}))),
        ("execute_tool", execution("_custom/peek", json!({}))),
        ("run_slop", json!({"script": "files.read_file(path: clock.now())"})),
        ("run_slop", json!({"file_path": "job"})),
        ("get_metadata", json!({"verbose": true})),
        ("manage_mcps", json!({"action": "reconnect", "name": "files"})),
    ];
    let pick = || 0..64usize;
    let one = prop_oneof![
        24 => prop::sample::select(calls).prop_map(|(name, arguments)| Move::Call(name, arguments)),
        24 => pick().prop_map(Move::Reply),
        3 => pick().prop_map(Move::Fail),
        6 => pick().prop_map(Move::Cancel),
        8 => (pick(), prop::sample::select(&["accept", "decline"][..])).prop_map(|(at, action)| Move::Respond(at, action)),
        4 => pick().prop_map(Move::ReadFile),
        6 => pick().prop_map(Move::ReadCache),
        3 => prop::sample::select(&["connected", "connecting", "cached", "crashed"][..]).prop_map(Move::SetState),
        4 => Just(Move::Deadline),
        1 => Just(Move::EndHost),
        1 => Just(Move::EndChild),
    ];
    prop::collection::vec(one, 0..60)
}

#[derive(Default)]
struct HostRequest {
    line: String,
    answers: usize,
    has_reached_child: bool,
    is_cancelled: bool,
}

/// Both sides, with all that each has been sent.
#[derive(Default)]
struct Sides {
    requests: BTreeMap<u64, HostRequest>,
    at_child: Vec<Value>,
    questions: Vec<Value>,
    files: Vec<FileRequest>,
    cache_reads: Vec<String>,
    has_host_ended: bool,
    has_child_ended: bool,
    is_all_answered: bool,
}

fn take<T>(open: &mut Vec<T>, at: usize) -> Option<T> {
    (!open.is_empty()).then(|| open.remove(at % open.len()))
}

impl Sides {
    fn host_sends(&mut self, session: &mut Session, line: String) {
        if !self.has_host_ended {
            let effects = session.host(&line);
            self.carry_out(effects, |sides| sides.child_gets(&line));
        }
    }

    fn child_sends(&mut self, session: &mut Session, message: Value) {
        let effects = session.child(&message);
        self.carry_out(effects, |sides| sides.host_gets(&message));
    }

    fn input(&mut self, session: &mut Session, input: Input<'_>) {
        self.carry_out(session.handle(input), |_| panic!("there is no frame to forward"));
    }

    fn carry_out(&mut self, effects: Vec<Effect>, mut forward: impl FnMut(&mut Self)) {
        for effect in effects {
            match effect {
                Effect::Forward => forward(self),
                Effect::Release(line) => self.child_gets(str::from_utf8(&line).unwrap()),
                Effect::ToHost(message) => match parse(message) {
                    question if question["method"] == "elicitation/create" => {
                        self.questions.push(question)
                    }
                    withdrawal if withdrawal["method"] == "notifications/cancelled" => {
                        assert!(self.questions.iter().any(|question| question["id"] == withdrawal["params"]["requestId"]));
                    }
                    reply => self.host_gets(&reply),
                },
                Effect::ToChild(message) => {
                    assert!(!self.is_all_answered, "the child's input has been closed");
                    self.at_child.extend(
                        [parse(message)].into_iter().filter(|message| message["id"].is_string()),
                    );
                }
                Effect::Read(file) => self.files.push(file),
                Effect::ReadCacheEntry { server } => self.cache_reads.push(server),
                Effect::AllAnswered => {
                    assert!(
                        self.requests
                            .values()
                            .all(|request| request.answers == 1 || request.is_cancelled)
                    );
                    self.is_all_answered = true;
                }
                other => panic!("{other:?}"),
            }
        }
    }

    fn host_gets(&mut self, reply: &Value) {
        let id = reply["id"].as_u64().expect("the host got the reply to a lookup");
        self.requests.get_mut(&id).unwrap().answers += 1;
    }

    fn child_gets(&mut self, line: &str) {
        let message = parse(line);
        if let Some(cancelled) = message["params"].get("requestId") {
            return self.at_child.retain(|request| request["id"] != *cancelled);
        }
        let id = message["id"].as_u64().expect("the child got the answer to a question");
        let request = self.requests.get_mut(&id).unwrap();
        assert!(
            request.line == line
                && !request.is_cancelled
                && !request.has_reached_child
                && request.answers == 0
        );
        request.has_reached_child = true;
        self.at_child.push(message);
    }

    fn play(&mut self, session: &mut Session, next: Move) {
        match next {
            Move::Call(name, arguments) if !self.has_host_ended => {
                let line = session.request(name, &arguments);
                self.requests.insert(
                    session.last_id,
                    HostRequest { line: line.clone(), ..Default::default() },
                );
                self.host_sends(session, line);
            }
            Move::Cancel(at) if !self.has_host_ended => {
                let mut open =
                    self.requests.iter_mut().filter(|(_, request)| request.answers == 0).collect();
                let Some((id, request)) = take(&mut open, at) else { return };
                request.is_cancelled = true;
                let line = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
                self.host_sends(session, line.to_string());
            }
            Move::Call(..) | Move::Cancel(_) => {}
            Move::Reply(at) | Move::Fail(at) => {
                let Some(request) = take(&mut self.at_child, at) else { return };
                let error = json!({"id": request["id"], "error": {"code": 1, "message": ""}});
                let reply =
                    if let Move::Fail(_) = next { error } else { session.world.serve(&request) };
                self.child_sends(session, reply);
            }
            Move::Respond(at, action) => {
                let Some(question) = take(&mut self.questions, at).filter(|_| !self.has_host_ended)
                else {
                    return;
                };
                let result = json!({"action": action, "content": {"approve": true}});
                self.host_sends(
                    session,
                    json!({"jsonrpc": "2.0", "id": question["id"], "result": result}).to_string(),
                );
            }
            Move::ReadFile(at) => {
                let Some(file) = take(&mut self.files, at) else { return };
                self.input(
                    session,
                    Input::File(file.read_with(|_| FileContent::Text("clock.now()".into()))),
                );
            }
            Move::ReadCache(at) => {
                let Some(server) = take(&mut self.cache_reads, at) else { return };
                let entry = session.world.cache_entry(&server).filter(|_| at % 3 > 0);
                self.input(session, Input::CacheEntry { server: &server, entry: entry.as_deref() });
            }
            Move::SetState(state) => session.world.files().state = state,
            Move::Deadline => {
                self.carry_out(session.step(Driver::wait), |_| {
                    panic!("there is no frame to forward")
                });
            }
            Move::EndHost => {
                self.has_host_ended = true;
                self.input(session, Input::HostEnded);
            }
            Move::EndChild => {
                self.has_child_ended = true;
                self.input(session, Input::ChildEnded { status: 1 });
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn each_request_gets_exactly_one_answer(
        discovery in modes(),
        observe in prop::bool::weighted(0.2),
        moves in moves(),
    ) {
        let policy = policy::Policy { ask: globs(&["clock/*"]), ..Default::default() };
        let mut session = Session::with(Settings { discovery, observe, policy, ..Default::default() });
        session.world.custom_tools.push(json!({"name": "peek", "body": "clock.now()"}));
        session.initialize("2025-11-25", json!({"elicitation": {}}));
        session.child(json!({"id": 0, "result": {}}));
        let mut sides = Sides::default();
        for next in moves {
            sides.play(&mut session, next);
        }
        if session.world.files().state == "connecting" {
            session.world.files().state = "connected";
        }
        // Then both sides answer what is open, and time passes until the gate waits for nothing.
        while let Some(next) = [
            (!sides.at_child.is_empty()).then_some(Move::Reply(0)),
            (!sides.questions.is_empty()).then_some(Move::Respond(0, "accept")),
            (!sides.files.is_empty()).then_some(Move::ReadFile(0)),
            (!sides.cache_reads.is_empty()).then_some(Move::ReadCache(1)),
            session.alarm.map(|_| Move::Deadline),
        ].into_iter().flatten().next() {
            sides.play(&mut session, next);
        }
        for request in sides.requests.values() {
            prop_assert_eq!(request.answers, usize::from(!request.is_cancelled), "{}", request.line);
        }
        prop_assert!(sides.has_child_ended || sides.is_all_answered == sides.has_host_ended);
    }
}
