//! The targets that feed the gate.

use std::time::Instant;

use bytes::BytesMut;
use serde_json::{Value, json};
use tokio_util::codec::Decoder;

use crate::gate::settings::{Discovery, Settings};
use crate::gate::{Delivery, Gate, Moment, ScriptFile, Verdict};
use crate::wire;
use wire::codec::{Chunk, LineCodec};
use wire::json::{Json, quote};
use wire::peek::{Peek, Tail};

/// A gate whose every answer has to be one line of JSON.
struct Checked(Gate, u64);

impl Checked {
    fn new(assist: bool) -> Self {
        Self(
            Gate::new(Settings {
                discovery: if assist { Discovery::Assist } else { Discovery::Strict },
                ..Settings::default()
            }),
            0,
        )
    }

    fn moment(&mut self) -> Moment {
        self.1 += 1;
        Moment { time: Instant::now(), host_bytes: self.1 }
    }

    fn host(&mut self, line: &[u8]) -> Verdict {
        let (moment, file) = (self.moment(), ScriptFile::Missing);
        let verdict = self.0.on_host_line(line, moment, Some(&file), &mut Vec::new());
        match &verdict {
            Verdict::Answer(line) | Verdict::Assist(line) => assert_is_a_frame(line),
            Verdict::Forward => assert!(Json::parse(str::from_utf8(line).unwrap()).is_some()),
            Verdict::Drop | Verdict::NeedScript(_) => {}
        }
        verdict
    }

    fn child(&mut self, line: &[u8]) {
        let moment = self.moment();
        let delivery = self.0.on_child_line(line, &Peek::at(line), moment, &mut Vec::new());
        if let Delivery::Replace(line) = delivery {
            assert_is_a_frame(&line);
        }
    }

    fn call(&mut self, name: &str, arguments: &str) -> Verdict {
        let params = format!(r#"{{"name":"{name}","arguments":{arguments}}}"#);
        self.host(
            format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#)
                .as_bytes(),
        )
    }

    /// One that has been shown the tool `s/t`.
    fn knowing(schema: &str) -> Self {
        let mut this = Self::new(false);
        this.call("get_metadata", r#"{"verbose":true}"#);
        let text = format!(
            r#"{{"metadata":[{{"name":"s","tools":[{{"name":"t","input_schema":{schema}}}]}}]}}"#
        );
        this.child(
            format!("{}\n", json!({"id": 1, "result": {"content": [{"text": text}]}})).as_bytes(),
        );
        this
    }
}

fn assert_is_a_frame(line: &str) {
    assert!(Json::parse(line).is_some() && !line.contains('\n'), "{line}");
}

/// Lines that begin with `<` are the child's, and the rest the host's.
pub fn frames(input: &[u8]) {
    let (mut codec, mut buffer, mut pieces) = (LineCodec::new(600), BytesMut::new(), Vec::new());
    for chunk in input.chunks(1 + input.len() % 97) {
        buffer.extend_from_slice(chunk);
        pieces.extend(std::iter::from_fn(|| codec.decode(&mut buffer).unwrap()));
    }
    pieces.extend(std::iter::from_fn(|| codec.decode_eof(&mut buffer).unwrap()));
    assert!(pieces.iter().flat_map(Chunk::bytes).eq(input));

    let (mut gate, mut tail) = (Checked::new(input.len().is_multiple_of(2)), Tail::default());
    let mut child_has_spoken = false;
    for piece in &pieces {
        match (piece, piece.bytes()) {
            (Chunk::Line(_), [b'<', line @ ..]) => {
                gate.child(line);
                child_has_spoken = true;
            }
            (Chunk::Line(_), line) => {
                let Some(line) = wire::message::unpadded(line) else { continue };
                let message: Value = serde_json::from_slice(&line).unwrap_or_default();
                let runs = message["method"] == "tools/call"
                    && message["params"]["name"] == "execute_tool";
                assert!(gate.host(&line) != Verdict::Forward || child_has_spoken || !runs);
            }
            (_, part) => {
                tail.push(part);
                Peek::at_start(part).with_tail(&tail);
            }
        }
    }
    gate.0
        .on_child_exit("", Instant::now(), &mut Vec::new())
        .iter()
        .for_each(|it| assert_is_a_frame(it));
}

/// A schema on the first line, and parameters on the second.
pub fn parameters(input: &str) {
    let mut lines = input.lines().map_while(Json::parse).map(Json::text);
    let (Some(schema), Some(value)) = (lines.next(), lines.next()) else { return };
    let arguments = format!(r#"{{"mcp_name":"s","tool_name":"t","parameters":{value}}}"#);
    if let Verdict::Answer(refusal) = Checked::knowing(schema).call("execute_tool", &arguments) {
        assert!(refusal.len() < 64 << 10 && !refusal.contains("-unverified\"}"), "{refusal}");
    }
}

pub fn script(input: &str) {
    let mut gate = Checked::knowing(r#"{"properties":{"a":{"properties":{"b":{}}}}}"#);
    let verdict = gate.call("run_slop", &format!(r#"{{"script":{}}}"#, quote(input)));
    // A tool is only ever named after a dot.
    assert!(
        verdict == Verdict::Forward || input.contains('.') || input.contains("template_render")
    );
}
