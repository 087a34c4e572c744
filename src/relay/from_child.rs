//! The pump from the child to the host.

use std::fs::File;
use std::io;
use std::time::Instant;

use super::reader::Pieces;
use super::{Relay, lock};
use crate::audit::record;
use crate::gate::event::{Event, Side};
use crate::gate::{Delivery, Events, Interest, Moment};
use crate::os::Blocking;
use crate::wire::BOM;
use crate::wire::codec::Piece;
use crate::wire::glance::{Glance, Tail};
use crate::wire::message::Flaw;

/// A line up to this long is held until it is whole. A longer one streams if it can.
const WHOLE_LINE_BYTES: usize = 32 << 10;

/// Runs until the child's output ends, or the host takes no more.
pub fn pump(relay: &Relay, child_output: File) -> io::Result<()> {
    let mut pump = Outbound { relay, events: Events::new() };
    let mut pieces = Pieces::new(Blocking(child_output), WHOLE_LINE_BYTES);
    while let Some(piece) = pieces.next() {
        match piece {
            Piece::Line(line) => pump.line(&line)?,
            start => pump.long_line(start, &mut pieces)?,
        }
    }
    Ok(())
}

struct Outbound<'r> {
    relay: &'r Relay,
    events: Events,
}

impl Outbound<'_> {
    fn line(&mut self, line: &[u8]) -> io::Result<()> {
        let line = line.strip_prefix(BOM).unwrap_or(line);
        let glance = Glance::at(line);
        let mut gate = lock(&self.relay.gate);
        // Only a reply that can teach needs this, and it takes a system call.
        let host_bytes =
            if gate.interest(&glance) == Interest::Ends { 0 } else { self.relay.input.sent() };
        let delivery = gate.on_child_line(
            line,
            &glance,
            Moment { time: Instant::now(), host_bytes },
            &mut self.events,
        );
        drop(gate);
        record::flush(&mut self.events);
        match delivery {
            Delivery::Forward => self.relay.output.relay(line)?,
            Delivery::Replace(refusal) => self.relay.output.answer(refusal)?,
            Delivery::Divert => self.relay.stderr.pass_on(line),
            Delivery::Drop => {}
        }
        Ok(())
    }

    fn long_line(
        &mut self,
        start: Piece,
        rest: &mut impl Iterator<Item = Piece>,
    ) -> io::Result<()> {
        let glance = Glance::at_start(start.bytes());
        let interest = lock(&self.relay.gate).interest(&glance);
        let is_message = glance.role.is_some();
        if is_message && interest == Interest::Ends {
            return self.stream(glance, start.bytes(), rest, true);
        }
        let mut held = start.bytes().to_vec();
        drop(start);
        while held.len() <= self.relay.max_frame_bytes {
            let piece = rest.next();
            held.extend_from_slice(piece.as_ref().map_or(&[], Piece::bytes));
            if !matches!(piece, Some(Piece::Middle(_))) {
                return self.line(&held);
            }
        }
        let is_json =
            held.trim_ascii_start().starts_with(b"{") || held.trim_ascii_start().starts_with(b"[");
        if !is_json {
            self.events.push(Event::Dropped {
                from: Side::Child,
                flaw: Flaw::Oversized(self.relay.max_frame_bytes),
                bytes: held.len(),
            });
        }
        self.stream(glance, &held, rest, is_json && interest != Interest::Private)
    }

    /// Passes the rest of a line on as it arrives, or with `visible` off only waits for its end.
    fn stream(
        &mut self,
        glance: Glance,
        start: &[u8],
        rest: &mut impl Iterator<Item = Piece>,
        visible: bool,
    ) -> io::Result<()> {
        let (output, mut tail) = (&self.relay.output, Tail::default());
        let pass = |bytes: &[u8]| if visible { output.relay(bytes) } else { Ok(()) };
        tail.push(start);
        pass(start)?;
        for piece in rest {
            tail.push(piece.bytes());
            let Piece::End(end) = piece else {
                pass(piece.bytes())?;
                continue;
            };
            // Without its newline the reply is torn, and its request stays open to get an error.
            if !end.is_empty() {
                let moment = Moment { time: Instant::now(), host_bytes: 0 };
                let glance = glance.with_tail(&tail);
                let refusal = lock(&self.relay.gate).on_child_ends(
                    &glance,
                    tail.bytes(),
                    moment,
                    &mut self.events,
                );
                record::flush(&mut self.events);
                pass(&end)?;
                refusal.map_or(Ok(()), |refusal| output.answer(refusal))?;
            }
            break;
        }
        Ok(())
    }
}
