//! A call runs exactly when its schema was delivered, in any order of requests and replies.

use std::collections::HashSet;

use super::*;

const TOOLS: [&str; 3] = ["files/read_file", "files/edit_file", "clock/now"];

#[derive(Clone, Debug)]
enum Move {
    Ask(&'static str, Value),
    /// Each picks among the open requests.
    Answer(usize),
    Fail(usize),
    Cancel(usize),
    Reconnect(&'static str),
    Run(&'static str),
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let mut questions = vec![
        ("manage_mcps", json!({"action": "list"})),
        ("search_tools", json!({"query": "now"})),
        ("get_metadata", json!({"mcp_name": "files"})),
        ("get_metadata", json!({"verbose": true})),
        ("get_metadata", showing("files/unheard_of")),
    ];
    questions.extend(TOOLS.map(|tool| ("get_metadata", showing(tool))));
    let one = prop_oneof![
        4 => prop::sample::select(questions).prop_map(|(name, arguments)| Move::Ask(name, arguments)),
        4 => (0..8usize).prop_map(Move::Answer),
        1 => (0..8usize).prop_map(Move::Fail),
        1 => (0..8usize).prop_map(Move::Cancel),
        1 => prop::sample::select(&["files", "clock"][..]).prop_map(Move::Reconnect),
        4 => prop::sample::select(&TOOLS[..]).prop_map(Move::Run),
    ];
    prop::collection::vec(one, 0..40)
}

fn run(session: &mut Session, tool: &str) -> Option<Refused> {
    let parameters = match tool {
        "files/read_file" => json!({"path": "a"}),
        "files/edit_file" => json!({"path": "a", "edits": []}),
        _ => json!({}),
    };
    session.execute(tool, parameters)
}

/// Plays the moves, and checks each run against a plain model of what has been delivered.
fn play(moves: Vec<Move>) -> Session {
    let (mut session, mut delivered) = (Session::new(), HashSet::new());
    // Each open request, its reply, and the tools whose schemas that would deliver.
    let mut open: Vec<(u64, Value, Vec<&str>)> = vec![];
    for step in moves {
        match step {
            Move::Ask(name, arguments) => {
                assert!(is_forwarded(session.send(name, &arguments)));
                let shows = |tool: &&str| {
                    arguments == showing(tool) || arguments == json!({"verbose": true})
                };
                let tools = TOOLS.into_iter().filter(shows).collect();
                open.push((
                    session.last_id,
                    session.world.answer(name, &arguments).unwrap(),
                    tools,
                ));
            }
            Move::Answer(at) if !open.is_empty() => {
                let at = at % open.len();
                let (id, body, tools) = open.remove(at);
                session.reply(id, &body);
                delivered.extend(tools);
            }
            Move::Fail(at) if !open.is_empty() => {
                let at = at % open.len();
                session
                    .child(json!({"id": open.remove(at).0, "error": {"code": 1, "message": ""}}));
            }
            Move::Cancel(at) if !open.is_empty() => {
                let at = at % open.len();
                session.cancel(open[at].0);
                open[at].2.clear();
            }
            Move::Reconnect(server) => {
                session.call("manage_mcps", json!({"action": "reconnect", "name": server}));
                delivered.retain(|tool| !tool.starts_with(server));
                open.iter_mut()
                    .for_each(|request| request.2.retain(|tool| !tool.starts_with(server)));
            }
            Move::Run(tool) => {
                assert_eq!(run(&mut session, tool).is_none(), delivered.contains(tool))
            }
            _ => {}
        }
    }
    session
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_call_is_forwarded_exactly_when_its_schema_was_delivered(moves in moves()) {
        play(moves);
    }

    #[test]
    fn following_next_unblocks_a_valid_call_within_three_rounds(
        moves in moves(),
        tool in prop::sample::select(&TOOLS[..]),
        is_new in any::<bool>(),
    ) {
        let mut session = play(moves);
        // A tool can also appear after its server's whole list was seen, under a near name.
        let tool = if is_new { "files/read_files" } else { tool };
        session.world.files().tools.insert("read_files".into(), json!({}));
        for _ in 0..3 {
            if let Some(refused) = run(&mut session, tool) { session.follow(&refused); }
        }
        prop_assert!(run(&mut session, tool).is_none());
    }
}
