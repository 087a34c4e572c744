//! Feeds signals, exits and notices to the stop sequence, and carries out its actions.
//!
//! Nothing here blocks on a stream, the audit or the gate, so a signal is always handled at once.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::mpsc::UnboundedReceiver;

use super::shared::{Notice, Shared};
use super::shutdown::{Action, Event, Observation, Shutdown};
use super::threads;
use crate::audit::fields::Cause;
use crate::os::{Signals, Tree};

/// Runs until the stop sequence is over, and returns the exit status and the cause of the stop.
pub async fn supervise(
    shared: &Arc<Shared>,
    mut tree: Tree,
    mut signals: Signals,
    mut notices: UnboundedReceiver<Notice>,
) -> io::Result<(i32, Cause)> {
    let mut shutdown = Shutdown::default();
    loop {
        let event = tokio::select! {
            // `biased` makes signals the first thing checked. A signal to the process group also
            // ends the child, and the exit record should name the signal as the cause, not that
            // exit.
            biased;
            signal = signals.next() => Some(Event::Signal(signal)),
            Some(notice) = notices.recv() => Some(Event::Notice(notice)),
            status = tree.next_death() => status.map(|status| Event::ChildExited { status }),
            () = sleep_until(shutdown.next_deadline()) => None,
        };
        let mut actions =
            event.map(|event| shutdown.handle(event, Instant::now())).unwrap_or_default();
        let observation = Observation {
            is_tree_empty: tree.is_empty(),
            is_writing_to_host: shared.to_host.is_writing(),
        };
        actions.extend(shutdown.advance(observation, Instant::now()));
        for action in actions {
            match action {
                Action::SurveyTree => tree.survey(),
                Action::CloseChildInput => shared.to_child.close(),
                Action::ForwardSignal(signal) => tree.forward_to_child(signal),
                Action::TerminateChild => tree.terminate_child(),
                Action::KillChildAndSlopMcp => tree.kill_child_and_slop_mcp(),
                Action::TerminateTree => tree.terminate_all(),
                Action::KillTree => tree.kill_all(),
                Action::AnswerOpenRequests { child_status } => {
                    threads::answer_open_requests(shared, child_status)?
                }
                Action::Exit { status, cause } => return Ok((status, cause)),
            }
        }
    }
}

async fn sleep_until(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => tokio::time::sleep_until(deadline.into()).await,
        None => std::future::pending().await,
    }
}
