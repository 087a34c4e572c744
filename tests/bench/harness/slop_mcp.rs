//! The real slop-mcp and servers, as `scripts/install-servers` pins them.

use std::path::Path;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::json;

use super::link::{Link, Transport};

pub fn program(name: &str) -> String {
    let path = format!("{}/tests/node/node_modules/.bin/{name}", env!("CARGO_MANIFEST_DIR"));
    assert!(Path::new(&path).exists(), "{path} is missing: run scripts/install-servers");
    path
}

/// Writes slop-mcp's config into the working directory, from each server's name and command.
pub fn register(servers: &[(impl AsRef<str>, Vec<String>)]) {
    fs::write(".slop-mcp.kdl", config(servers)).unwrap();
}

pub fn config(servers: &[(impl AsRef<str>, Vec<String>)]) -> String {
    let mut config = String::new();
    for (name, words) in servers {
        let words: Vec<String> = words.iter().map(|word| format!("{word:?}")).collect();
        let (name, command, arguments) = (name.as_ref(), &words[0], words[1..].join(" "));
        config += &format!(
            "mcp {name:?} {{\n type \"stdio\"\n command {command}\n args {arguments}\n}}\n"
        );
    }
    config
}

/// Starts slop-mcp behind the words of `relay`, and waits until `servers` list their tools.
pub fn start(relay: &[&str], servers: &[&str]) -> Link {
    let mut link =
        Link::start(&[relay, &[&program("slop-mcp"), "serve"]].concat(), Transport::Sockets);
    link.initialize();
    for server in servers {
        let start = Instant::now();
        while !lists_tools(&mut link, server) {
            assert!(start.elapsed() < Duration::from_secs(60), "{server} did not start");
            thread::sleep(Duration::from_millis(50));
        }
    }
    link
}

/// The tools go to a file, so the guard and the conversation learn nothing from the question.
fn lists_tools(link: &mut Link, server: &str) -> bool {
    link.call("get_metadata", &json!({"mcp_name": server, "file_path": "tools.json"}));
    let summary: serde_json::Value = serde_json::from_str(&link.result().text).unwrap();
    summary["tool_count"].as_u64() > Some(0)
}
