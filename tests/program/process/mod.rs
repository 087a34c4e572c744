//! The relay and the child's life, with shell commands as children.

#![cfg(unix)]

mod audit;
mod life;
mod stopping;
mod streams;

use std::process::Command;

use crate::support::*;

const PING: &str = r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#;
const BLIND: &str = r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"execute_tool","arguments":{"mcp_name":"a","tool_name":"b\n\u001b[2J","parameters":{"k":"secret"}}}}"#;
/// This call names no tool. So it is refused without a lookup, which `cat` could not answer.
const REFUSED: &str = r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"execute_tool","arguments":{}}}"#;

fn around(home: &Home, script: &str) -> Client {
    Client::start(home, &["--", "sh", "-c", script])
}

fn kill(signal: &str, pid: impl ToString) {
    let line = format!("kill -{signal} {}", pid.to_string());
    assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
}
