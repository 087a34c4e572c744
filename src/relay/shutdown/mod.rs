//! The stop sequence: the steps by which the guard ends the tree and exits. The tree is the child
//! and its descendants, except daemons. docs/process.md describes the steps.
//!
//! [`run`] takes the steps in a fixed order. An event ([`Notice`]), such as a signal or the child's
//! exit, can only bring a step forward or make it unnecessary. All I/O and the clock are behind
//! [`System`], so the tests can simulate any timeline.

#[cfg(test)]
mod tests;

use std::io;
use std::time::Duration;

use signal_hook::consts::SIGTERM;

use super::shared::Notice;
use crate::audit::fields::Cause;

/// The deadline of a step that has not been scheduled yet.
const NEVER: Duration = Duration::MAX;
/// Once the host has closed the guard's stdin, the child has this long to answer open requests.
const ANSWER_GRACE: Duration = Duration::from_secs(3);
/// After its input is closed, the child has this long to exit by itself.
const EXIT_GRACE: Duration = Duration::from_millis(1500);
/// Once the stop has begun, the host has this long to read the remaining output.
const DELIVERY_GRACE: Duration = Duration::from_millis(6400);
/// How long to wait for a kill to take effect, or for the threads to pass on what they have read.
const FLUSH_GRACE: Duration = Duration::from_millis(100);
/// The time between checks that the child's last output is still being written to the host.
const OUTPUT_CHECK_INTERVAL: Duration = Duration::from_millis(500);

/// The three steps that end the tree by force. Each is taken only if a process is still alive.
///
/// slop-mcp is killed first. That closes the stdin of all its servers at once, which tells them to
/// exit, and they have until the next step to save their work. Left to itself, slop-mcp would stop
/// them one at a time, and would stop none while a call hangs.
const KILLS: [Action; 3] = [Action::KillChildAndSlopMcp, Action::TerminateTree, Action::KillTree];
/// When each of `KILLS` is due, in milliseconds after the child is signalled or exits. All are
/// under 2 s, because Codex and Gemini CLI kill the guard 2 s after signalling it.
const USUAL_DELAYS: [u64; 3] = [700, 1200, 1500];
/// The shorter delays that apply once the guard gets a second signal. The last is under 400 ms,
/// because Claude Code kills the guard 400 ms after sending the second signal.
const DELAYS_AFTER_SECOND_SIGNAL: [u64; 3] = [0, 250, 300];

/// The I/O and the clock that the stop sequence uses. Times are `Duration`s from a fixed start.
pub trait System {
    fn now(&self) -> Duration;
    /// Waits for a notice. Returns `None` at `deadline`, or earlier if an orphan in the tree exits,
    /// so that the caller can check whether the tree is empty.
    fn next_notice(&mut self, deadline: Duration) -> Option<Notice>;
    fn is_tree_empty(&mut self) -> bool;
    fn is_writing_to_host(&self) -> bool;
    fn act(&mut self, action: Action);
    /// Starts answering each open request with an error, and returns without waiting.
    /// `Notice::HostWriterEnded` arrives once the answers have been written.
    fn answer_open_requests(&mut self, child_status: i32) -> io::Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// List the tree's processes now. On macOS, a process whose parent has died can no longer be
    /// traced to the child.
    RememberTree,
    CloseChildInput,
    SignalChild(i32),
    KillChildAndSlopMcp,
    TerminateTree,
    KillTree,
}

/// Waits for a reason to stop, and runs the stop sequence. Returns the exit status and that reason.
pub fn run(system: &mut dyn System) -> io::Result<(i32, Cause)> {
    let mut shutdown = Shutdown {
        system,
        cause: None,
        child_status: None,
        guard_got_signal: false,
        notices: Vec::new(),
        close_input_at: NEVER,
        kills_at: [NEVER; 3],
        abandon_host_at: NEVER,
    };
    shutdown.ask_child_to_exit();
    shutdown.end_tree();
    shutdown.pass_on_last_output();
    shutdown.answer_open_requests()?;
    let child_status = shutdown.child_status.unwrap_or(1);
    let cause = shutdown.cause.unwrap_or(Cause::Child);
    let status = if cause == Cause::GuardFault && child_status == 0 { 1 } else { child_status };
    Ok((status, cause))
}

struct Shutdown<'s> {
    system: &'s mut dyn System,
    cause: Option<Cause>,
    child_status: Option<i32>,
    guard_got_signal: bool,
    notices: Vec<Notice>,
    close_input_at: Duration,
    kills_at: [Duration; 3],
    /// When the guard stops waiting for the host to read the remaining output.
    abandon_host_at: Duration,
}

