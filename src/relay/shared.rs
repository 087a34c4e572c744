//! What the threads share: the gate, and the streams on which its effects are carried out.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Instant;

use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::mpsc::UnboundedSender;

use super::host_input::HostInput;
use super::outlet::Outlet;
use super::script_file;
use crate::audit::{self, Stderr};
use crate::gate::{Effect, Gate, Input, Need};
use crate::slop::discovery::cache;
use crate::wire::peek::Peek;

/// An event that may begin or advance the stop sequence. The supervisor detects `Signal` and
/// `ChildExited` itself. The other threads send the rest through a channel, which stays small
/// because no thread sends the same notice twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    /// The guard has received a signal that asks it to stop.
    Signal(i32),
    ChildExited {
        status: i32,
    },
    /// The guard has read everything that the host sent, up to the end of its stdin.
    HostInputReadToEnd,
    /// The host has closed its end of the guard's stdin, though some bytes may still be unread.
    HostHungUp,
    /// The guard's stdin has ended, and each of the host's requests has been answered.
    AllAnswered,
    HostStoppedReading,
    ChildStoppedReading,
    /// The child's stdout has ended, or the guard has stopped reading it because the host is gone.
    ChildStdoutEnded,
    ChildStderrEnded,
    /// Nothing more will be written to the host.
    HostWriterEnded,
    Panicked,
}

/// What a pump has to do with the frame that it has just given to the gate.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Forward,
    /// The child's line is not a JSON-RPC message, so it goes to stderr and not to the host.
    ToStderr,
    /// The gate has answered, dropped or held the frame.
    Nowhere,
}

pub struct Shared {
    pub gate: Mutex<Gate>,
    pub host_input: HostInput,
    pub to_host: Outlet,
    pub to_child: Outlet,
    pub stderr: Arc<Stderr>,
    pub max_frame_bytes: usize,
    pub child_started: Timestamp,
    /// Tells the "deadlines" thread when the gate wants to be woken.
    pub wake_times: Sender<Instant>,
    pub notices: UnboundedSender<Notice>,
}

impl Shared {
    pub fn need(&self, peek: &Peek) -> Need {
        self.gate.lock().need(peek)
    }

    /// Gives the gate an input, and carries out the effects. If the input is a frame, the caller
    /// has to write that frame wherever the returned [`Route`] says.
    pub fn submit(&self, input: Input<'_>) -> Route {
        let (mut route, mut files, mut servers) = (Route::Nowhere, Vec::new(), Vec::new());
        // The gate stays locked for the whole loop, so that records and queued frames keep the
        // order of the decisions.
        for effect in self.gate.lock().handle(input, Instant::now()) {
            match effect {
                Effect::Forward => route = Route::Forward,
                Effect::ToStderr => route = Route::ToStderr,
                Effect::Release(line) => self.to_child.queue(line),
                Effect::ToHost(message) => self.to_host.queue((message + "\n").into()),
                Effect::ToChild(message) => self.to_child.queue((message + "\n").into()),
                Effect::Read(file) => files.push(file),
                Effect::ReadCacheEntry { server } => servers.push(server),
                Effect::WakeAt(time) => _ = self.wake_times.send(time),
                Effect::Record(record) => audit::write_or_defer(record),
                Effect::AllAnswered => self.notify(Notice::AllAnswered),
            }
        }
        for file in files {
            self.submit(Input::File(file.read_with(|path| script_file::read(path.as_ref()))));
        }
        for server in &servers {
            let entry = cache::read_entry(server, self.child_started);
            self.submit(Input::CacheEntry { server, entry: entry.as_deref() });
        }
        route
    }

    pub fn notify(&self, notice: Notice) {
        // Sending fails only once the process is exiting, when the notice no longer matters.
        let _ = self.notices.send(notice);
    }
}
