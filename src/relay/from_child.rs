//! The pump from the child to the host.

use std::fs::File;
use std::io;
use std::time::Instant;

use super::outlet::lock;
use super::reader::Chunks;
use super::shared::Shared;
use crate::audit::record;
use crate::gate::event::{Event, Side};
use crate::gate::{Delivery, Events, Interest, Moment};
use crate::os::Blocking;
use crate::text::strip_bom;
use crate::wire::codec::Chunk;
use crate::wire::message::FrameError;
use crate::wire::peek::{Peek, Tail};

/// A line up to this long is held until it is whole. A longer one streams if it can.
const WHOLE_LINE_BYTES: usize = 32 << 10;

/// Runs until the child's output ends, or the host takes no more.
pub fn pump(relay: &Shared, child_output: File) -> io::Result<()> {
    let mut pump = Outbound { relay, events: Events::new() };
    let mut chunks = Chunks::new(Blocking(child_output), WHOLE_LINE_BYTES);
    while let Some(chunk) = chunks.next() {
        match chunk {
            Chunk::Line(line) => pump.line(&line)?,
            start => pump.long_line(start, &mut chunks)?,
        }
    }
    Ok(())
}

struct Outbound<'r> {
    relay: &'r Shared,
    events: Events,
}

impl Outbound<'_> {
    fn line(&mut self, line: &[u8]) -> io::Result<()> {
        let line = strip_bom(line);
        let peek = Peek::at(line);
        let mut gate = lock(&self.relay.gate);
        // Only a reply that can teach needs this, and it takes a system call.
        let host_bytes =
            if gate.interest(&peek) == Interest::Ends { 0 } else { self.relay.host_input.sent() };
        let delivery = gate.on_child_line(
            line,
            &peek,
            Moment { time: Instant::now(), host_bytes },
            &mut self.events,
        );
        drop(gate);
        record::flush(&mut self.events);
        match delivery {
            Delivery::Forward => {
                let mut frame = self.relay.to_host.begin_frame()?;
                frame.write(line)?;
                if !line.ends_with(b"\n") {
                    frame.write(b"\n")?;
                }
            }
            Delivery::Replace(refusal) => self.relay.to_host.queue((refusal + "\n").into()),
            Delivery::Divert => self.relay.stderr.pass_on(line),
            Delivery::Drop => {}
        }
        Ok(())
    }

    fn long_line(
        &mut self,
        start: Chunk,
        rest: &mut impl Iterator<Item = Chunk>,
    ) -> io::Result<()> {
        let peek = Peek::at_start(start.bytes());
        let interest = lock(&self.relay.gate).interest(&peek);
        let is_message = peek.role.is_some();
        if is_message && interest == Interest::Ends {
            return self.stream(peek, start.bytes(), rest, true);
        }
        let mut held = start.bytes().to_vec();
        drop(start);
        while held.len() <= self.relay.max_frame_bytes {
            let chunk = rest.next();
            held.extend_from_slice(chunk.as_ref().map_or(&[], Chunk::bytes));
            if !matches!(chunk, Some(Chunk::Middle(_))) {
                return self.line(&held);
            }
        }
        let is_json =
            held.trim_ascii_start().starts_with(b"{") || held.trim_ascii_start().starts_with(b"[");
        if !is_json {
            self.events.push(Event::Dropped {
                from: Side::Child,
                error: FrameError::Oversized(self.relay.max_frame_bytes),
                bytes: held.len(),
            });
        }
        self.stream(peek, &held, rest, is_json && interest != Interest::Private)
    }

    /// Passes the rest of a line on as it arrives, or with `visible` off only waits for its end.
    fn stream(
        &mut self,
        peek: Peek,
        start: &[u8],
        rest: &mut impl Iterator<Item = Chunk>,
        visible: bool,
    ) -> io::Result<()> {
        let (output, mut tail) = (&self.relay.to_host, Tail::default());
        let mut frame = output.begin_frame()?;
        let mut pass = |bytes: &[u8]| if visible { frame.write(bytes) } else { Ok(()) };
        tail.push(start);
        pass(start)?;
        for chunk in rest {
            tail.push(chunk.bytes());
            let Chunk::End(end) = chunk else {
                pass(chunk.bytes())?;
                continue;
            };
            // Without its newline the reply is torn, and its request stays open to get an error.
            if !end.is_empty() {
                let moment = Moment { time: Instant::now(), host_bytes: 0 };
                let peek = peek.with_tail(&tail);
                let refusal = lock(&self.relay.gate).on_child_ends(
                    &peek,
                    tail.bytes(),
                    moment,
                    &mut self.events,
                );
                record::flush(&mut self.events);
                pass(&end)?;
                if let Some(refusal) = refusal {
                    output.queue((refusal + "\n").into());
                }
            } else {
                pass(b"\n")?;
            }
            break;
        }
        Ok(())
    }
}
