//! The deadlines of the stop sequence.

use std::collections::BTreeMap;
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

/// The deadline of each timer that has been started, or `None` once it has finished. A timer fires
/// at most once, unless it is restarted.
#[derive(Default)]
pub struct Timers(BTreeMap<Timer, Option<Instant>>);

impl Timers {
    /// Starts a timer, or moves its deadline earlier. A timer that has finished is left alone.
    pub fn fire_by(&mut self, timer: Timer, deadline: Instant) {
        if let Some(current) = self.0.entry(timer).or_insert(Some(deadline)) {
            *current = deadline.min(*current);
        }
    }

    pub fn restart(&mut self, timer: Timer, deadline: Instant) {
        self.0.insert(timer, Some(deadline));
    }

    /// Ends a timer, whether or not it was running, without firing it.
    pub fn finish(&mut self, timer: Timer) {
        self.0.insert(timer, None);
    }

    pub fn is_finished(&self, timer: Timer) -> bool {
        self.0.get(&timer) == Some(&None)
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.0.values().flatten().copied().min()
    }

    pub fn take_due(&mut self, now: Instant) -> Option<Timer> {
        let due = self.next_deadline().filter(|deadline| *deadline <= now)?;
        let (&timer, _) = self.0.iter().find(|(_, deadline)| **deadline == Some(due))?;
        self.finish(timer);
        Some(timer)
    }
}
