//! A small MCP client, for the commands that start slop-mcp themselves.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::text;

/// npx may have to download slop-mcp first.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// The guard ends its own child within this time of a signal.
const STOP_TIMEOUT: Duration = Duration::from_secs(3);
const LAST_LINE_TIMEOUT: Duration = Duration::from_millis(500);
const MAX_OUTPUT_BYTES: u64 = 256 << 20;

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("cannot start {program}: {source}")]
    Spawn { program: String, source: io::Error },
    #[error("it did not answer within {} s", .0.as_secs())]
    Timeout(Duration),
    #[error("it ended without an answer{}", in_brackets(.last_line.as_deref()))]
    Ended { last_line: Option<String> },
    #[error("slop-mcp did not start{}", in_brackets(.last_line.as_deref()))]
    Rejected { last_line: Option<String> },
}

fn in_brackets(line: Option<&str>) -> String {
    line.map(|line| format!(" ({})", text::clip(line, 300))).unwrap_or_default()
}

/// A running server. Dropping the client ends it.
pub struct Client {
    child: Child,
    output: Receiver<String>,
    errors: Receiver<String>,
    last_id: u64,
}

impl Client {
    /// Starts the server, and takes it through `initialize`.
    pub fn start(mut command: Command) -> Result<Self, ClientError> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let program = command.get_program().display().to_string();
        let mut child = command.spawn().map_err(|source| ClientError::Spawn { program, source })?;
        let (output, errors) = (lines(child.stdout.take()), lines(child.stderr.take()));
        let mut client = Self { child, output, errors, last_id: 0 };

        let info = json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")});
        let params =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info});
        if client.request("initialize", params, START_TIMEOUT)?.get("result").is_none() {
            return Err(ClientError::Rejected { last_line: client.last_error_line() });
        }
        client.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        Ok(client)
    }

    /// Returns the whole reply. After a timeout the client can still be used.
    pub fn call(
        &mut self,
        tool: &str,
        arguments: Value,
        timeout: Duration,
    ) -> Result<Value, ClientError> {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}), timeout)
    }

    fn request(
        &mut self,
        method: &str,
        params: Value,
        timeout: Duration,
    ) -> Result<Value, ClientError> {
        self.last_id += 1;
        let (id, deadline) = (self.last_id, Instant::now() + timeout);
        self.send(&json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}));
        loop {
            match self.output.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) => {
                    let reply: Value = serde_json::from_str(&line).unwrap_or_default();
                    if reply["id"] == id && reply.get("method").is_none() {
                        return Ok(reply);
                    }
                }
                Err(RecvTimeoutError::Timeout) => return Err(ClientError::Timeout(timeout)),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(ClientError::Ended { last_line: self.last_error_line() });
                }
            }
        }
    }

    /// A write fails only if the server has ended, which its output shows as well.
    fn send(&mut self, message: &Value) {
        if let Some(input) = &mut self.child.stdin {
            let _ = input.write_all(format!("{message}\n").as_bytes());
        }
    }

    /// The last line on stderr that is not one of the guard's audit records.
    fn last_error_line(&self) -> Option<String> {
        let deadline = Instant::now() + LAST_LINE_TIMEOUT;
        let next =
            || self.errors.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok();
        std::iter::from_fn(next).filter(|line| !line.starts_with('{') && !line.is_empty()).last()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.child.stdin = None;
        #[cfg(unix)]
        signal_group(&self.child, rustix::process::Signal::TERM);
        // The output ends when the last process that holds it has ended.
        let deadline = Instant::now() + STOP_TIMEOUT;
        while let Some(time_left) = deadline.checked_duration_since(Instant::now())
            && self.output.recv_timeout(time_left).is_ok()
        {}
        // The child has not been waited for, so its id cannot yet be another group's.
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

fn lines(stream: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    if let Some(stream) = stream {
        let lines =
            BufReader::new(stream.take(MAX_OUTPUT_BYTES)).split(b'\n').map_while(Result::ok);
        thread::spawn(move || {
            for line in lines {
                let _ = sender.send(String::from_utf8_lossy(&line).trim_end().to_owned());
            }
        });
    }
    receiver
}
