//! What the guard costs. `scripts/bench` runs it, and docs/performance.md has the method.
//!
//! Under `cargo test --bench cost` every part runs on small inputs, which shows only that it works.

#[cfg(target_os = "linux")]
mod harness;
#[cfg(target_os = "linux")]
mod parts;

/// This one program is the client and, with `--child`, the server behind each relay.
#[cfg(target_os = "linux")]
fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments == ["--child"] {
        harness::child::serve();
    } else {
        parts::run(&arguments);
    }
}

#[cfg(not(target_os = "linux"))]
fn main() {
    eprintln!("the benchmark reads /proc, so it needs Linux");
    std::process::exit(1);
}
