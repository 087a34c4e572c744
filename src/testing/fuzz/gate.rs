//! The fuzz targets that feed the gate.

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use serde_json::{Value, json};
use tokio_util::codec::Decoder;

use crate::gate::policy::{Glob, Policy};
use crate::gate::settings::{Discovery, Settings};
use crate::gate::{ChildFrame, Effect, FileContent, Gate, HostFrame, Input};
use crate::lock::Lock;
use crate::testing::driver::Driver;
use crate::wire::codec::{Chunk, LineCodec};
use crate::wire::json::{Json, quote};
use crate::wire::message::cleaned_for_slop_mcp;
use crate::wire::peek::{HeadAndTail, Peek, Role};

/// Drives a gate, and asserts that each message that the gate writes is one line of JSON.
struct CheckedGate {
    driver: Driver,
    /// The id of the latest request that the gate itself has sent, such as a lookup.
    newest_own_id: String,
}

impl CheckedGate {
    fn new(settings: Settings) -> Self {
        let driver = Driver::new(|now| Gate::new(settings, &[], 0, now));
        Self { driver, newest_own_id: String::new() }
    }

    /// Runs `step` on the driver, and returns the gate's effects. Records are left out, and so are
    /// requests to read a file, which are answered here.
    fn step(&mut self, step: impl FnOnce(&mut Driver) -> Vec<Effect>) -> Vec<Effect> {
        self.driver.now += Duration::from_millis(1);
        let mut effects = Vec::new();
        for effect in step(&mut self.driver) {
            if let Effect::ToHost(message) | Effect::ToChild(message) = &effect {
                assert!(Json::parse(message).is_some() && !message.contains('\n'), "{message}");
                if let Peek { id: Some(id), role: Some(Role::RequestOrNotification) } =
                    Peek::read(message.as_bytes())
                {
                    self.newest_own_id = id.text().into();
                }
            }
            match effect {
                Effect::Record(_) => {}
                Effect::Read(file) => {
                    // The fake file's content is its path, which the fuzz input controls.
                    let answer = file.read_with(|path| FileContent::Text(path.into()));
                    effects.extend(self.handle(Input::File(answer)));
                }
                Effect::ReadCacheEntry { server } => {
                    let entry = Some(r#"{"tools":[{"name":"t","input_schema":{}}]}"#);
                    effects.extend(self.handle(Input::CacheEntry { server: &server, entry }));
                }
                effect => effects.push(effect),
            }
        }
        effects
    }

    fn handle(&mut self, input: Input<'_>) -> Vec<Effect> {
        self.step(|driver| driver.handle(input))
    }

    fn with_own_id(&self, line: &[u8]) -> Bytes {
        match memchr::memmem::find(line, b"$id") {
            Some(at) => {
                [&line[..at], self.newest_own_id.as_bytes(), &line[at + 3..]].concat().into()
            }
            None => Bytes::copy_from_slice(line),
        }
    }

    fn host(&mut self, line: &Bytes) -> Vec<Effect> {
        let effects = self.step(|driver| driver.host(line));
        assert!(
            !is_passed_on(&effects) || str::from_utf8(line).ok().and_then(Json::parse).is_some()
        );
        effects
    }

    fn child(&mut self, line: &[u8]) -> Vec<Effect> {
        self.step(|driver| driver.child(line))
    }

    fn call(&mut self, name: &str, arguments: &str) -> Vec<Effect> {
        let params = format!(r#"{{"name":"{name}","arguments":{arguments}}}"#);
        self.host(
            &format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#)
                .into(),
        )
    }

    /// A gate whose conversation has been shown `s/t`, the only tool, with `schema`.
    fn knowing(schema: &str) -> Self {
        let mut this = Self::new(Settings::default());
        this.call("get_metadata", r#"{"verbose":true}"#);
        let tool = format!(r#"{{"name":"t","input_schema":{schema}}}"#);
        let text = format!(r#"{{"metadata":[{{"name":"s","tools":[{tool}]}}]}}"#);
        this.child(
            format!("{}\n", json!({"id": 1, "result": {"content": [{"text": text}]}})).as_bytes(),
        );
        this
    }
}

fn is_passed_on(effects: &[Effect]) -> bool {
    effects.iter().any(|effect| matches!(effect, Effect::Forward | Effect::Release(_)))
}

const LOCK: &[u8] = br#"{"version": 1, "servers": {"s": {"t": {"description": [""]}}}}"#;

/// Derives settings from a number, so that different inputs run under different modes.
fn settings(choice: usize) -> Settings {
    let ask =
        ["s/ask*", "manage_mcps/register"].into_iter().filter_map(|pattern| pattern.parse().ok());
    Settings {
        discovery: [Discovery::Strict, Discovery::Assist, Discovery::Auto][choice % 3],
        observe: choice.is_multiple_of(5),
        announce: choice.is_multiple_of(2),
        hide: choice % 8 < 4,
        rpc_errors: choice.is_multiple_of(7),
        policy: Policy { ask: ask.map(Glob::from_flag).collect(), ..Policy::default() },
        lock: (choice % 4 == 1).then(|| Lock::parse(LOCK).expect("the lock is valid").into()),
    }
}

/// Feeds the lines of `input` to a gate. A line is from the host, unless it begins with:
///
/// - `<`, which marks a line from the child;
/// - `!r`, `!h` or `!c`, which resets the conversation, ends the host or ends the child;
/// - any other `!`, which moves the clock to the next deadline.
///
/// In a frame, `$id` stands for the id of the latest request that the gate itself has sent.
pub fn frames(input: &[u8]) {
    let (mut codec, mut buffer, mut chunks) = (LineCodec::new(600), BytesMut::new(), Vec::new());
    for read in input.chunks(1 + input.len() % 97) {
        buffer.extend_from_slice(read);
        chunks.extend(std::iter::from_fn(|| codec.decode(&mut buffer).unwrap()));
    }
    chunks.extend(std::iter::from_fn(|| codec.decode_eof(&mut buffer).unwrap()));
    assert!(chunks.iter().flat_map(Chunk::bytes).eq(input));

    let settings = settings(input.len());
    let may_run_blind = settings.observe;
    let mut gate = CheckedGate::new(settings);
    let (mut ends, mut child_has_spoken) = (HeadAndTail::default(), false);
    for chunk in chunks {
        match chunk {
            Chunk::Line(line) if line.starts_with(b"<") => {
                gate.child(&gate.with_own_id(&line[1..]));
                child_has_spoken = true;
            }
            Chunk::Line(line) if line.starts_with(b"!") => {
                gate.step(|driver| match line.get(1) {
                    Some(b'r') => driver.handle(Input::ConversationReset),
                    Some(b'h') => driver.handle(Input::HostEnded),
                    Some(b'c') => driver.handle(Input::ChildEnded { status: 1 }),
                    _ => driver.wait(),
                });
            }
            Chunk::Line(line) => {
                let Some(line) = cleaned_for_slop_mcp(gate.with_own_id(&line)) else {
                    continue;
                };
                let message: Value = serde_json::from_slice(&line).unwrap_or_default();
                let is_execute_tool = message["method"] == "tools/call"
                    && message["params"]["name"] == "execute_tool";
                let may_pass = !is_execute_tool || child_has_spoken || may_run_blind;
                assert!(!is_passed_on(&gate.host(&line)) || may_pass);
            }
            part => {
                ends.push(part.bytes());
                gate.handle(Input::Host(HostFrame::oversized(&ends, 600), gate.driver.host_bytes));
                gate.handle(Input::Child(ChildFrame::from_head_and_tail(&ends), None));
            }
        }
    }
    gate.handle(Input::HostEnded);
    gate.handle(Input::ChildEnded { status: 0 });
}

/// Checks the parameters on the second line of `input` against the schema on the first.
pub fn parameters(input: &str) {
    let mut lines = input.lines().map_while(Json::parse).map(Json::text);
    let (Some(schema), Some(value)) = (lines.next(), lines.next()) else { return };
    let arguments = format!(r#"{{"mcp_name":"s","tool_name":"t","parameters":{value}}}"#);
    if let [Effect::ToHost(refusal)] =
        &CheckedGate::knowing(schema).call("execute_tool", &arguments)[..]
    {
        assert!(refusal.len() < 64 << 10 && !refusal.contains("-unverified\"}"), "{refusal}");
    }
}

pub fn script(input: &str) {
    let mut gate = CheckedGate::knowing(r#"{"properties":{"a":{"properties":{"b":{}}}}}"#);
    let effects = gate.call("run_slop", &format!(r#"{{"script":{}}}"#, quote(input)));
    // A script can reach a tool only as `server.tool` or through a template. So the gate must pass
    // a script that has no dot and renders no template.
    assert!(is_passed_on(&effects) || input.contains('.') || input.contains("template_render"));
}
