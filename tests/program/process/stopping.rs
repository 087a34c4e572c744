//! What becomes of the child's tree when something ends. Each guard leads a process group.
//!
//! The times of the steps are tested without a clock, in src/relay/shutdown.

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::Child;
use std::sync::Arc;
use std::thread::sleep;
use std::time::Duration;

use serde_json::json;
use signal_hook::consts::{SIGINT, SIGQUIT};
use signal_hook::flag::register_conditional_default;

use super::*;

/// A shell and a grandchild that ignore signals and never read their input.
const STUBBORN: &str = r#"trap "" INT TERM HUP QUIT; sleep 120 & : >ready; wait"#;

struct Host {
    guard: Child,
    home: Home,
}

impl Host {
    /// `prelude` is shell code that runs in the guard's process before the guard does.
    fn start(home: Home, prelude: &str, command: &[&str]) -> Self {
        // Tests that run in the background would hand these on as ignored. A handler ends that.
        for signal in [SIGINT, SIGQUIT] {
            register_conditional_default(signal, Arc::new(true.into())).unwrap();
        }
        let shell = format!(r#"{prelude} exec "$@""#);
        let guard =
            ["-c", &shell, "sh", GUARD, "--exempt", "*/*", "--audit-file", "audit.jsonl", "--"];
        let mut command = home.command("sh", &[&guard, command].concat());
        Self { guard: command.process_group(0).spawn().unwrap(), home }
    }

    /// Runs `script` as the child, until it has made the file `ready`.
    fn around(script: &str) -> Self {
        let host = Self::start(Home::new(), "", &["sh", "-c", script]);
        eventually(|| host.has_file("ready"));
        host
    }

    /// Runs slop-mcp through its npm launcher, until a call hangs in server.js.
    fn with_a_hanging_call(temper: &str) -> Self {
        let home = Home::new();
        home.write("project/server.js", include_str!("server.js"));
        home.serve("slow", "server.js", temper.as_ref());
        let mut host = Self::start(home, "", &[&slop_mcp(), "serve"]);
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
        host.send(json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}));
        host.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        let call = json!({"name": "execute_tool", "arguments": {"mcp_name": "slow", "tool_name": "hang", "parameters": {}}});
        // A call fails as long as the server is still connecting.
        let mut ids = 1..;
        eventually(|| {
            host.send(
                json!({"jsonrpc": "2.0", "id": ids.next(), "method": "tools/call", "params": call}),
            );
            sleep(Duration::from_millis(300));
            host.has_file("hanging")
        });
        assert_eq!(host.group().len(), 4, "the guard, the launcher, slop-mcp and the server");
        host
    }

    fn send(&mut self, line: impl ToString) {
        writeln!(self.guard.stdin.as_ref().unwrap(), "{}", line.to_string()).unwrap();
    }

    fn has_file(&self, name: &str) -> bool {
        self.home.path("project").join(name).exists()
    }

    fn signal(&self, signal: &str) {
        kill(signal, self.guard.id());
    }

    /// The group may be empty already.
    fn signal_group(&self, signal: &str) {
        let line = format!("kill -s {signal} -- -{}", self.guard.id());
        self.home.command("sh", &["-c", &line]).output().unwrap();
    }

    /// The processes that run in the guard's group.
    fn group(&self) -> Vec<u32> {
        processes()
            .into_iter()
            .filter(|(_, group)| *group == self.guard.id())
            .map(|(pid, _)| pid)
            .collect()
    }

    /// Waits for the guard, whose input stays open, and returns its status and the recorded cause.
    fn end(&mut self) -> (i32, String) {
        eventually(|| self.guard.try_wait().unwrap().is_some());
        let status = self.guard.try_wait().unwrap().unwrap().code().unwrap();
        let [exit] = &self.home.records("exit")[..] else { panic!("not one exit record") };
        assert_eq!(exit["status"], status);
        (status, exit["cause"].as_str().unwrap().into())
    }

    fn expect_empty_group(&self) {
        eventually(|| self.group().is_empty());
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        if !self.group().is_empty() {
            self.signal_group("KILL");
        }
        self.guard.wait().unwrap();
    }
}

/// The pid and the group of every process that is no zombie.
fn processes() -> Vec<(u32, u32)> {
    let ps = Command::new("ps").args(["-A", "-o", "pid=", "-o", "pgid=", "-o", "state="]).output();
    let listing = String::from_utf8(ps.expect("these tests need ps").stdout).unwrap();
    let rows = listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    rows.filter(|row| !row[2].starts_with('Z'))
        .map(|row| (row[0].parse().unwrap(), row[1].parse().unwrap()))
        .collect()
}

