//! A running command, with the client's ends of its stdio.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::{Value, json};
use slop_mcp_guard::testing::Connection;

use super::{GUARD, child, process};

#[derive(Clone, Copy)]
pub enum Transport {
    Pipes,
    /// Node.js hosts give their servers sockets.
    Sockets,
}

impl Transport {
    /// A reading end and a writing end.
    fn pair(self) -> (OwnedFd, OwnedFd) {
        match self {
            Self::Pipes => io::pipe().map(|(reader, writer)| (reader.into(), writer.into())),
            Self::Sockets => UnixStream::pair().map(|(one, other)| (one.into(), other.into())),
        }
        .unwrap()
    }
}

pub struct Link {
    process: Child,
    /// Replies are read on the caller's thread, so that no time includes a thread's waking.
    connection: Connection<BufReader<File>>,
}

pub struct ToolResult {
    pub text: String,
    pub is_error: bool,
    /// The calls that the guard advises, if this is its refusal.
    pub advice: Option<Vec<Value>>,
}

impl Link {
    /// Its stderr is read, as by a host that keeps a log.
    pub fn start(words: &[&str], transport: Transport) -> Self {
        let ((stdin, input), (output, stdout)) = (transport.pair(), transport.pair());
        let mut command = process::isolated(words[0]);
        command.args(&words[1..]).stdin(stdin).stdout(stdout).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap_or_else(|error| panic!("{}: {error}", words[0]));
        let mut errors = process.stderr.take().unwrap();
        thread::spawn(move || io::copy(&mut errors, &mut io::sink()));
        let output = BufReader::with_capacity(256 << 10, output.into());
        Self { process, connection: Connection::new(File::from(input), output) }
    }

    /// Starts the plain child behind the words of `relay`.
    pub fn to_child(relay: &[&str], transport: Transport) -> Self {
        let this = env::current_exe().unwrap();
        Self::start(&[relay, &[this.to_str().unwrap(), "--child"]].concat(), transport)
    }

    /// Starts the plain child behind the guard, with its tool `echo` discovered.
    pub fn guarded(options: &[&str]) -> Self {
        let mut link = Self::to_child(&[&[GUARD], options, &["--"]].concat(), Transport::Pipes);
        link.discover("echo");
        link
    }

    pub fn initialize(&mut self) {
        self.connection.initialize("bench", json!({})).unwrap();
    }

    pub fn send(&mut self, line: &str) {
        self.connection.send(line);
    }

    /// Returns the time from the first byte sent to the last received.
    pub fn request(&mut self, method: &str, params: &str) -> Duration {
        let line = self.connection.next_request(method, params);
        let start = Instant::now();
        self.send(&line);
        let is_answered = self.connection.receive().is_ok();
        let time = start.elapsed();
        assert!(is_answered, "the command ended without answering {method}");
        time
    }

    pub fn call(&mut self, meta_tool: &str, arguments: &impl Display) -> Duration {
        self.request("tools/call", &format!(r#"{{"name":"{meta_tool}","arguments":{arguments}}}"#))
    }

    pub fn reply_has(&self, text: &str) -> bool {
        memchr::memmem::find(self.connection.line(), text.as_bytes()).is_some()
    }

    /// The last reply, which must answer the last call.
    pub fn result(&self) -> ToolResult {
        let reply: Value = serde_json::from_slice(self.connection.line()).unwrap();
        assert_eq!(reply["id"], self.connection.last_id, "{reply}");
        let result = &reply["result"];
        let parts = result["content"].as_array().unwrap_or_else(|| panic!("{reply}"));
        ToolResult {
            text: parts.iter().filter_map(|part| part["text"].as_str()).collect(),
            is_error: result["isError"] == true,
            advice: result["_meta"]["slop-mcp-guard/refusal"]["next"].as_array().cloned(),
        }
    }

    /// Shows the conversation the schema of one of the plain child's tools.
    pub fn discover(&mut self, tool: &str) {
        self.call(
            "get_metadata",
            &json!({"mcp_name": "bench", "tool_name": tool, "verbose": true}),
        );
        assert!(self.reply_has("input_schema"));
    }

    /// Calls one of the plain child's tools.
    pub fn execute(&mut self, tool: &str, parameters: &impl Display) -> Duration {
        let arguments =
            format!(r#"{{"mcp_name":"bench","tool_name":"{tool}","parameters":{parameters}}}"#);
        self.call("execute_tool", &arguments)
    }

    /// Makes a call of about 200 bytes, and checks that `size` bytes of text come back.
    pub fn echo(&mut self, size: usize) -> Duration {
        let time =
            self.execute("echo", &json!({"size": size, "text": "twenty-five bytes of text"}));
        let rest = self
            .connection
            .line()
            .strip_prefix(child::head(&self.connection.last_id.to_string()).as_bytes());
        let text = rest.and_then(|rest| rest.strip_suffix(child::TAIL.as_bytes())).unwrap();
        assert!(text.len() == size && text.iter().all(|byte| *byte == b'x'));
        time
    }

    pub fn peak_mib(&self) -> f64 {
        process::peak_mib(self.process.id())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.connection.close_input();
        self.process.wait().unwrap();
    }
}
