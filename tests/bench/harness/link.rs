//! A running command, with the client's ends of its stdio.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::child;

#[derive(Clone, Copy, Debug)]
pub enum Transport {
    Pipes,
    /// What Node.js hosts hand over.
    Sockets,
}

impl Transport {
    /// A reading end and a writing end.
    fn pair(self) -> (OwnedFd, OwnedFd) {
        match self {
            Self::Pipes => io::pipe().map(|(a, b)| (a.into(), b.into())),
            Self::Sockets => UnixStream::pair().map(|(a, b)| (a.into(), b.into())),
        }
        .unwrap()
    }
}

pub struct Link {
    process: Child,
    input: Option<File>,
    output: BufReader<File>,
    reply: Vec<u8>,
    last_id: u64,
}

/// `before`, then the command that starts the plain child.
pub fn around_child(before: &[&str]) -> Vec<String> {
    let this = std::env::current_exe().unwrap().display().to_string();
    before.iter().map(|word| word.to_string()).chain([this, "--child".into()]).collect()
}

impl Link {
    /// Its stderr is read, as by a host that keeps a log.
    pub fn start(words: &[String], transport: Transport) -> Self {
        let ((stdin, input), (output, stdout)) = (transport.pair(), transport.pair());
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env("HOME", std::env::current_dir().unwrap());
        let mut process =
            command.stdin(stdin).stdout(stdout).stderr(Stdio::piped()).spawn().unwrap();
        let mut errors = process.stderr.take().unwrap();
        thread::spawn(move || io::copy(&mut errors, &mut io::sink()));
        let output = BufReader::with_capacity(256 << 10, output.into());
        Self { process, input: Some(input.into()), output, reply: Vec::new(), last_id: 0 }
    }

    pub fn send(&mut self, line: &str) {
        self.input.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }

    /// Returns the time from the first byte sent to the last received.
    pub fn request(&mut self, method: &str, params: &str) -> Duration {
        self.last_id += 1;
        let id = self.last_id;
        let line =
            format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#)
                + "\n";
        self.reply.clear();
        let start = Instant::now();
        self.send(&line);
        self.output.read_until(b'\n', &mut self.reply).unwrap();
        start.elapsed()
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Duration {
        self.request("tools/call", &format!(r#"{{"name":"{name}","arguments":{arguments}}}"#))
    }

    pub fn reply_has(&self, text: &str) -> bool {
        memchr::memmem::find(&self.reply, text.as_bytes()).is_some()
    }

    pub fn discover(&mut self) {
        self.call(
            "get_metadata",
            json!({"mcp_name": "bench", "tool_name": "echo", "verbose": true}),
        );
        assert!(self.reply_has("input_schema"));
    }

    /// A call of about 200 bytes, whose reply is checked.
    pub fn echo(&mut self, size: usize) -> Duration {
        let parameters = json!({"size": size, "text": "twenty-five bytes of text"});
        let arguments = json!({"mcp_name": "bench", "tool_name": "echo", "parameters": parameters});
        let time = self.call("execute_tool", arguments);
        let body = self.reply.strip_prefix(child::head(&self.last_id.to_string()).as_bytes());
        let body = body.and_then(|it| it.strip_suffix(child::TAIL.as_bytes())).unwrap();
        assert!(body.len() == size && body.iter().all(|byte| *byte == b'x'));
        time
    }

    pub fn peak_mib(&self) -> f64 {
        peak_mib(self.process.id())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.input = None;
        self.process.wait().unwrap();
    }
}

pub fn peak_mib(pid: u32) -> f64 {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).expect("this needs Linux");
    let (_, rest) = status.split_once("VmHWM:").unwrap();
    rest.split_whitespace().next().unwrap().parse::<f64>().unwrap() / 1024.0
}
