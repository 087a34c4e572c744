//! A right call that slop-mcp alone would run is run under the guard, and about as soon, however
//! slow or busy the other servers are. A guessed key is refused all the same.

use std::collections::BTreeMap;
use std::time::Duration;

use super::*;
use crate::gate::lookups::{BRIEF_WAIT, LONG_WAIT};

const NAMES: [&str; 3] = ["a", "b", "c"];
/// The guard learns of a start by asking again and again, so it can be a pause late.
const SLACK: Duration = Duration::from_millis(50);

#[derive(Clone, Debug)]
struct Call {
    /// The time since the call before.
    after: Duration,
    server: &'static str,
    seconds: u64,
    is_guess: bool,
}

impl Call {
    fn arguments(&self) -> Value {
        let parameters =
            if self.is_guess { json!({"secs": 0}) } else { json!({"seconds": self.seconds}) };
        execution(&format!("{}/work", self.server), parameters)
    }
}

fn calls() -> impl Strategy<Value = Vec<Call>> {
    let gaps = prop::sample::select(&[0, 310, 5_130, 40_170][..]);
    let seconds = prop::sample::select(&[0, 0, 30][..]);
    let call = (gaps, prop::sample::select(&NAMES[..]), seconds, prop::bool::weighted(0.2))
        .prop_map(|(gap, server, seconds, is_guess)| Call {
            after: Duration::from_millis(gap),
            server,
            seconds,
            is_guess,
        });
    prop::collection::vec(call, 1..8)
}

/// Each server's state, and how many seconds it takes to start.
fn servers() -> impl Strategy<Value = [(&'static str, u64); 3]> {
    let states = prop::sample::select(&["connected", "cached", "configured", "error"][..]);
    prop::array::uniform3((states, prop::sample::select(&[0, 4, 23][..])))
}

fn world(servers: [(&'static str, u64); 3]) -> World {
    let mut world = World::new();
    for (name, (state, seconds)) in NAMES.into_iter().zip(servers) {
        let mut server =
            Server::new(json!({"work": {"properties": {"seconds": {"type": "integer"}}}}));
        (server.state, server.start_takes) = (state, Duration::from_secs(seconds));
        world.servers.insert(name.into(), server);
    }
    world
}

/// When each call is answered without the guard.
fn bare_times(mut world: World, calls: &[Call]) -> BTreeMap<u64, Duration> {
    let mut times = BTreeMap::new();
    let mut run_until = |world: &mut World, end: Duration| loop {
        while let Some(reply) = world.next_reply() {
            assert_ne!(reply["result"]["isError"], true, "{reply}");
            times.insert(reply["id"].as_u64().unwrap(), world.now);
        }
        world.now = world.next_event().unwrap_or(end).min(end);
        if world.next_event().is_none_or(|time| time > end) && world.now == end {
            return;
        }
    };
    for (index, call) in calls.iter().enumerate() {
        let time = world.now + call.after;
        run_until(&mut world, time);
        let params = json!({"name": "execute_tool", "arguments": call.arguments()});
        world.receive(json!({"id": index, "params": params}));
    }
    run_until(&mut world, Duration::MAX);
    times
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_right_call_runs_about_as_soon_as_without_the_guard(
        discovery in modes(),
        observe in prop::bool::weighted(0.2),
        servers in servers(),
        calls in calls(),
    ) {
        let mut session = Session::with(Settings { discovery, observe, ..Default::default() });
        if discovery != Discovery::Auto {
            // The agent sees the schemas first, and they may be out of date by its first call.
            session.world = world([("cached", 0); 3]);
            session.call("get_metadata", json!({"verbose": true}));
        }
        session.world = world(servers);
        let first_id = session.last_id + 1;
        for call in &calls {
            // Calls without a gap arrive together, so their lookups run side by side.
            if !call.after.is_zero() {
                session.pass(call.after);
            }
            session.begin("execute_tool", &call.arguments());
        }
        session.pass(Duration::from_secs(3600));

        for (index, bare_time) in bare_times(world(servers), &calls) {
            let (call, (time, reply)) = (&calls[index as usize], &session.answers[&(first_id + index)]);
            prop_assert_eq!(reply["result"]["isError"] == true, call.is_guess && !observe, "{}", reply);
            // A call keeps its place behind a guess, which the guard checks with `get_metadata`.
            let guesses = calls[..=index as usize].iter().filter(|other| other.is_guess && other.server == call.server);
            let limit = bare_time + SLACK + BRIEF_WAIT * guesses.count() as u32;
            prop_assert!(*time <= limit, "call {index} took until {time:?}, and bare {bare_time:?}");
        }
        prop_assert!(session.world.servers.values().all(|server| server.starts <= 1));
    }
}

#[test]
fn a_call_waits_for_the_agents_own_reconnect_however_long_it_takes() {
    let mut session = Session::in_mode(Discovery::Auto);
    session.world.files().start_takes = LONG_WAIT * 2;
    session.begin("manage_mcps", &json!({"action": "reconnect", "name": "files"}));
    assert_eq!((session.read_file().as_str(), session.world.files().starts), ("allowed", 1));
}

#[test]
fn a_cache_file_that_is_written_late_still_spares_the_wait_for_a_busy_server() {
    let mut session = Session::in_mode(Discovery::Auto);
    (session.world.files().state, session.world.files().start_takes) = ("configured", BRIEF_WAIT);
    session.world.has_cache_file = false;
    session.occupy_clock();
    session.pass(Duration::ZERO);
    session.begin("execute_tool", &reading());
    session.pass(BRIEF_WAIT + Duration::from_millis(90));
    session.world.has_cache_file = true;
    session.pass(SLACK);
    assert_eq!(session.world.ran, [reading()]);
}
