//! Ends the child's whole tree, in the time that hosts allow, once anything has ended.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::process::Child;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, sleep};

use super::shared::{Notice, Shared};
use super::threads;
use crate::os::{self, Group, Signals};

const fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// After the end of input, for open requests.
const ANSWER_GRACE: Duration = ms(3000);
/// Between closing the child's stdin and SIGTERM.
const EXIT_GRACE: Duration = ms(1500);
const TERM_GRACE: Duration = ms(1000);
/// Codex kills the guard 2 s after its signal, and Claude Code 400 ms after its second.
const SIGNAL_GRACE: Duration = ms(1500);
const SECOND_SIGNAL_GRACE: Duration = ms(200);
/// For a host to read what is left, counted from the first sign of the end.
const DELIVERY_GRACE: Duration = ms(6400);
const LAST_WORDS: Duration = ms(100);
/// How often the deadlines are looked at, once there are any.
const TICK: Duration = ms(5);

pub struct Supervisor {
    shared: Arc<Shared>,
    child: Child,
    group: Group,
    signals: Signals,
    notices: UnboundedReceiver<Notice>,
    heard: Vec<Notice>,
    status: Option<i32>,
    cause: Option<&'static str>,
    signalled: bool,
    close_input: Deadline,
    terminate: Deadline,
    kill: Deadline,
    give_up: Deadline,
}

/// A moment that can only be brought forward, and is acted on once.
#[derive(Default)]
struct Deadline {
    at: Option<Instant>,
    passed: bool,
}

impl Deadline {
    fn within(&mut self, delay: Duration) {
        let at = Instant::now() + delay;
        self.at = Some(self.at.map_or(at, |set| set.min(at)));
    }

    fn passes(&mut self) -> bool {
        self.at.is_some_and(|at| at <= Instant::now()) && !std::mem::replace(&mut self.passed, true)
    }
}

impl Supervisor {
    pub fn new(
        shared: Arc<Shared>,
        child: Child,
        signals: Signals,
        notices: UnboundedReceiver<Notice>,
    ) -> Self {
        let group = Group::led_by(child.id().unwrap_or(0));
        let (heard, status, cause, signalled) = Default::default();
        let (close_input, terminate, kill, give_up) = Default::default();
        Self {
            shared,
            child,
            group,
            signals,
            notices,
            heard,
            status,
            cause,
            signalled,
            close_input,
            terminate,
            kill,
            give_up,
        }
    }

    /// Returns the child's status and what began the end.
    pub async fn run(mut self) -> io::Result<(i32, &'static str)> {
        // The npm launcher dies before slop-mcp does; the pipes show when the whole tree is done.
        let pipes_ended = |this: &Self| {
            this.has_heard(Notice::OutputEnded) && this.has_heard(Notice::ErrorsEnded)
        };
        self.until(|this| this.status.is_some() && (pipes_ended(this) || this.kill.passed)).await;
        self.group.kill();

        // Now only a slow host keeps output from ending, or a process that left the group.
        let patience = Instant::now() + LAST_WORDS;
        self.until(|this| {
            pipes_ended(this) || (Instant::now() > patience && !this.shared.to_host.is_writing())
        })
        .await;

        let status = self.status.unwrap_or(1);
        threads::answer_open_requests(&self.shared, status)?;
        self.give_up =
            Deadline { at: self.give_up.at.max(Some(Instant::now() + LAST_WORDS)), passed: false };
        self.until(|this| this.has_heard(Notice::AnswersEnded)).await;
        Ok((status, self.cause.unwrap_or("child")))
    }

    fn has_heard(&self, notice: Notice) -> bool {
        self.heard.contains(&notice)
    }

    async fn until(&mut self, done: impl Fn(&Self) -> bool) {
        while !done(self) && !self.give_up.passed {
            tokio::select! {
                status = self.child.wait(), if self.status.is_none() => {
                    self.status = Some(status.map_or(1, os::exit_code));
                    self.begin("child", Duration::ZERO);
                    self.terminate.within(Duration::ZERO);
                }
                signal = self.signals.next() => self.on_signal(signal),
                Some(notice) = self.notices.recv() => self.on_notice(notice),
                () = sleep(TICK), if self.cause.is_some() => {}
            }
            self.act();
        }
    }

    fn begin(&mut self, cause: &'static str, close_input_within: Duration) {
        self.cause.get_or_insert(cause);
        self.close_input.within(close_input_within);
        self.give_up.within(DELIVERY_GRACE);
    }

    fn on_signal(&mut self, signal: i32) {
        let grace = if self.signalled { SECOND_SIGNAL_GRACE } else { SIGNAL_GRACE };
        self.begin("signal", Duration::ZERO);
        self.group.forward(signal);
        (self.signalled, self.terminate.passed) = (true, true);
        self.kill.within(grace);
        self.give_up.within(grace + LAST_WORDS);
    }

    fn on_notice(&mut self, notice: Notice) {
        self.heard.push(notice);
        match notice {
            Notice::InputEnded | Notice::HostHungUp => self.begin("end-of-input", ANSWER_GRACE),
            Notice::OutputEnded
            | Notice::ChildStoppedReading
            | Notice::HostStoppedReading
            | Notice::Panicked => self.begin("child", Duration::ZERO),
            Notice::AllAnswered | Notice::AnswersEnded => {
                self.begin("end-of-input", Duration::ZERO)
            }
            Notice::ErrorsEnded => {}
        }
    }

    fn act(&mut self) {
        if self.close_input.passes() {
            self.shared.to_child.close();
            self.terminate.within(EXIT_GRACE);
        }
        if self.terminate.passes() {
            self.group.terminate();
            self.kill.within(TERM_GRACE);
        }
        if self.kill.passes() {
            self.group.kill();
            let _ = self.child.start_kill();
        }
        self.give_up.passes();
    }
}
