//! The steps by which the guard stops, as a state machine without I/O or a clock. They end the
//! tree, which is the child and its descendants. docs/process.md lists the steps in a table.

#[cfg(test)]
mod tests;
mod timers;

use std::time::{Duration, Instant};

use timers::{Timer, Timers};

use super::shared::Notice;
use crate::audit::fields::Cause;

/// Once the host has closed the guard's stdin, the child has this long to answer open requests.
const ANSWER_GRACE: Duration = Duration::from_secs(3);
/// After its input is closed, the child has this long to exit by itself.
const EXIT_GRACE: Duration = Duration::from_millis(1500);
/// Once the stop has begun, the host has this long to read the remaining output.
const DELIVERY_GRACE: Duration = Duration::from_millis(6400);
/// How long to wait for a kill to take effect, or for the threads to pass on what they have read.
const FLUSH_GRACE: Duration = Duration::from_millis(100);
const OUTPUT_CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// The delays before three steps: killing the child, sending SIGTERM to the rest of the tree, and
/// killing whatever is left.
///
/// slop-mcp closes its servers' inputs one by one, and closes none while a call hangs. Killing
/// slop-mcp first closes them all at once, which leaves the servers time to save their work.
struct Schedule {
    kill_child_ms: u64,
    terminate_tree_ms: u64,
    kill_tree_ms: u64,
}

/// The usual schedule. It ends within 2 s, because Codex and Gemini CLI kill the guard that long
/// after they have signalled it to stop.
const ORDINARY: Schedule =
    Schedule { kill_child_ms: 700, terminate_tree_ms: 1200, kill_tree_ms: 1500 };
/// This ends within 400 ms, because Claude Code kills the guard that long after its second signal.
const AFTER_SECOND_SIGNAL: Schedule =
    Schedule { kill_child_ms: 0, terminate_tree_ms: 250, kill_tree_ms: 300 };

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Notice(Notice),
    Signal(i32),
    ChildExited { status: i32 },
}

/// The facts that no event reports, which the caller has to look up before each `advance`.
#[derive(Clone, Copy, Debug)]
pub struct Observation {
    pub is_tree_empty: bool,
    pub is_writing_to_host: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Note the tree's processes now. On macOS they cannot be found once their parent has died.
    SurveyTree,
    CloseChildInput,
    ForwardSignal(i32),
    TerminateChild,
    KillChildAndSlopMcp,
    TerminateTree,
    KillTree,
    AnswerOpenRequests {
        child_status: i32,
    },
    Exit {
        status: i32,
        cause: Cause,
    },
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Phase {
    /// Some process of the tree is alive. The stop may already have begun.
    #[default]
    Running,
    /// The tree is gone, and its last output is on its way to the host.
    Draining,
    /// The errors for open requests are on their way to the host.
    Answering,
}

#[derive(Default)]
pub struct Shutdown {
    phase: Phase,
    timers: Timers,
    cause: Option<Cause>,
    child_status: Option<i32>,
    was_signalled: bool,
    notices: Vec<Notice>,
}

impl Shutdown {
    /// The time at which to call [`advance`](Self::advance), unless an event arrives first.
    pub fn next_deadline(&self) -> Option<Instant> {
        self.timers.next_deadline()
    }

    /// Handles an event. The caller must then call [`advance`](Self::advance).
    pub fn handle(&mut self, event: Event, now: Instant) -> Vec<Action> {
        let had_begun = self.cause.is_some();
        match event {
            Event::Notice(notice) => self.on_notice(notice, now),
            Event::Signal(_) => {
                let schedule = if self.was_signalled { AFTER_SECOND_SIGNAL } else { ORDINARY };
                self.was_signalled = true;
                self.begin(Cause::Signal, now, Duration::ZERO);
                self.end_tree(&schedule, now);
                // A host that sends a signal will soon kill the guard, so it gets less time to read
                // the remaining output.
                self.timers.fire_by(
                    Timer::AbandonHost,
                    now + Duration::from_millis(schedule.kill_tree_ms),
                );
            }
            Event::ChildExited { status } => {
                self.child_status = Some(status);
                self.begin(Cause::Child, now, Duration::ZERO);
                self.end_tree(&ORDINARY, now);
            }
        }
        let mut actions = Vec::new();
        if !had_begun && self.cause.is_some() {
            actions.push(Action::SurveyTree);
        }
        if let Event::Signal(signal) = event {
            actions.push(Action::ForwardSignal(signal));
        }
        actions
    }

