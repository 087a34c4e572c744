//! The shell hook as a host runs it: a whole process for each command.

use std::env;
use std::io::Write;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::harness::{GUARD, Scale, median, milliseconds, process, slop_mcp, table};

const EVERYDAY: &str = "cargo test 2>&1 | tail -n 20 && git status";

#[derive(Clone, Copy)]
pub enum Expected {
    Allowed,
    /// The denial must hold this text.
    Denied(&'static str),
}

pub fn run(scale: Scale) {
    let cell = |command, expected| {
        let time = median((0..scale.pick(500, 1)).map(|_| time_hook(command, expected)));
        format!("{:.1} ms", milliseconds(time))
    };
    table::header(&["Servers registered", "An everyday command", "A launch"]);
    let launch = cell("uvx notes-mcp", Expected::Denied("direct-launch"));
    table::row("None", [cell(EVERYDAY, Expected::Allowed), launch]);

    let servers: Vec<_> = (0..100).map(registered_server).collect();
    slop_mcp::register(&servers);
    // No name rule knows this command, and its server is the last in the file.
    let launch = cell("npx -y @vendor/tool-99@2 --stdio", Expected::Denied("server-99"));
    table::row("100", [cell(EVERYDAY, Expected::Allowed), launch]);
}

/// A server's name and command. The commands go through the usual launchers in turn.
fn registered_server(number: usize) -> (String, Vec<String>) {
    let command = match number % 5 {
        0 => format!("uvx tool-{number} --database notes.db"),
        1 => format!("docker run -i --rm -e TOKEN ghcr.io/vendor/tool-{number}:latest"),
        2 => format!("node servers/tool-{number}/index.js"),
        3 => format!("tool-{number} mcp serve"),
        _ => format!("npx -y @vendor/tool-{number} --stdio"),
    };
    (format!("server-{number}"), command.split(' ').map(String::from).collect())
}

pub fn time_hook(command: &str, expected: Expected) -> Duration {
    let folder = env::current_dir().unwrap();
    let payload = json!({"tool_name": "Bash", "cwd": folder, "tool_input": {"command": command}});
    let payload = payload.to_string();
    let mut hook = process::isolated(GUARD);
    hook.arg("hook").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped());

    let start = Instant::now();
    let mut hook = hook.spawn().unwrap();
    hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
    let output = hook.wait_with_output().unwrap();
    let time = start.elapsed();

    let (status, reason) = (output.status.code(), String::from_utf8_lossy(&output.stderr));
    match expected {
        Expected::Allowed => assert_eq!((status, &*reason), (Some(0), "")),
        Expected::Denied(text) => assert!(status == Some(2) && reason.contains(text), "{reason}"),
    }
    time
}
