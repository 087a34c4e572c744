//! A small MCP client, for the commands that start slop-mcp themselves.

mod connection;

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
pub use connection::{Connection, TimedReader};
use serde_json::{Value, json};

use crate::text;

/// How long the server gets to answer `initialize`. npx may have to download the server first.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the server gets to exit before it is killed. When the server is slop-mcp-guard, this
/// leaves it time to stop slop-mcp.
const STOP_TIMEOUT: Duration = Duration::from_secs(3);
const STDERR_TIMEOUT: Duration = Duration::from_millis(500);
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
#[error("it did not answer within {} s", .0.as_secs())]
pub struct Timeout(Duration);

/// A running server. Dropping the client ends it.
pub struct Client {
    child: Child,
    connection: Connection,
    stderr: BufReader<TimedReader>,
}

impl Client {
    /// Starts the server, and performs the MCP handshake.
    pub fn start(mut command: Command) -> Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let program = command.get_program().display().to_string();
        let mut child =
            command.spawn().map_err(|error| anyhow!("cannot start {program}: {error}"))?;
        let (Some(input), Some(output), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three streams are piped")
        };
        let connection = Connection::new(input, TimedReader::spawn(output.take(MAX_OUTPUT_BYTES)));
        let stderr = TimedReader::spawn(stderr.take(MAX_OUTPUT_BYTES));
        let mut client = Self { child, connection, stderr };

        let name = env!("CARGO_PKG_NAME");
        match client.connection.set_timeout(START_TIMEOUT).initialize(name, json!({})) {
            Ok(reply) if reply.get("result").is_some() => Ok(client),
            Ok(_) => Err(client.failure("slop-mcp did not start")),
            Err(error) => Err(client.explain(&error, START_TIMEOUT)),
        }
    }

    /// Calls a tool, and returns the whole reply. The client is still usable after a [`Timeout`].
    pub fn call(&mut self, tool: &str, arguments: Value, timeout: Duration) -> Result<Value> {
        let params = json!({"name": tool, "arguments": arguments});
        let reply = self.connection.set_timeout(timeout).request("tools/call", params);
        reply.map_err(|error| self.explain(&error, timeout))
    }

    fn explain(&mut self, error: &io::Error, timeout: Duration) -> anyhow::Error {
        match error.kind() {
            ErrorKind::TimedOut => Timeout(timeout).into(),
            _ => self.failure("it ended without an answer"),
        }
    }

    /// Builds an error from `message` and the last line on the server's stderr, which usually gives
    /// the cause. JSON lines are skipped, because slop-mcp-guard writes its audit records there.
    fn failure(&mut self, message: &str) -> anyhow::Error {
        self.stderr.get_mut().deadline = Instant::now() + STDERR_TIMEOUT;
        let lines = self.stderr.by_ref().split(b'\n').map_while(Result::ok);
        let lines = lines.map(|line| String::from_utf8_lossy(&line).trim_end().to_owned());
        match lines.filter(|line| !line.starts_with('{') && !line.is_empty()).last() {
            Some(line) => anyhow!("{message} ({})", text::escape_controls(&text::clip(&line, 300))),
            None => anyhow!("{message}"),
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.connection.close_input();
        #[cfg(unix)]
        signal_group(&self.child, rustix::process::Signal::TERM);
        // Wait for stdout to close. That happens once the server has exited, along with every
        // descendant that inherited the pipe.
        self.connection.set_timeout(STOP_TIMEOUT);
        while self.connection.receive().is_ok() {}
        // The kill cannot hit an unrelated group: the child's id stays reserved until `wait` below.
        #[cfg(unix)]
        signal_group(&self.child, rustix::process::Signal::KILL);
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[cfg(unix)]
fn signal_group(leader: &Child, signal: rustix::process::Signal) {
    let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(leader), signal);
}