    /// Takes every step that is due.
    pub fn advance(&mut self, observation: Observation, now: Instant) -> Vec<Action> {
        let mut actions = Vec::new();
        if self.phase == Phase::Running && observation.is_tree_empty {
            self.begin_draining(now);
        }
        while let Some(timer) = self.timers.take_due(now) {
            actions.extend(self.on_timer(timer, observation, now));
        }
        let child_status = self.child_status.unwrap_or(1);
        if self.phase == Phase::Draining && self.is_drained() {
            self.phase = Phase::Answering;
            self.timers.restart(Timer::Flush, now + FLUSH_GRACE);
            // If the host has stopped reading, `AnswersEnded` has arrived already. The notices are
            // cleared, or that one would make the guard exit before it has written audit records
            // for the open requests.
            self.notices.clear();
            actions.push(Action::AnswerOpenRequests { child_status });
        }
        if self.phase == Phase::Answering && self.is_answered() {
            let cause = self.cause.unwrap_or(Cause::Child);
            let status =
                if cause == Cause::GuardFault && child_status == 0 { 1 } else { child_status };
            actions.push(Action::Exit { status, cause });
        }
        actions
    }

    fn on_notice(&mut self, notice: Notice, now: Instant) {
        self.notices.push(notice);
        match notice {
            Notice::InputEnded | Notice::HostHungUp => {
                self.begin(Cause::EndOfInput, now, ANSWER_GRACE)
            }
            Notice::AllAnswered => self.begin(Cause::EndOfInput, now, Duration::ZERO),
            Notice::OutputEnded | Notice::ChildStoppedReading => {
                self.begin(Cause::Child, now, Duration::ZERO)
            }
            Notice::HostStoppedReading => {
                self.begin(Cause::HostGone, now, Duration::ZERO);
                self.timers.finish(Timer::AbandonHost);
            }
            Notice::Panicked => {
                // A panic replaces any earlier cause, so that the exit record always shows it.
                self.cause = Some(Cause::GuardFault);
                self.begin(Cause::GuardFault, now, Duration::ZERO);
            }
            Notice::ErrorsEnded | Notice::AnswersEnded => {}
        }
    }

    fn on_timer(&mut self, timer: Timer, observation: Observation, now: Instant) -> Option<Action> {
        match timer {
            Timer::CloseChildInput => {
                self.timers.fire_by(Timer::TerminateChild, now + EXIT_GRACE);
                return Some(Action::CloseChildInput);
            }
            Timer::TerminateChild => {
                self.end_tree(&ORDINARY, now);
                return Some(Action::TerminateChild);
            }
            Timer::KillChild => return Some(Action::KillChildAndSlopMcp),
            Timer::TerminateTree => return Some(Action::TerminateTree),
            Timer::KillTree => {
                self.timers.fire_by(Timer::AbandonTree, now + FLUSH_GRACE);
                return Some(Action::KillTree);
            }
            Timer::AbandonTree => self.begin_draining(now),
            Timer::CheckOutput if observation.is_writing_to_host => {
                self.timers.restart(Timer::CheckOutput, now + OUTPUT_CHECK_INTERVAL);
            }
            Timer::CheckOutput | Timer::AbandonHost | Timer::Flush => {}
        }
        None
    }

    /// Begins the stop, or hastens one that has begun. The first cause is the one that is recorded.
    fn begin(&mut self, cause: Cause, now: Instant, input_grace: Duration) {
        self.cause.get_or_insert(cause);
        self.timers.fire_by(Timer::CloseChildInput, now + input_grace);
        self.timers.fire_by(Timer::AbandonHost, now + DELIVERY_GRACE);
    }

    /// Schedules the kills. It also cancels the SIGTERM that was planned for the child, because the
    /// child is being signalled anyway or has exited.
    fn end_tree(&mut self, schedule: &Schedule, now: Instant) {
        self.timers.finish(Timer::TerminateChild);
        for (timer, delay_ms) in [
            (Timer::KillChild, schedule.kill_child_ms),
            (Timer::TerminateTree, schedule.terminate_tree_ms),
            (Timer::KillTree, schedule.kill_tree_ms),
        ] {
            self.timers.fire_by(timer, now + Duration::from_millis(delay_ms));
        }
    }

    fn begin_draining(&mut self, now: Instant) {
        self.phase = Phase::Draining;
        for timer in [Timer::KillChild, Timer::TerminateTree, Timer::KillTree, Timer::AbandonTree] {
            self.timers.finish(timer);
        }
        self.timers.restart(Timer::Flush, now + FLUSH_GRACE);
        self.timers.restart(Timer::CheckOutput, now + OUTPUT_CHECK_INTERVAL);
    }

    /// Whether to stop waiting for the child's output. Timers bound the wait, because a detached
    /// daemon can keep the child's stdout or stderr open forever.
    fn is_drained(&self) -> bool {
        let has_output_ended = self.notices.contains(&Notice::OutputEnded);
        if has_output_ended && self.notices.contains(&Notice::ErrorsEnded) {
            return true;
        }
        self.timers.is_finished(Timer::Flush)
            && (has_output_ended
                || self.timers.is_finished(Timer::CheckOutput)
                || self.timers.is_finished(Timer::AbandonHost))
    }

    fn is_answered(&self) -> bool {
        self.notices.contains(&Notice::AnswersEnded)
            || (self.timers.is_finished(Timer::Flush)
                && self.timers.is_finished(Timer::AbandonHost))
    }
}
