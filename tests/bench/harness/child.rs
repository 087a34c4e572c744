//! The plainest server: it finds three fields by their text, and parses nothing.

use std::fs::File;
use std::io::{self, BufRead, BufWriter, Write};
use std::os::fd::AsFd;

use serde_json::{Value, json};

/// The text after `key`, up to the next comma or quote.
fn field<'a>(line: &'a str, key: &str) -> &'a str {
    let (_, rest) = line.split_once(key).unwrap_or_default();
    rest.split([',', '"', '}']).next().unwrap_or_default()
}

/// A reply is `head`, then as many `x` as the call's `size` asks for, then this.
pub const TAIL: &str = "\"}]}}\n";

pub fn head(id: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{"content":[{{"type":"text","text":""#)
}

pub fn serve() {
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned().unwrap());
    let (mut out, filler) = (BufWriter::new(stdout), vec![b'x'; 1 << 20]);
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        let id = field(&line, r#""id":"#);
        if id.is_empty() {
            continue;
        }
        out.write_all(head(id).as_bytes()).unwrap();
        let size: usize = field(&line, r#""size":"#).parse().unwrap_or(0);
        if field(&line, r#""name":""#) == "get_metadata" {
            let text = Value::from(metadata(&line, size).to_string()).to_string();
            out.write_all(&text.as_bytes()[1..text.len() - 1]).unwrap();
        } else {
            for start in (0..size).step_by(filler.len()) {
                out.write_all(&filler[..filler.len().min(size - start)]).unwrap();
            }
        }
        out.write_all(TAIL.as_bytes()).and_then(|()| out.flush()).unwrap();
    }
}

/// The tool that was asked for, with `size` more keys; or without one, `size` tools.
fn metadata(line: &str, size: usize) -> Value {
    let mut keys = json!({"size": {"type": "integer"}, "text": {"type": "string"}});
    let tools: Value = match field(line, r#""tool_name":""#) {
        "" => (0..size).map(|at| json!({"name": format!("tool_{at}")})).collect(),
        tool => {
            (0..size).for_each(|at| keys[format!("key_{at}")] = json!({"type": "string"}));
            let schema = json!({"type": "object", "properties": keys, "required": ["text"]});
            json!([{"name": tool, "input_schema": schema}])
        }
    };
    json!({"metadata": [{"name": field(line, r#""mcp_name":""#), "state": "connected", "tools": tools}]})
}