#[test]
fn a_signal_ends_a_stubborn_tree_while_the_input_stays_open() {
    for signal in ["TERM", "QUIT"] {
        let mut host = Host::around(STUBBORN);
        assert_eq!(host.group().len(), 3, "the tree shares the host's group");
        host.signal(signal);
        assert_eq!(host.end(), (137, "signal".into()));
        host.expect_empty_group();
    }
}

#[test]
fn the_end_of_input_ends_a_stubborn_tree() {
    let mut host = Host::around(STUBBORN);
    host.guard.stdin = None;
    assert_eq!(host.end(), (137, "end-of-input".into()));
    host.expect_empty_group();
}

#[test]
fn a_host_that_stops_reading_is_the_recorded_cause() {
    let mut host = Host::around(": >ready; cat");
    host.guard.stdout = None;
    host.send(PING);
    assert_eq!(host.end().1, "host-gone");
}

#[cfg(target_os = "linux")]
#[test]
fn the_orphans_of_a_dead_child_may_finish_and_are_then_ended() {
    let mut host =
        Host::around(r#"(sleep 0.1; : >saved) & (trap "" TERM; sleep 120) & : >ready; exit 3"#);
    assert_eq!(host.end(), (3, "child".into()));
    assert!(host.has_file("saved"));
    host.expect_empty_group();
}

#[cfg(target_os = "linux")]
#[test]
fn orphans_that_end_early_are_reaped() {
    let host = Host::around("(sleep 0.1 & echo $! >orphan); : >ready; cat");
    let orphan = format!("/proc/{}", host.home.read("project/orphan").trim());
    eventually(|| !std::path::Path::new(&orphan).exists());
}

#[test]
fn a_daemon_and_what_ran_before_the_guard_live_on() {
    let detach = r#"const daemon = child_process.spawn("sleep", ["120"], {detached: true, stdio: "inherit"});
                    fs.writeFileSync("daemon", `${daemon.pid}`); fs.writeFileSync("ready", "")"#;
    let mut host = Host::start(Home::new(), "sleep 120 & echo $! >older;", &["node", "-e", detach]);
    eventually(|| host.has_file("ready"));
    host.signal("TERM");
    assert_eq!(host.end(), (143, "signal".into()));
    let [daemon, older] = ["daemon", "older"]
        .map(|name| host.home.read(&format!("project/{name}")).trim().parse().unwrap());
    assert!(processes().contains(&(daemon, daemon)));
    kill("KILL", daemon);
    assert_eq!(host.group(), [older]);
}

#[derive(Clone, Copy)]
enum Step {
    Signal(&'static str),
    SignalGroup(&'static str),
    CloseInput,
}

/// Each step is followed by a pause in milliseconds. The last is the host's kill.
type StopSequence = [(Step, u64)];
const CLAUDE_CODE: &StopSequence =
    &[(Step::Signal("INT"), 100), (Step::Signal("TERM"), 400), (Step::Signal("KILL"), 0)];
const CODEX: &StopSequence = &[(Step::SignalGroup("TERM"), 2000), (Step::SignalGroup("KILL"), 0)];
const GEMINI_CLI: &StopSequence =
    &[(Step::CloseInput, 2000), (Step::Signal("TERM"), 2000), (Step::Signal("KILL"), 0)];

fn stop(host: &mut Host, sequence: &StopSequence) {
    for &(step, pause_ms) in sequence {
        match step {
            Step::Signal(signal) => host.signal(signal),
            Step::SignalGroup(signal) => host.signal_group(signal),
            Step::CloseInput => host.guard.stdin = None,
        }
        sleep(Duration::from_millis(pause_ms));
    }
}

#[test]
fn nothing_outlives_a_hosts_stop_while_a_call_hangs() {
    for sequence in [CLAUDE_CODE, CODEX, GEMINI_CLI] {
        let mut host = Host::with_a_hanging_call("ordinary");
        stop(&mut host, sequence);
        host.expect_empty_group();
    }
}

/// The host's kill is left out, so that the guard has to do it all, however busy the machine is.
#[test]
fn a_stubborn_server_sees_its_input_end_and_is_then_killed() {
    for sequence in [CLAUDE_CODE, CODEX, GEMINI_CLI] {
        let mut host = Host::with_a_hanging_call("stubborn");
        stop(&mut host, &sequence[..sequence.len() - 1]);
        host.end();
        assert!(host.has_file("saved"));
        host.expect_empty_group();
    }
}
