//! The client's side of MCP over two streams. The tests and the benchmark use this module too.

use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// Sends lines to a server's `input`, and reads lines from its `output`.
pub struct Connection<R = BufReader<TimedReader>> {
    input: Option<Box<dyn Write + Send>>,
    output: R,
    line: Vec<u8>,
    /// The id of the latest request. The first has the id 1.
    pub last_id: u64,
}

impl<R: BufRead> Connection<R> {
    pub fn new(input: impl Write + Send + 'static, output: R) -> Self {
        Self { input: Some(Box::new(input)), output, line: Vec::new(), last_id: 0 }
    }

    /// Performs the MCP handshake, and returns the reply to `initialize`, which may be an error.
    pub fn initialize(&mut self, client_name: &str, capabilities: Value) -> io::Result<Value> {
        let params = json!({
            "protocolVersion": "2025-06-18",
            "capabilities": capabilities,
            "clientInfo": {"name": client_name, "version": env!("CARGO_PKG_VERSION")},
        });
        let reply = self.request("initialize", params)?;
        if reply.get("result").is_some() {
            self.send("{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n");
        }
        Ok(reply)
    }

    /// Sends a request, and returns its whole JSON-RPC reply. Lines before the reply are skipped.
    pub fn request(&mut self, method: &str, params: impl Display) -> io::Result<Value> {
        let request = self.next_request(method, params);
        self.send(&request);
        loop {
            let reply: Value = serde_json::from_slice(self.receive()?).unwrap_or_default();
            if reply["id"] == self.last_id && reply.get("method").is_none() {
                return Ok(reply);
            }
        }
    }

    /// Builds a request line with a new id, but does not send it. `params` must print as JSON.
    pub fn next_request(&mut self, method: &str, params: impl Display) -> String {
        self.last_id += 1;
        let id = self.last_id;
        format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#) + "\n"
    }

    /// Sends text unchanged. A failed write is ignored: it means that the server has ended, and the
    /// next read reports that.
    pub fn send(&mut self, text: &str) {
        if let Some(input) = &mut self.input {
            let _ = input.write_all(text.as_bytes());
        }
    }

    /// Reads the next line, with its line break. The end of the output is an error.
    pub fn receive(&mut self) -> io::Result<&[u8]> {
        self.line.clear();
        match self.output.read_until(b'\n', &mut self.line)? {
            0 => Err(ErrorKind::UnexpectedEof.into()),
            _ => Ok(&self.line),
        }
    }

    /// The line that was received last.
    pub fn line(&self) -> &[u8] {
        &self.line
    }

    /// Closes the server's input, which is how an MCP client asks a server to exit.
    pub fn close_input(&mut self) {
        self.input = None;
    }
}

impl Connection {
    /// Sets the deadline to `timeout` from now. Waiting for a line past it fails with `TimedOut`.
    pub fn set_timeout(&mut self, timeout: Duration) -> &mut Self {
        self.output.get_mut().deadline = Instant::now() + timeout;
        self
    }
}

/// A reader with a deadline, which has to be set before the first read. A read from a pipe cannot
/// time out, so a thread does the reading. It hands over whole lines, so a timeout splits none.
pub struct TimedReader {
    lines: Receiver<Vec<u8>>,
    current: Cursor<Vec<u8>>,
    pub(super) deadline: Instant,
}

impl TimedReader {
    pub fn spawn(stream: impl Read + Send + 'static) -> BufReader<Self> {
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            for mut line in BufReader::new(stream).split(b'\n').map_while(Result::ok) {
                line.push(b'\n');
                let _ = sender.send(line);
            }
        });
        BufReader::new(Self { lines, current: Cursor::default(), deadline: Instant::now() })
    }
}

impl Read for TimedReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.current.fill_buf()?.is_empty() {
            let time_left = self.deadline.checked_duration_since(Instant::now());
            match self.lines.recv_timeout(time_left.ok_or(ErrorKind::TimedOut)?) {
                Ok(line) => self.current = Cursor::new(line),
                Err(RecvTimeoutError::Timeout) => return Err(ErrorKind::TimedOut.into()),
                Err(RecvTimeoutError::Disconnected) => return Ok(0),
            }
        }
        self.current.read(buffer)
    }
}
