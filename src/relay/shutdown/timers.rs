//! The deadlines of the stop sequence.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

/// Timers that are due at the same moment fire in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timer {
    CloseChildInput,
    TerminateChild,
    KillChild,
    TerminateTree,
    KillTree,
    /// Stops waiting for processes that survived SIGKILL.
    AbandonTree,
    /// Stops waiting for the host to read the remaining output.
    AbandonHost,
    /// Stops waiting for the threads to pass on what they have read.
    Flush,
    /// Stops waiting for the child's stdout to end, unless a write to the host is still under way.
    CheckOutput,
}

/// Each timer fires at most once, unless it is restarted.
#[derive(Default)]
pub struct Timers {
    running: BTreeMap<Timer, Instant>,
    finished: BTreeSet<Timer>,
}

impl Timers {
    /// Starts a timer, or moves its deadline earlier. A timer that has finished is left alone.
    pub fn fire_by(&mut self, timer: Timer, deadline: Instant) {
        if !self.finished.contains(&timer) {
            let current = self.running.entry(timer).or_insert(deadline);
            *current = deadline.min(*current);
        }
    }

    pub fn restart(&mut self, timer: Timer, deadline: Instant) {
        self.finished.remove(&timer);
        self.running.insert(timer, deadline);
    }

    /// Ends a timer, whether or not it was running, without firing it.
    pub fn finish(&mut self, timer: Timer) {
        self.running.remove(&timer);
        self.finished.insert(timer);
    }

    pub fn is_finished(&self, timer: Timer) -> bool {
        self.finished.contains(&timer)
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.running.values().copied().min()
    }

    pub fn take_due(&mut self, now: Instant) -> Option<Timer> {
        let (_, timer) = self
            .running
            .iter()
            .map(|(timer, deadline)| (*deadline, *timer))
            .min()
            .filter(|(deadline, _)| *deadline <= now)?;
        self.finish(timer);
        Some(timer)
    }
}
