//! What the threads share.

use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex};

use tokio::sync::mpsc::UnboundedSender;

use super::host_input::HostInput;
use super::outlet::Outlet;
use super::reader::LARGE_READ;
use crate::audit::Stderr;
use crate::gate::Gate;
use crate::os;

/// What the supervisor is told. Each thread says a thing once at most, which bounds the channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Notice {
    /// All of the host's input has been read.
    InputEnded,
    /// The host has closed its output, though some of it may still be unread.
    HostHungUp,
    HostStoppedReading,
    ChildStoppedReading,
    /// The child's stdout has ended, or is no longer read.
    OutputEnded,
    /// The child's stderr has ended.
    ErrorsEnded,
    /// Nothing more will be written to the host.
    AnswersEnded,
    Panicked,
}

pub struct Shared {
    pub gate: Mutex<Gate>,
    pub host_input: HostInput,
    pub to_host: Outlet,
    pub to_child: Outlet,
    pub stderr: Arc<Stderr>,
    pub max_frame_bytes: usize,
    notices: UnboundedSender<Notice>,
}

impl Shared {
    pub fn new(
        gate: Gate,
        child_input: File,
        stderr: Arc<Stderr>,
        max_frame_bytes: usize,
        notices: UnboundedSender<Notice>,
    ) -> io::Result<Self> {
        let stdout = os::duplicate(io::stdout())?;
        os::widen(&stdout, LARGE_READ);
        Ok(Self {
            gate: Mutex::new(gate),
            host_input: HostInput::open()?,
            to_host: Outlet::new(stdout),
            to_child: Outlet::new(child_input),
            stderr,
            max_frame_bytes,
            notices,
        })
    }

    pub fn notify(&self, notice: Notice) {
        // The supervisor stops listening only as the process exits.
        let _ = self.notices.send(notice);
    }
}
