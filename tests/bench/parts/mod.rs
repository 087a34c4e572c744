//! The measurements. Each part prints tables of docs/performance.md, in that page's order.

mod growth;
mod hook;
mod in_use;
mod lock;
mod relay;
mod situations;
mod turns;

use std::time::Instant;

use crate::harness::{Scale, process};

struct Part {
    name: &'static str,
    run: fn(Scale),
}

const PARTS: [Part; 7] = [
    Part { name: "turns", run: turns::run },
    Part { name: "situations", run: situations::run },
    Part { name: "relay", run: relay::run },
    Part { name: "hook", run: hook::run },
    Part { name: "in-use", run: in_use::run },
    Part { name: "lock", run: lock::run },
    Part { name: "growth", run: growth::run },
];

/// Runs the parts that `arguments` name, or all. `cargo bench` adds `--bench` to them.
pub fn run(arguments: &[String]) {
    let (flags, names): (Vec<&str>, Vec<&str>) =
        arguments.iter().map(String::as_str).partition(|word| *word == "--bench");
    let scale = if flags.is_empty() { Scale::Smoke } else { Scale::Full };
    let known = PARTS.map(|part| part.name);
    if let Some(unknown) = names.iter().find(|name| !known.contains(name)) {
        eprintln!("no part is named {unknown:?}. The parts: {}", known.join(", "));
        std::process::exit(1);
    }
    for part in PARTS.iter().filter(|part| names.is_empty() || names.contains(&part.name)) {
        let start = Instant::now();
        process::in_empty_folder(|| (part.run)(scale));
        eprintln!("\n{} took {:.0} s", part.name, start.elapsed().as_secs_f64());
    }
}
