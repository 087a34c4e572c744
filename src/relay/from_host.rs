//! The pump from the host to the child.

use std::io::{self};
use std::mem::take;
use std::time::Instant;

use super::outlet::lock;
use super::reader::Chunks;
use super::script_file;
use super::shared::Shared;
use crate::audit::record;
use crate::gate::{Events, Gate, Moment, Verdict};
use crate::text::strip_bom;
use crate::wire::codec::Chunk;
use crate::wire::message::{self, FrameError};
use crate::wire::peek::{Peek, Tail};

/// Runs until the host's input ends, or the child takes no more.
pub fn pump(relay: &Shared) -> io::Result<()> {
    let mut pump = Inbound { relay, events: Events::new(), position: 0 };
    let (mut peek, mut tail, mut line_start) = (Peek::default(), Tail::default(), 0);
    for chunk in Chunks::new(relay.host_input.reader()?, relay.max_frame_bytes) {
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
    relay: &'r Shared,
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
            Verdict::Answer(answer) => {
                self.relay.to_host.queue((answer + "\n").into());
                self.relay.to_host.wait_for_room();
                Ok(())
            }
            Verdict::Drop | Verdict::NeedScript(_) => Ok(()),
        }
    }

    fn write_to_child(&self, line: &[u8]) -> io::Result<()> {
        self.relay.to_child.begin_frame()?.write(line)
    }
}
