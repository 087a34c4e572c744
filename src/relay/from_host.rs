//! The pump from the host to the child.

use std::io::{self, Write};
use std::mem::take;
use std::sync::mpsc::SyncSender;
use std::time::Instant;

use super::reader::Pieces;
use super::{Relay, lock, script_file};
use crate::audit::record;
use crate::gate::{Events, Gate, Moment, Verdict};
use crate::wire::BOM;
use crate::wire::codec::Piece;
use crate::wire::glance::{Glance, Tail};
use crate::wire::message::{self, Flaw};

/// Runs until the host's input ends, or the child takes no more.
pub fn pump(relay: &Relay, answers: &SyncSender<String>) -> io::Result<()> {
    let mut pump = Inbound { relay, answers, events: Events::new(), position: 0 };
    let (mut glance, mut tail, mut line_start) = (Glance::default(), Tail::default(), 0);
    for piece in Pieces::new(relay.input.reader()?, relay.max_frame_bytes) {
        let piece_start = pump.position;
        pump.position += piece.bytes().len() as u64;
        match &piece {
            Piece::Line(line) => message::unpadded(line).map_or(Ok(()), |line| pump.line(&line))?,
            Piece::Start(start) => {
                (glance, line_start) =
                    (Glance::at_start(start.strip_prefix(BOM).unwrap_or(start)), piece_start);
                tail.push(start);
            }
            Piece::Middle(middle) => tail.push(middle),
            Piece::End(end) => {
                tail.push(end);
                let glance = take(&mut glance).with_tail(&take(&mut tail));
                let (flaw, bytes) =
                    (Flaw::Oversized(relay.max_frame_bytes), pump.position - line_start);
                let verdict = Gate::on_host_flaw(flaw, &glance, bytes as usize, &mut pump.events);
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
    /// How many bytes the host had sent at the end of the current piece.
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
