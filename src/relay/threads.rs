//! Starts the relay's threads. They report to the supervisor on the main thread with a [`Notice`].

use std::fs::File;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use super::reader::Chunks;
use super::reload::Reloader;
use super::shared::{Notice, Shared};
use super::{from_child, from_host};
use crate::gate::Input;
use crate::os::Blocking;
use crate::reset::Watcher;

/// A longer line on the child's stderr is passed on in parts.
const STDERR_LINE_BYTES: usize = 1 << 20;

pub fn start(
    shared: &Arc<Shared>,
    child_output: File,
    child_errors: File,
    resets: Watcher,
    reloader: Reloader,
    wake_times: Receiver<Instant>,
) -> io::Result<()> {
    spawn(shared, "from host", |shared| match from_host::pump(shared, resets, reloader) {
        Ok(()) => shared.notify(Notice::HostInputReadToEnd),
        Err(_) => shared.notify(Notice::ChildStoppedReading),
    })?;
    spawn(shared, "from child", |shared| {
        if from_child::pump(shared, child_output).is_err() {
            shared.notify(Notice::HostStoppedReading);
        }
        shared.notify(Notice::ChildStdoutEnded);
    })?;
    spawn(shared, "to host", |shared| {
        if shared.to_host.write_queued().is_err() {
            shared.notify(Notice::HostStoppedReading);
        }
        shared.notify(Notice::HostWriterEnded);
    })?;
    spawn(shared, "to child", |shared| {
        if shared.to_child.write_queued().is_err() {
            shared.notify(Notice::ChildStoppedReading);
        }
    })?;
    spawn(shared, "deadlines", move |shared| {
        // This thread sends the gate `Input::Deadline` at the time received from `wake_times`. Each
        // new time replaces the previous one.
        let mut due: Option<Instant> = None;
        loop {
            let left = due.map_or(Duration::MAX, |due| due.duration_since(Instant::now()));
            due = wake_times.recv_timeout(left).ok();
            if due.is_none() {
                shared.submit(Input::Deadline);
            }
        }
    })?;
    spawn(shared, "child stderr", |shared| {
        for chunk in Chunks::new(&Blocking(child_errors), STDERR_LINE_BYTES) {
            shared.stderr.pass_on(chunk.bytes());
        }
        shared.notify(Notice::ChildStderrEnded);
    })?;
    // This thread notices when the host closes the guard's stdin. The "from host" thread would miss
    // that while it is blocked writing to a child that does not read.
    spawn(shared, "host hangup", |shared| {
        if shared.host_input.wait_for_hangup() {
            shared.notify(Notice::HostHungUp);
        }
    })
}

/// Starts a thread that tells the gate that the child has ended, so that the gate answers each open
/// request with an error. The thread then closes the stream to the host.
pub fn answer_open_requests(shared: &Arc<Shared>, child_status: i32) -> io::Result<()> {
    spawn(shared, "last answers", move |shared| {
        shared.submit(Input::ChildEnded { status: child_status });
        shared.to_host.close();
    })
}

/// Runs `work` on a new thread, and notifies the supervisor if it panics. The thread is never
/// joined, since it may be blocked on the host forever.
fn spawn(
    shared: &Arc<Shared>,
    name: &str,
    work: impl FnOnce(&Shared) + Send + 'static,
) -> io::Result<()> {
    let shared = shared.clone();
    let watched = move || {
        if catch_unwind(AssertUnwindSafe(|| work(&shared))).is_err() {
            shared.notify(Notice::Panicked);
        }
    };
    thread::Builder::new().name(name.into()).spawn(watched).map(drop)
}
