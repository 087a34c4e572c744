//! What the guard costs, against a pipe and against kvlar. Start it through `scripts/bench`.
//!
//! This one program is the client and, with `--child`, the server behind each relay.

mod harness;
mod parts;

use std::time::Duration;

use harness::child;
use parts::{limits, relay};

const GUARD: &str = env!("CARGO_BIN_EXE_slop-mcp-guard");

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    let Some((first, parts)) = arguments.split_first() else { panic!("run scripts/bench") };
    if first == "--child" {
        return child::serve();
    }
    let (kvlar, folder) = (first, tempfile::tempdir().unwrap());
    std::env::set_current_dir(&folder).unwrap();
    let part = |name: &str, run: &dyn Fn()| {
        if parts.is_empty() || parts.iter().any(|it| it == name) {
            println!("\n# {name}");
            run();
        }
    };
    part("relay", &|| relay::against_peers(kvlar));
    part("slop-mcp", &relay::before_slop_mcp);
    part("hook", &limits::hook);
    part("memory", &limits::memory);
    part("growth", &limits::growth);
    part("report", &limits::report);
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn ms(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
