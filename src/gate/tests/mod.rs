//! Transcripts through the gate, with both ends in memory.

mod assist;
mod conversations;
mod discovery;
mod frames;
mod properties;
mod refusals;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::*;
use crate::wire::peek::Peek;
use bytes::Bytes;

/// Answers discovery as slop-mcp does, for the servers and schemas that it is given.
type World = BTreeMap<String, BTreeMap<String, Value>>;

fn files() -> World {
    let path = json!({"type": "string"});
    let edit = json!({"type": "object", "required": ["oldText", "newText"],
        "properties": {"oldText": path, "newText": path}});
    serde_json::from_value(json!({
        "files": {
            "read_file": {"type": "object", "properties": {"path": path}, "required": ["path"]},
            "edit_file": {"type": "object", "required": ["path", "edits"], "properties": {
                "path": path, "edits": {"type": "array", "items": edit}, "dryRun": {"type": "boolean"},
            }},
        },
        "clock": {"now": {"type": "object", "properties": {"zone": {"enum": ["utc", "local"]}}}},
    }))
    .unwrap()
}

struct Session {
    gate: Gate,
    world: World,
    /// The `_meta` of each call.
    meta: Value,
    events: Vec<Event>,
    host_bytes: u64,
    last_id: u64,
}

#[derive(Debug)]
struct Refused {
    rule: String,
    text: String,
    next: Vec<Value>,
}

impl Refused {
    fn read(reply: &str) -> Self {
        let result = &serde_json::from_str::<Value>(reply).unwrap()["result"];
        let record = &result["_meta"][REFUSAL_KEY];
        assert_eq!(result["isError"], true);
        Self {
            rule: record["rule"].as_str().unwrap().into(),
            text: result["content"][0]["text"].as_str().unwrap().into(),
            next: record["next"].as_array().unwrap().clone(),
        }
    }
}

fn is_forwarded(effects: Vec<Effect>) -> bool {
    matches!(effects[..], [Effect::Forward])
}

/// The one message that the effects write to the host.
fn answer(effects: Vec<Effect>) -> String {
    let [Effect::ToHost(reply)] = &effects[..] else { panic!("{effects:?}") };
    reply.clone()
}

fn execution(target: &str, parameters: Value) -> Value {
    let (server, tool) = target.split_once('/').unwrap();
    json!({"mcp_name": server, "tool_name": tool, "parameters": parameters})
}

fn showing(target: &str) -> Value {
    let (server, tool) = target.split_once('/').unwrap();
    json!({"mcp_name": server, "tool_name": tool, "verbose": true})
}

impl Session {
    fn new() -> Self {
        Self::with(Settings::default())
    }

    fn with(settings: Settings) -> Self {
        let (gate, world) = (Gate::new(settings, Instant::now()), files());
        Self { gate, world, meta: json!({}), events: vec![], host_bytes: 0, last_id: 0 }
    }

    /// Keeps the records, and returns the other effects.
    fn handle(&mut self, input: Input<'_>) -> Vec<Effect> {
        let mut effects = vec![];
        for effect in self.gate.handle(input, Instant::now()) {
            match effect {
                Effect::Record(event) => self.events.push(event),
                effect => effects.push(effect),
            }
        }
        effects
    }

    fn host(&mut self, line: impl AsRef<[u8]>) -> Vec<Effect> {
        let line = Bytes::copy_from_slice(line.as_ref());
        self.host_bytes += line.len() as u64;
        self.handle(Input::Host(HostFrame::read(&line), HostBytes(self.host_bytes)))
    }

    fn child(&mut self, line: impl ToString) -> Vec<Effect> {
        let line = (line.to_string() + "\n").into_bytes();
        let peek = Peek::at(&line);
        let need = self.gate.need(&peek);
        let host_bytes = (need != Need::Ends).then_some(HostBytes(self.host_bytes));
        self.handle(Input::Child(ChildFrame::read(&line, peek, need), host_bytes))
    }

    fn request(&mut self, name: &str, arguments: &Value) -> String {
        self.last_id += 1;
        let params = json!({"name": name, "arguments": arguments, "_meta": self.meta});
        json!({"jsonrpc": "2.0", "id": self.last_id, "method": "tools/call", "params": params})
            .to_string()
    }

    /// Sends a call and leaves it open.
    fn send(&mut self, name: &str, arguments: &Value) -> Vec<Effect> {
        let request = self.request(name, arguments);
        self.host(request)
    }

    fn reply(&mut self, id: u64, body: &Value) -> Vec<Effect> {
        let content = json!([{"type": "text", "text": body.to_string()}]);
        self.child(json!({"jsonrpc": "2.0", "id": id, "result": {"content": content}}))
    }

    fn cancel(&mut self, id: u64) {
        let params = json!({"requestId": id});
        let line = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params});
        assert!(is_forwarded(self.host(line.to_string())));
    }

    fn body(&self, name: &str, arguments: &Value) -> Value {
        let wants = |key: &str, name: &str| arguments[key].as_str().is_none_or(|it| it == name);
        let servers = self.world.iter().filter(|(server, _)| wants("mcp_name", server));
        let listed = servers.map(|(server, tools)| {
            let tools =
                tools.iter().filter(|(tool, _)| wants("tool_name", tool)).map(|(tool, schema)| {
                    let mut entry =
                        json!({"name": tool, "mcp_name": server, "description": "Does it."});
                    if arguments["verbose"] == true {
                        entry["input_schema"] = schema.clone();
                    }
                    entry
                });
            json!({"name": server, "state": "connected", "tools": tools.collect::<Value>()})
        });
        let listed: Vec<Value> = listed.filter(|it| it["tools"] != json!([])).collect();
        match name {
            "get_metadata" if listed.is_empty() => json!({"total": 0}),
            "get_metadata" => json!({"total": listed.len(), "metadata": listed}),
            "manage_mcps" => json!({"mcps": listed}),
            "search_tools" => {
                let tools = listed.iter().flat_map(|it| it["tools"].as_array().unwrap());
                json!({"tools": tools.filter(|it| it["name"] == arguments["query"]).collect::<Vec<_>>()})
            }
            _ => json!("done"),
        }
    }

    /// One whole exchange.
    fn call(&mut self, name: &str, arguments: Value) -> Option<Refused> {
        let body = match &self.send(name, &arguments)[..] {
            [Effect::ToHost(reply)] => return Some(Refused::read(reply)),
            [Effect::Forward] => self.body(name, &arguments),
            [Effect::ToChild(request)] => {
                let params = &serde_json::from_str::<Value>(request).unwrap()["params"];
                self.body(params["name"].as_str().unwrap(), &params["arguments"])
            }
            other => panic!("{other:?}"),
        };
        match &self.reply(self.last_id, &body)[..] {
            [Effect::ToHost(reply)] => Some(Refused::read(reply)),
            [Effect::Forward] => None,
            other => panic!("{other:?}"),
        }
    }

    fn show(&mut self, target: &str) {
        assert!(self.call("get_metadata", showing(target)).is_none());
    }

    fn follow(&mut self, refused: &Refused) {
        for step in &refused.next {
            assert!(self.call(step["name"].as_str().unwrap(), step["arguments"].clone()).is_none());
        }
    }

    fn execute(&mut self, target: &str, parameters: Value) -> Option<Refused> {
        self.call("execute_tool", execution(target, parameters))
    }

    /// The rule that refuses a correct call of `files/read_file`, or "allowed".
    fn read_file(&mut self) -> String {
        self.execute("files/read_file", json!({"path": "a"})).map_or("allowed".into(), |it| it.rule)
    }
}
