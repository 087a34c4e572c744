//! Feeds events such as signals and the child's exit to the stop sequence in `shutdown`, and
//! carries out the actions that the sequence asks for.
//!
//! Nothing here blocks on a stream, the audit or the gate, so a signal is always handled at once.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;
use tokio::sync::mpsc::UnboundedReceiver;

use super::shared::{Notice, Shared};
use super::shutdown::{Action, System};
use super::threads;
use crate::os::{Signals, Tree};

pub struct Supervisor<'s> {
    pub runtime: &'s Runtime,
    pub shared: &'s Arc<Shared>,
    pub tree: Tree,
    pub signals: Signals,
    pub notices: UnboundedReceiver<Notice>,
    pub started: Instant,
}

impl System for Supervisor<'_> {
    fn now(&self) -> Duration {
        self.started.elapsed()
    }

    fn next_notice(&mut self, deadline: Duration) -> Option<Notice> {
        let timeout = deadline.saturating_sub(self.now());
        self.runtime.block_on(async {
            tokio::select! {
                // A signal to the process group also ends the child, so two branches can be ready
                // at once. `biased` takes the signal first, so that the exit record names it as the
                // cause.
                biased;
                signal = self.signals.next() => Some(Notice::Signal(signal)),
                Some(notice) = self.notices.recv() => Some(notice),
                status = self.tree.next_death() => Some(Notice::ChildExited { status: status? }),
                () = tokio::time::sleep(timeout) => None,
            }
        })
    }

    fn is_tree_empty(&mut self) -> bool {
        self.tree.is_empty()
    }

    fn is_writing_to_host(&self) -> bool {
        self.shared.to_host.is_writing()
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::RememberTree => self.tree.remember_members(),
            Action::CloseChildInput => self.shared.to_child.close(),
            Action::SignalChild(signal) => self.tree.signal_child(signal),
            Action::KillChildAndSlopMcp => self.tree.kill_child_and_slop_mcp(),
            Action::TerminateTree => self.tree.terminate_all(),
            Action::KillTree => self.tree.kill_all(),
        }
    }

    fn answer_open_requests(&mut self, child_status: i32) -> io::Result<()> {
        threads::answer_open_requests(self.shared, child_status)
    }
}
