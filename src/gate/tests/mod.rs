//! Transcripts through the gate, with both ends and the clock in memory.

mod assist;
mod auto;
mod conversations;
mod discovery;
mod frames;
mod handshake;
mod hidden_schemas;
mod lookups;
mod observe;
mod properties;
mod questions;
mod recovery;
mod refusals;
mod scripts;
mod timing;
mod world;
mod wrong_names;

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use bytes::Bytes;
use serde_json::{Value, json};
use world::{Server, World};

use super::policy::Glob;
use super::record::{Call, Rule};
use super::settings::Discovery;
use super::*;
use crate::slop::config::{self, ConfigFile};
use crate::testing::driver::Driver;

const PURGE: &str = r#"cli "purge" {
    description "Remove old files"
    command "rm"
    arg "targetDir" { position 0; required true; }
    flag "dry-run" { type "boolean"; description "Only list them"; }
}"#;

struct Session {
    driver: Driver,
    world: World,
    /// The `_meta` of each call.
    meta: Value,
    events: Vec<Record<'static>>,
    /// How many requests of its own the gate has sent to the child.
    lookups: usize,
    last_id: u64,
    /// For each call that was begun, when it was answered and how.
    answers: BTreeMap<u64, (Duration, Value)>,
    /// The questions to the user that those calls have led to.
    questions: Vec<Value>,
}

impl Deref for Session {
    type Target = Driver;

    fn deref(&self) -> &Driver {
        &self.driver
    }
}

impl DerefMut for Session {
    fn deref_mut(&mut self) -> &mut Driver {
        &mut self.driver
    }
}

#[derive(Debug)]
struct Refused {
    rule: String,
    text: String,
    next: Vec<Value>,
}

impl Refused {
    fn read(reply: &str) -> Self {
        let result = &parse(reply)["result"];
        let facts = &result["_meta"][REFUSAL_KEY];
        assert_eq!(result["isError"], true);
        Self {
            rule: facts["rule"].as_str().unwrap().into(),
            text: result["content"][0]["text"].as_str().unwrap().into(),
            next: facts["next"].as_array().unwrap().clone(),
        }
    }
}

fn parse(message: impl AsRef<[u8]>) -> Value {
    serde_json::from_slice(message.as_ref()).unwrap()
}

fn is_forwarded(effects: Vec<Effect>) -> bool {
    matches!(effects[..], [Effect::Forward])
}

/// The one message that the effects write to the host.
fn answer(effects: Vec<Effect>) -> String {
    let [Effect::ToHost(reply)] = &effects[..] else { panic!("{effects:?}") };
    reply.clone()
}

/// The one message that the effects write to the child.
fn lookup(effects: Vec<Effect>) -> Value {
    let [Effect::ToChild(request)] = &effects[..] else { panic!("{effects:?}") };
    parse(request)
}

fn execution(target: &str, parameters: Value) -> Value {
    let (server, tool) = target.split_once('/').unwrap();
    json!({"mcp_name": server, "tool_name": tool, "parameters": parameters})
}

fn reading() -> Value {
    execution("files/read_file", json!({"path": "a"}))
}

fn showing(target: &str) -> Value {
    let (server, tool) = target.split_once('/').unwrap();
    json!({"mcp_name": server, "tool_name": tool, "verbose": true})
}

fn globs(patterns: &[&str]) -> Vec<Glob> {
    patterns.iter().map(|pattern| Glob::from_flag(pattern.parse().unwrap())).collect()
}

/// Several texts as one snapshot.
fn page(refusals: impl IntoIterator<Item = Option<Refused>>) -> String {
    let texts: Vec<_> = refusals.into_iter().map(|refused| refused.unwrap().text).collect();
    texts.join("\n\n* * *\n\n")
}

impl Session {
    fn new() -> Self {
        Self::with(Settings::default())
    }

    fn in_mode(discovery: Discovery) -> Self {
        Self::with(Settings { discovery, ..Settings::default() })
    }

    fn with(settings: Settings) -> Self {
        let cli_tools = config::cli_tools(&[ConfigFile::Text(PURGE.into())]);
        Self {
            driver: Driver::new(|now| Gate::new(settings, &cli_tools, 0, now)),
            world: World::new(),
            meta: json!({}),
            events: vec![],
            lookups: 0,
            last_id: 0,
            answers: BTreeMap::new(),
            questions: vec![],
        }
    }

    /// Takes a step, keeps its records, and returns its other effects.
    fn step(&mut self, step: impl FnOnce(&mut Driver) -> Vec<Effect>) -> Vec<Effect> {
        let mut effects = vec![];
        for effect in step(&mut self.driver) {
            self.lookups += usize::from(matches!(effect, Effect::ToChild(_)));
            match effect {
                Effect::Record(event) => self.events.push(event),
                effect => effects.push(effect),
            }
        }
        effects
    }

    fn handle(&mut self, input: Input<'_>) -> Vec<Effect> {
        self.step(|driver| driver.handle(input))
    }

    fn host(&mut self, line: impl AsRef<[u8]>) -> Vec<Effect> {
        self.step(|driver| driver.host(&Bytes::copy_from_slice(line.as_ref())))
    }

