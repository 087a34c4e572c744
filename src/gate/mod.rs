//! The decision. Frames go in; a verdict and audit events come out.
//!
//! Nothing here reads, writes, waits or asks the time, so every race can be tested in memory.

mod advice;
mod conversations;
pub mod event;
mod fields;
mod from_child;
mod from_host;
mod judge;
mod ledger;
pub mod policy;
mod refusal;
mod requests;
mod scripts;
pub mod settings;
#[cfg(test)]
mod tests;

use std::time::Instant;

pub use conversations::CONVERSATION_TOOL;
use conversations::Conversations;
use event::Event;
pub use from_child::{Delivery, Interest};
pub use from_host::{ScriptFile, Verdict};
pub use refusal::REFUSAL_KEY;
use requests::Requests;
use settings::Settings;

/// When a frame arrived.
#[derive(Clone, Copy, Debug)]
pub struct Moment {
    pub time: Instant,
    /// How many bytes the host had sent: to the end of its own frame, or in all at the child's.
    /// A call that was already on its way when a schema arrived cannot have been written from it.
    pub host_bytes: u64,
}

pub struct Gate {
    settings: Settings,
    conversations: Conversations,
    requests: Requests,
}

/// Where the gate puts what is to be audited.
pub type Events = Vec<Event>;

impl Gate {
    pub fn new(settings: Settings) -> Self {
        Self { settings, conversations: Conversations::default(), requests: Requests::default() }
    }

    pub fn has_open_requests(&self) -> bool {
        !self.requests.is_empty()
    }
}
