//! The plain child: a stand-in for slop-mcp that finds a few fields by their text, and parses
//! nothing, so that the relay's cost is not lost in the server's.

use std::fs::File;
use std::io::{self, BufRead, BufWriter, Write};
use std::os::fd::AsFd;

use serde_json::{Value, json};

/// A reply is `head`, then as many `x` as the call's `size` asks for, then this.
pub const TAIL: &str = "\"}]}}\n";

pub fn head(id: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{"content":[{{"type":"text","text":""#)
}

pub fn serve() {
    // `io::stdout` would search every write for a line's end.
    let stdout = File::from(io::stdout().as_fd().try_clone_to_owned().unwrap());
    let (mut output, filler) = (BufWriter::new(stdout), vec![b'x'; 1 << 20]);
    // The guard's own lookups give no size, and get the one that was last asked for.
    let mut listed = 0;
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        let Some(id) = field(&line, r#""id":"#) else { continue };
        output.write_all(head(id).as_bytes()).unwrap();
        let size = field(&line, r#""size":"#).map_or(0, |digits| digits.parse().unwrap());
        if string_field(&line, r#""name":"#) == Some("get_metadata") {
            listed = if line.contains(r#""mcp_name":"#) { size } else { listed };
            let text = Value::from(metadata(&line, listed).to_string()).to_string();
            output.write_all(&text.as_bytes()[1..text.len() - 1]).unwrap();
        } else {
            for start in (0..size).step_by(filler.len()) {
                output.write_all(&filler[..filler.len().min(size - start)]).unwrap();
            }
        }
        output.write_all(TAIL.as_bytes()).and_then(|()| output.flush()).unwrap();
    }
}

/// The JSON text after `key`, up to the next comma or brace. It is a string in the ids of the
/// guard's own requests.
fn field<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    line.split_once(key)?.1.split([',', '}']).next()
}

fn string_field<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    field(line, key).map(|text| text.trim_matches('"'))
}

/// Describes the tool that was asked for, or else lists `size` tools.
fn metadata(line: &str, size: usize) -> Value {
    let tools: Value = match string_field(line, r#""tool_name":"#) {
        Some(tool) => json!([{"name": tool, "input_schema": schema(tool, size)}]),
        None => (0..size).map(|number| json!({"name": format!("tool_{number}")})).collect(),
    };
    let server = string_field(line, r#""mcp_name":"#).unwrap_or("bench");
    json!({"metadata": [{"name": server, "state": "connected", "tools": tools}]})
}

/// The tool `store` takes data of many shapes. Any other takes `text`, `size` and `more_keys` more.
fn schema(tool: &str, more_keys: usize) -> Value {
    if tool == "store" {
        let row = json!({"type": "object", "properties": {"n": {"type": "integer"}}});
        return json!({"type": "object", "properties": {
            "text": {"type": "string"},
            "numbers": {"type": "array", "items": {"type": "integer"}},
            "rows": {"type": "array", "items": row},
            "labels": {"type": "object", "additionalProperties": {"type": "integer"}},
            "tree": {"type": "array", "items": {"$ref": "#/properties/tree"}},
        }});
    }
    let mut keys = json!({"size": {"type": "integer"}, "text": {"type": "string"}});
    for number in 0..more_keys {
        keys[format!("key_{number}")] = json!({"type": "string"});
    }
    json!({"type": "object", "properties": keys, "required": ["text"]})
}