    fn child(&mut self, line: impl ToString) -> Vec<Effect> {
        self.step(|driver| driver.child((line.to_string() + "\n").as_bytes()))
    }

    /// Lets the time pass until the gate wants to be woken.
    fn wait(&mut self) -> Vec<Effect> {
        assert!(self.alarm.is_some(), "the gate waits for nothing");
        self.step(Driver::wait)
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

    /// Makes slop-mcp answer a request.
    fn serve(&mut self, request: &Value) -> Vec<Effect> {
        let reply = self.world.serve(request);
        self.child(reply)
    }

    fn cancel(&mut self, id: u64) -> Vec<Effect> {
        let params = json!({"requestId": id});
        self.host(
            json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})
                .to_string(),
        )
    }

    fn initialize(&mut self, version: &str, capabilities: Value) {
        let params = json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": {"name": "host"}});
        self.host(
            json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params})
                .to_string(),
        );
    }

    fn schema_reply(&mut self, target: &str) -> Value {
        self.world.answer("get_metadata", &showing(target)).unwrap()
    }

    /// Sends a call, and passes on to slop-mcp whatever the gate sends it.
    fn begin(&mut self, name: &str, arguments: &Value) {
        let request = self.request(name, arguments);
        let effects = self.host(&request);
        self.carry_out(effects, |session| session.world.receive(parse(&request)));
    }

    fn carry_out(&mut self, effects: Vec<Effect>, forward: impl Fn(&mut Self)) {
        for effect in effects {
            match effect {
                Effect::Forward => forward(self),
                Effect::Release(line) => self.world.receive(parse(line)),
                Effect::ToChild(message) => self.world.receive(parse(message)),
                Effect::ToHost(reply) => self.note_answer(parse(reply)),
                Effect::Read(file) => {
                    let text = |path: &str| {
                        self.world.disk.get(path).map(|text| FileContent::Text(text.to_string()))
                    };
                    let answer = file.read_with(|path| text(path).unwrap_or(FileContent::Missing));
                    self.put_in(Input::File(answer));
                }
                Effect::ReadCacheEntry { server } => {
                    let entry = self.world.cache_entry(&server);
                    self.put_in(Input::CacheEntry { server: &server, entry: entry.as_deref() });
                }
                Effect::AllAnswered => {}
                other => panic!("{other:?}"),
            }
        }
    }

    fn put_in(&mut self, input: Input<'_>) {
        let effects = self.handle(input);
        self.carry_out(effects, |_| panic!("there is no frame to forward"));
    }

    fn note_answer(&mut self, reply: Value) {
        if let Some(id) = reply["id"].as_u64() {
            self.answers.insert(id, (self.world.now, reply));
        } else if reply["method"] == "elicitation/create" {
            self.questions.push(reply);
        }
    }

    /// How long it is until the gate or slop-mcp next does something by itself.
    fn time_to_next_event(&self) -> Option<Duration> {
        let alarm = self.alarm.map(|time| time.saturating_duration_since(self.now));
        alarm.into_iter().chain(self.world.next_event().map(|time| time - self.world.now)).min()
    }

    /// Lets this much time pass, in which slop-mcp answers and the gate is woken.
    fn pass(&mut self, mut left: Duration) {
        loop {
            while let Some(reply) = self.world.next_reply() {
                let effects = self.child(&reply);
                self.carry_out(effects, |session| session.note_answer(reply.clone()));
            }
            let next = self.time_to_next_event().filter(|time| *time <= left);
            let time = next.unwrap_or(left);
            (self.driver.now, self.world.now, left) =
                (self.now + time, self.world.now + time, left - time);
            if next.is_none() {
                return;
            }
            if self.driver.alarm.take_if(|alarm| *alarm <= self.driver.now).is_some() {
                self.put_in(Input::Deadline);
            }
        }
    }

    /// One whole exchange, with every lookup that it takes.
    fn call(&mut self, name: &str, arguments: Value) -> Option<Refused> {
        self.begin(name, &arguments);
        self.pass(Duration::ZERO);
        while !self.answers.contains_key(&self.last_id) {
            self.pass(self.time_to_next_event().expect("the call is never answered"));
        }
        let (_, reply) = &self.answers[&self.last_id];
        reply["result"]["_meta"].get(REFUSAL_KEY).map(|_| Refused::read(&reply.to_string()))
    }

    fn show(&mut self, target: &str) {
        assert!(self.call("get_metadata", showing(target)).is_none());
    }

    fn follow(&mut self, refused: &Refused) {
        for call in &refused.next {
            assert!(self.call(call["name"].as_str().unwrap(), call["arguments"].clone()).is_none());
        }
    }

    fn execute(&mut self, target: &str, parameters: Value) -> Option<Refused> {
        self.call("execute_tool", execution(target, parameters))
    }

    fn script(&mut self, script: &str) -> Option<Refused> {
        self.call("run_slop", json!({"script": script}))
    }

    /// The rule that refuses a correct call of `files/read_file`, or "allowed".
    fn read_file(&mut self) -> String {
        rule(self.call("execute_tool", reading()))
    }
}

fn rule(refused: Option<Refused>) -> String {
    refused.map_or("allowed".into(), |refused| refused.rule)
}
