//! Round trips, throughput and start-up. Contenders take short turns, so that noise hits all.

use std::fs;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::link::{Link, Transport, around_child};
use crate::{GUARD, median, ms};

const MIB: usize = 1 << 20;
const KVLAR_POLICY: &str = "name: open\ndescription: open\nversion: \"1\"\nrules:\n\
                            - {id: open, description: open, match_on: {}, effect: {type: allow}}\n";

/// The median of `measure` for each contender.
fn in_turns<T>(
    contenders: &mut [T],
    [rounds, each]: [usize; 2],
    measure: impl Fn(&mut T) -> Duration,
) -> Vec<Duration> {
    let mut times = vec![Vec::new(); contenders.len()];
    for _ in 0..rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            times.extend((0..each).map(|_| measure(contender)));
        }
    }
    times.into_iter().map(median).collect()
}

pub fn against_peers(kvlar: &str) {
    fs::write("policy.yaml", KVLAR_POLICY).unwrap();
    let (names, mut commands): (Vec<&str>, Vec<Vec<String>>) = [
        ("no relay", around_child(&[])),
        ("cat", around_child(&["sh", "-c", r#"cat | "$0" "$1" | cat"#])),
        ("guard", around_child(&[GUARD, "--"])),
        ("guard, file", around_child(&[GUARD, "--audit-file", "audit.jsonl", "--"])),
        ("kvlar", around_child(&[kvlar, "proxy", "--stdio", "--policy", "policy.yaml", "--"])),
    ]
    .into_iter()
    .unzip();
    for transport in [Transport::Pipes, Transport::Sockets] {
        let starts = in_turns(&mut commands, [100, 1], |words| {
            let start = Instant::now();
            let mut link = Link::start(words, transport);
            link.request("ping", "{}");
            assert!(link.reply_has("result"));
            start.elapsed()
        });
        let mut links: Vec<Link> = commands.iter().map(|it| Link::start(it, transport)).collect();
        links.iter_mut().for_each(Link::discover);
        let trips = in_turns(&mut links, [200, 100], |link| link.echo(100));
        let large = in_turns(&mut links, [60, 10], |link| link.echo(MIB));
        println!(
            "{:<12} round trip  × cat   MiB/s  × cat  peak MiB  start ms",
            format!("{transport:?}")
        );
        for (at, name) in names.iter().enumerate() {
            // The first two are not one process that relays.
            let peak = if at < 2 { "-".into() } else { format!("{:.1}", links[at].peak_mib()) };
            println!(
                "{name:<12} {:>7.1} µs {:>6.2} {:>7.0} {:>6.2} {peak:>9} {:>9.2}",
                ms(trips[at]) * 1e3,
                trips[at].div_duration_f64(trips[1]),
                1e3 / ms(large[at]),
                large[1].div_duration_f64(large[at]),
                ms(starts[at]),
            );
        }
        links[2].echo(256 * MIB);
        println!("guard's peak after a 256 MiB reply: {:.1} MiB\n", links[2].peak_mib());
    }
}

pub fn before_slop_mcp() {
    let bin = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/node/node_modules/.bin");
    let server = format!("{bin}/mcp-server-filesystem");
    let config =
        format!("mcp \"files\" {{\n type \"stdio\"\n command {server:?}\n args \".\"\n}}\n");
    fs::write(".slop-mcp.kdl", config).unwrap();
    let guarded = [GUARD, "--", &format!("{bin}/slop-mcp"), "serve"].map(String::from);
    let target = json!({"mcp_name": "files", "tool_name": "list_allowed_directories"});
    let mut links = [&guarded[2..], &guarded].map(|words| {
        let mut link = Link::start(words, Transport::Sockets);
        let client = json!({"name": "bench", "version": "1"});
        let params =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        link.request("initialize", &params.to_string());
        link.send("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n");
        while !link.reply_has("input_schema") {
            link.call("get_metadata", target.clone());
        }
        link
    });
    let times = in_turns(&mut links, [200, 25], |link| {
        let time = link.call("execute_tool", target.clone());
        assert!(link.reply_has("Allowed directories"));
        time
    });
    println!("one call: {:.3} ms bare, {:.3} ms guarded", ms(times[0]), ms(times[1]));
}