impl Shutdown<'_> {
    /// Waits for a reason to stop, which takes as long as the guard runs. Then closes the child's
    /// input. If the child has not exited after `EXIT_GRACE`, it gets SIGTERM, unless the guard has
    /// already passed a signal on to it.
    fn ask_child_to_exit(&mut self) {
        self.wait_for(|_| false, |it| it.close_input_at);
        self.system.act(Action::CloseChildInput);
        let deadline = self.system.now() + EXIT_GRACE;
        if !self.wait_for(|it| it.guard_got_signal || it.child_status.is_some(), |_| deadline) {
            self.schedule_kills(USUAL_DELAYS);
            self.system.act(Action::SignalChild(SIGTERM));
        }
    }

    fn end_tree(&mut self) {
        for (step, action) in KILLS.into_iter().enumerate() {
            if self.wait_for(|it| it.system.is_tree_empty(), |it| it.kills_at[step]) {
                return;
            }
            self.system.act(action);
        }
        let deadline = self.system.now() + FLUSH_GRACE;
        self.wait_for(|it| it.system.is_tree_empty(), |_| deadline);
    }

    /// Waits for the threads to pass on the child's remaining stdout and stderr.
    fn pass_on_last_output(&mut self) {
        let start = self.system.now();
        self.wait_for(
            |it| it.has_seen(Notice::ChildStdoutEnded) && it.has_seen(Notice::ChildStderrEnded),
            |_| start + FLUSH_GRACE,
        );
        // Keep waiting for stdout while a slow host is still reading it. Give up once nothing is
        // being written to the host, since a daemon may hold the child's stdout open forever.
        let mut check_at = start + OUTPUT_CHECK_INTERVAL;
        while !self.has_seen(Notice::ChildStdoutEnded) && self.system.now() < self.abandon_host_at {
            if self.system.now() >= check_at {
                if !self.system.is_writing_to_host() {
                    return;
                }
                check_at = self.system.now() + OUTPUT_CHECK_INTERVAL;
            }
            self.handle_next_notice(check_at.min(self.abandon_host_at));
        }
    }

    fn answer_open_requests(&mut self) -> io::Result<()> {
        self.system.answer_open_requests(self.child_status.unwrap_or(1))?;
        let earliest = self.system.now() + FLUSH_GRACE;
        // A thread is now writing an error and an audit record for each open request. If the host
        // has stopped reading, the errors cannot be delivered, and the guard waits only
        // `FLUSH_GRACE` for the records.
        self.wait_for(
            |it| it.has_seen(Notice::HostWriterEnded) && !it.has_seen(Notice::HostStoppedReading),
            |it| earliest.max(it.abandon_host_at),
        );
        Ok(())
    }

    /// Handles notices until `is_done` holds or the deadline passes, and returns whether `is_done`
    /// held. The deadline is a function, because a notice can make it earlier.
    fn wait_for(
        &mut self,
        is_done: impl Fn(&mut Self) -> bool,
        deadline: impl Fn(&Self) -> Duration,
    ) -> bool {
        while !is_done(self) {
            if deadline(self) <= self.system.now() {
                return false;
            }
            self.handle_next_notice(deadline(self));
        }
        true
    }

    fn has_seen(&self, notice: Notice) -> bool {
        self.notices.contains(&notice)
    }

    fn handle_next_notice(&mut self, deadline: Duration) {
        let Some(notice) = self.system.next_notice(deadline) else { return };
        self.notices.push(notice);
        match notice {
            Notice::Signal(signal) => {
                let delays =
                    if self.guard_got_signal { DELAYS_AFTER_SECOND_SIGNAL } else { USUAL_DELAYS };
                self.guard_got_signal = true;
                self.schedule_kills(delays);
                // A host that sends a signal will soon kill the guard. So the host gets time to
                // read the output only until the last of `KILLS` is due.
                let [.., last_delay] = delays.map(Duration::from_millis);
                self.abandon_host_at = self.abandon_host_at.min(self.system.now() + last_delay);
                self.begin_stop(Cause::Signal, Duration::ZERO);
                self.system.act(Action::SignalChild(signal));
            }
            Notice::ChildExited { status } => {
                self.child_status = Some(status);
                self.schedule_kills(USUAL_DELAYS);
                self.begin_stop(Cause::Child, Duration::ZERO);
            }
            Notice::HostInputReadToEnd | Notice::HostHungUp => {
                self.begin_stop(Cause::EndOfInput, ANSWER_GRACE)
            }
            Notice::AllAnswered => self.begin_stop(Cause::EndOfInput, Duration::ZERO),
            Notice::ChildStdoutEnded | Notice::ChildStoppedReading => {
                self.begin_stop(Cause::Child, Duration::ZERO)
            }
            Notice::HostStoppedReading => {
                self.abandon_host_at = Duration::ZERO;
                self.begin_stop(Cause::HostGone, Duration::ZERO);
            }
            Notice::Panicked => {
                self.begin_stop(Cause::GuardFault, Duration::ZERO);
                // A panic replaces any earlier cause, so that the exit record always shows it.
                self.cause = Some(Cause::GuardFault);
            }
            Notice::ChildStderrEnded | Notice::HostWriterEnded => {}
        }
    }

    /// Begins the stop sequence, or speeds it up if it has begun. The child's input will be closed
    /// within `input_grace`. Only the first call sets the cause.
    fn begin_stop(&mut self, cause: Cause, input_grace: Duration) {
        let now = self.system.now();
        self.close_input_at = self.close_input_at.min(now + input_grace);
        self.abandon_host_at = self.abandon_host_at.min(now + DELIVERY_GRACE);
        if self.cause.is_none() {
            self.cause = Some(cause);
            self.system.act(Action::RememberTree);
        }
    }

    /// Sets the deadlines of `KILLS`, counting from now, but never postpones a deadline.
    fn schedule_kills(&mut self, delays_ms: [u64; 3]) {
        let now = self.system.now();
        for (deadline, delay_ms) in self.kills_at.iter_mut().zip(delays_ms) {
            *deadline = (now + Duration::from_millis(delay_ms)).min(*deadline);
        }
    }
}
