//! The pump from the host to the child.

use std::io::{self, Write};
use std::mem::take;
use std::sync::mpsc::SyncSender;
use std::time::Instant;

use super::reader::Chunks;
use super::{Relay, lock, script_file};
use crate::audit::record;
use crate::gate::{Events, Gate, Moment, Verdict};
use crate::text::strip_bom;
use crate::wire::codec::Chunk;
use crate::wire::message::{self, FrameError};
use crate::wire::peek::{Peek, Tail};

/// Runs until the host's input ends, or the child takes no more.
pub fn pump(relay: &Relay, answers: &SyncSender<String>) -> io::Result<()> {
    let mut pump = Inbound { relay, answers, events: Events::new(), position: 0 };
    let (mut peek, mut tail, mut line_start) = (Peek::default(), Tail::default(), 0);
    for chunk in Chunks::new(relay.input.reader()?, relay.max_frame_bytes) {
        let chunk_start = pump.position;
        pump.position += chunk.bytes().len() as u64;
        match &chunk {
            Chunk::Line(line) => message::unpadded(line).map_or(Ok(()), |line| pump.line(&line))?,
            Chunk::Start(start) => {
                (peek, line_start) = (Peek::at_start(strip_bom(start)), chunk_start);
                tail.push(start);
            }
            Chunk::Middle(middle) => tail.push(middle),
            Chunk::End(end) => {
                tail.push(end);
                let peek = take(&mut peek).with_tail(&take(&mut tail));
                let (error, bytes) =
                    (FrameError::Oversized(relay.max_frame_bytes), pump.position - line_start);
                let verdict = Gate::on_host_flaw(error, &peek, bytes as usize, &mut pump.events);
                pump.carry_out(verdict, &[])?;
            }
        }
    }
    Ok(())
}

struct Inbound<'r> {
    relay: &'r Relay,
    answers: &'r SyncSender<String>,
    events: Events,
    /// How many bytes the host had sent at the end of the current chunk.
    position: u64,
}

impl Inbound<'_> {
    fn line(&mut self, line: &[u8]) -> io::Result<()> {
        let moment = Moment { time: Instant::now(), host_bytes: self.position };
        let mut verdict = lock(&self.relay.gate).on_host_line(line, moment, None, &mut self.events);
        if let Verdict::NeedScript(path) = &verdict {
            let file = script_file::read(path.as_ref());
            verdict =
                lock(&self.relay.gate).on_host_line(line, moment, Some(&file), &mut self.events);
        }
        self.carry_out(verdict, line)
    }

    fn carry_out(&mut self, verdict: Verdict, line: &[u8]) -> io::Result<()> {
        // The record comes first, so that a kill cannot lose a decision that took effect.
        record::flush(&mut self.events);
        match verdict {
            Verdict::Forward => self.write_to_child(line),
            Verdict::Assist(request) => self.write_to_child((request + "\n").as_bytes()),
            Verdict::Answer(answer) => self.answers.send(answer).map_err(io::Error::other),
            Verdict::Drop | Verdict::NeedScript(_) => Ok(()),
        }
    }

    fn write_to_child(&self, line: &[u8]) -> io::Result<()> {
        lock(&self.relay.child_input).as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write_all(line)
    }
}
