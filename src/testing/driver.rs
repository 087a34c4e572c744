//! Stands in for the relay in tests. It drives a gate with a simulated clock, and does no I/O.

use std::time::Instant;

use bytes::Bytes;

use crate::gate::{Effect, Gate, HostFrame, HostPosition, Input};

pub struct Driver {
    pub gate: Gate,
    pub now: Instant,
    /// The time at which the gate wants to be woken.
    pub alarm: Option<Instant>,
    /// How much the host has written so far.
    pub host_bytes: HostPosition,
}

impl Driver {
    pub fn new(new_gate: impl FnOnce(Instant) -> Gate) -> Self {
        let now = Instant::now();
        Self { gate: new_gate(now), now, alarm: None, host_bytes: HostPosition::default() }
    }

    /// Gives `input` to the gate and returns its effects. A `WakeAt` effect sets `alarm` instead.
    pub fn handle(&mut self, input: Input<'_>) -> Vec<Effect> {
        let mut effects = Vec::new();
        for effect in self.gate.handle(input, self.now) {
            match effect {
                Effect::WakeAt(time) => self.alarm = Some(time),
                effect => effects.push(effect),
            }
        }
        effects
    }

    pub fn host(&mut self, line: &Bytes) -> Vec<Effect> {
        self.host_bytes.0 += line.len() as u64;
        self.handle(Input::Host(HostFrame::read(line), self.host_bytes))
    }

    pub fn child(&mut self, line: &[u8]) -> Vec<Effect> {
        self.handle(Input::of_child_line(line, |peek| self.gate.need(peek), || self.host_bytes))
    }

    /// Moves the clock forward to the alarm, if one is set, and wakes the gate.
    pub fn wait(&mut self) -> Vec<Effect> {
        self.now = self.alarm.take().unwrap_or(self.now).max(self.now);
        self.handle(Input::Deadline)
    }
}
