//! What a large lock adds to the guard's start, to a call and to its memory.

use std::time::Instant;
use std::{env, fs};

use serde_json::{Map, Value, json};

use crate::harness::link::{Link, Transport};
use crate::harness::{GUARD, Scale, Schedule, milliseconds, table};

const SERVERS: usize = 30;
const TOOLS: usize = 100;

pub fn run(scale: Scale) {
    let text = serde_json::to_string_pretty(&large_lock()).unwrap();
    let base = env::current_dir().unwrap();
    let mut folders = ["plain", "locked"].map(|name| base.join(name));
    folders.iter().for_each(|folder| fs::create_dir(folder).unwrap());
    fs::write(folders[1].join(".slop-mcp-guard.lock"), &text).unwrap();

    let starts =
        Schedule { rounds: scale.pick(100, 1), per_round: 1 }.medians(&mut folders, |folder| {
            env::set_current_dir(folder).unwrap();
            let start = Instant::now();
            let mut link = Link::to_child(&[GUARD, "--"], Transport::Pipes);
            link.request("ping", "{}");
            start.elapsed()
        });
    let mut links = folders.map(|folder| {
        env::set_current_dir(folder).unwrap();
        Link::guarded(&[])
    });
    let schedule = Schedule { rounds: scale.pick(100, 1), per_round: 100 };
    let calls = schedule.medians(&mut links, |link| link.echo(100));

    let mib = text.len() as f64 / f64::from(1 << 20);
    table::header(&["What", "Without a lock", &format!("With one of {mib:.1} MiB")]);
    table::row("Start", starts.iter().map(|time| format!("{:.1} ms", milliseconds(*time))));
    table::row(
        "Round trip",
        calls.iter().map(|time| format!("{:.0} µs", milliseconds(*time) * 1e3)),
    );
    table::row("Peak memory", links.iter().map(|link| format!("{:.1} MiB", link.peak_mib())));

    // The figures mean nothing unless the lock was in force.
    links[1].discover("store");
    links[1].execute("store", &json!({}));
    assert!(links[1].reply_has("tool-changed"));
}

fn echo_schema() -> Value {
    let reply = Link::guarded(&[]).result().text;
    serde_json::from_str::<Value>(&reply).unwrap()["metadata"][0]["tools"][0]["input_schema"].take()
}

/// Each tool has four described parameters, which makes it about as long as a real one.
fn large_lock() -> Value {
    let sentence = "Says in one plain sentence what this is for, and when to use it.";
    let parameter =
        |number| (format!("key_{number}"), json!({"type": "string", "description": sentence}));
    let schema = json!({"type": "object", "required": ["key_0"], "properties": Map::from_iter((0..4).map(parameter))});
    let tool = json!({"description": [sentence.repeat(4)], "inputSchema": schema});
    let tools = Map::from_iter((0..TOOLS).map(|number| (format!("tool_{number}"), tool.clone())));
    let mut servers =
        Value::from_iter((0..SERVERS).map(|number| (format!("server_{number}"), tools.clone())));
    servers["bench"] = json!({"echo": {"description": [""], "inputSchema": echo_schema()}});
    json!({"version": 1, "servers": servers})
}
