//! Starts an entry's command as a host would, and makes a blind call to a tool that cannot exist.

use std::env;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::entry::Entry;
use crate::gate::REFUSAL_KEY;
use crate::os::{self, Group};
use crate::text;

/// npx may have to download slop-mcp first.
const PATIENCE: Duration = Duration::from_secs(60);
/// The guard needs this long at most to end its own child after a signal.
const STOP_GRACE: Duration = Duration::from_secs(2);
const MAX_OUTPUT_BYTES: u64 = 16 << 20;
const MADE_UP: &str = "slop-mcp-guard-doctor";

#[derive(PartialEq, Eq, Hash)]
pub struct Probe {
    words: Vec<String>,
    environment: Vec<(String, String)>,
    directory: Option<PathBuf>,
}

pub enum Failure {
    Forwarded,
    Broken(String),
}

impl Probe {
    pub fn of(entry: &Entry<'_>) -> Self {
        let directory = entry.node.text_at("cwd").or(entry.project).map(|it| expand(it).into());
        Self {
            words: entry.words.iter().map(|word| expand(word)).collect(),
            environment: entry.environment().into_iter().map(|(a, b)| (a, expand(&b))).collect(),
            directory: directory.filter(|it: &PathBuf| it.is_dir()),
        }
    }

    /// Returns the rule that refused the call.
    pub fn run(&self) -> Result<String, Failure> {
        let cannot_start =
            |error| Failure::Broken(format!("cannot start {}: {error}", self.words[0]));
        let mut child = self.spawn().map_err(cannot_start)?;
        let (output, errors) = (lines(child.stdout.take()), lines(child.stderr.take()));
        let reply = child.stdin.take().map_or(Err("it has no input"), |it| converse(it, &output));
        stop(&mut child);
        let reply = reply.map_err(|why| {
            let said = std::iter::from_fn(|| errors.recv_timeout(STOP_GRACE).ok());
            let last = said.filter(|line| !line.starts_with('{') && !line.is_empty()).last();
            let last = last.map(|line| format!(" ({})", text::clip(&line, 300)));
            Failure::Broken(format!("{why}{}", last.unwrap_or_default()))
        })?;
        let records = [&reply["result"]["_meta"][REFUSAL_KEY], &reply["error"]["data"]];
        records.iter().find_map(|it| it["rule"].as_str()).map(Into::into).ok_or(Failure::Forwarded)
    }

    fn spawn(&self) -> io::Result<Child> {
        let mut command = os::command(self.words[0].as_ref())?;
        command.args(&self.words[1..]).envs(self.environment.iter().cloned());
        self.directory.iter().for_each(|directory| _ = command.current_dir(directory));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()
    }
}

fn converse(mut input: ChildStdin, output: &Receiver<String>) -> Result<Value, &'static str> {
    let deadline = Instant::now() + PATIENCE;
    // A command that has ended shows by its output ending.
    let mut send = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        let _ = writeln!(input, "{message}");
    };
    let reply_to = |id: u64| loop {
        let line = output.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        match line.map(|line| serde_json::from_str::<Value>(&line)) {
            Ok(Ok(reply)) if reply["id"] == id && reply.get("method").is_none() => break Ok(reply),
            Ok(_) => {}
            Err(RecvTimeoutError::Timeout) => break Err("it did not answer within 60 s"),
            Err(RecvTimeoutError::Disconnected) => break Err("it ended without an answer"),
        }
    };
    let client = json!({"name": MADE_UP, "version": env!("CARGO_PKG_VERSION")});
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    send(json!({"id": 1, "method": "initialize", "params": params}));
    reply_to(1)?.get("result").ok_or("slop-mcp did not start")?;
    send(json!({"method": "notifications/initialized"}));
    let arguments = json!({"mcp_name": MADE_UP, "tool_name": "made_up", "parameters": {}});
    let params = json!({"name": "execute_tool", "arguments": arguments});
    send(json!({"id": 2, "method": "tools/call", "params": params}));
    reply_to(2)
}

fn lines(stream: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    let read = stream.into_iter().flat_map(|it| BufReader::new(it.take(MAX_OUTPUT_BYTES)).lines());
    thread::spawn(move || read.map_while(Result::ok).try_for_each(|line| sender.send(line)));
    receiver
}

fn stop(child: &mut Child) {
    let (group, deadline) = (Group::led_by(child.id()), Instant::now() + STOP_GRACE);
    group.terminate();
    while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(10));
    }
    group.kill();
    let _ = child.wait();
}

/// Hosts replace `${NAME}`, `${env:NAME}` and `${NAME:-default}`.
fn expand(text: &str) -> String {
    let Some((before, (reference, after))) =
        text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return text.into();
    };
    let (name, default) = reference.split_once(":-").unwrap_or((reference, ""));
    let value = env::var(name.trim_start_matches("env:")).unwrap_or_else(|_| default.into());
    [before, &value, &expand(after)].concat()
}
