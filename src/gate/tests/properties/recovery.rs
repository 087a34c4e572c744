//! Whatever happens to a server, following `next` unblocks a valid call, and no key that the
//! server lacks reaches it.

use super::*;
use crate::gate::memory::ledger::Ledger;

const KEYS: [&str; 2] = ["path", "uri"];

#[derive(Clone, Debug)]
enum Move {
    Ask(&'static str, Value),
    /// The agent calls with this key, and perhaps follows the advice.
    Run {
        key: &'static str,
        follows: bool,
    },
    Crash,
    /// From now on the server can be started, or cannot.
    SetStartable(bool),
    /// The server's one key is renamed. If it is running, some agent then asks for the schema.
    Rename,
    EvictCatalog,
    EvictLedger,
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let asks = vec![
        ("manage_mcps", json!({"action": "list"})),
        ("manage_mcps", json!({"action": "reconnect", "name": "files"})),
        ("search_tools", json!({"query": "read"})),
        ("get_metadata", json!({"mcp_name": "files"})),
        ("get_metadata", json!({"verbose": true})),
        ("get_metadata", showing("files/read_file")),
    ];
    let one = prop_oneof![
        6 => prop::sample::select(asks).prop_map(|(name, arguments)| Move::Ask(name, arguments)),
        8 => (prop::sample::select(&KEYS[..]), any::<bool>()).prop_map(|(key, follows)| Move::Run { key, follows }),
        2 => Just(Move::Crash),
        2 => any::<bool>().prop_map(Move::SetStartable),
        3 => Just(Move::Rename),
        1 => Just(Move::EvictCatalog),
        1 => Just(Move::EvictLedger),
    ];
    prop::collection::vec(one, 0..30)
}

fn live_key(session: &mut Session) -> &'static str {
    let schema = &session.world.files().tools["read_file"];
    KEYS.into_iter().find(|key| schema["required"][0] == *key).unwrap()
}

/// Returns the refusal, if there was one, and whether the call reached the server.
fn run(session: &mut Session, key: &str) -> (Option<Refused>, bool) {
    let refused = session.execute("files/read_file", json!({key: "a"}));
    let has_run = session.world.ran.pop().is_some();
    assert!(!has_run || key == live_key(session), "the server got {key}");
    (refused, has_run)
}

fn play(session: &mut Session, next: Move) {
    match next {
        Move::Ask(name, arguments) => assert!(session.call(name, arguments).is_none()),
        Move::Run { key, follows } => {
            if let Some(refused) = run(session, key).0.filter(|_| follows) {
                session.follow(&refused);
            }
        }
        Move::Crash if session.world.files().state == "connected" => {
            session.world.files().state = "crashed"
        }
        Move::Crash => {}
        Move::SetStartable(can_start) => session.world.files().can_start = can_start,
        Move::Rename => {
            let old = live_key(session);
            let new = KEYS.into_iter().find(|key| *key != old).unwrap();
            session
                .world
                .files()
                .tools
                .insert("read_file".into(), json!({"properties": {new: {}}, "required": [new]}));
            if session.world.files().state == "connected" {
                session.meta = json!({"windowId": "another"});
                session.show("files/read_file");
                session.meta = json!({});
            }
        }
        Move::EvictCatalog => session.gate.catalog.clear(),
        Move::EvictLedger => {
            session.gate.conversations.ledgers_mut().for_each(|ledger| *ledger = Ledger::default())
        }
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn following_next_unblocks_a_valid_call_within_four_rounds(
        discovery in modes(),
        state in prop::sample::select(&["connected", "cached", "error"][..]),
        moves in moves(),
    ) {
        let mut session = Session::in_mode(discovery);
        session.world.files().state = state;
        for next in moves {
            play(&mut session, next);
        }
        session.world.files().can_start = true;
        let (key, mut texts) = (live_key(&mut session), vec![]);
        // An error of slop-mcp's own counts as a round too.
        while let (refused, false) = run(&mut session, key) {
            texts.push(refused.as_ref().map(|refused| refused.text.clone()));
            prop_assert!(texts.len() <= 4, "{texts:#?}");
            if let Some(refused) = refused {
                session.follow(&refused);
            }
        }
    }
}
