//! The signals that the guard handles.

use std::io;

use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind, signal};

/// The requests to stop.
pub struct Signals([unix::Signal; 3]);

impl Signals {
    pub fn listen() -> io::Result<Self> {
        Ok(Self([
            signal(SignalKind::interrupt())?,
            signal(SignalKind::terminate())?,
            signal(SignalKind::hangup())?,
        ]))
    }

    pub async fn next(&mut self) -> i32 {
        let [interrupt, terminate, hangup] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => Signal::INT.as_raw(),
            _ = terminate.recv() => Signal::TERM.as_raw(),
            _ = hangup.recv() => Signal::HUP.as_raw(),
        }
    }
}
