//! The gate, which decides what becomes of each frame. An input goes in, and effects come out.
//!
//! Nothing here reads, writes, waits or asks the time, so every race can be tested in memory.

mod announcement;
mod decide;
mod from_child;
mod from_host;
mod handshake;
mod held;
mod hide;
mod ids;
mod input;
mod interface;
mod judge;
mod learn;
mod lookups;
mod memory;
pub mod policy;
mod preview;
mod questions;
pub mod record;
mod refusal;
mod requests;
mod review;
pub mod settings;
#[cfg(test)]
mod tests;

use std::time::Instant;

use held::HeldCalls;
pub use ids::HostPosition;
use ids::OwnIds;
pub use input::child_frame::{ChildFrame, Need};
pub use input::files::FileContent;
pub use input::host_frame::HostFrame;
pub use interface::{Effect, Input};
use lookups::Lookups;
use memory::catalog::Catalog;
pub use memory::conversations::CONVERSATION_TOOL;
use memory::conversations::{ConversationEvent, Conversations};
pub use preview::Preview;
use questions::Question;
use record::Record;
pub use refusal::REFUSAL_KEY;
use requests::Requests;
use settings::Settings;

use crate::slop::config::CliTool;
use crate::wire::protocol::Handshake;

pub struct Gate {
    settings: Settings,
    handshake: Handshake,
    catalog: Catalog,
    conversations: Conversations,
    requests: Requests,
    held: HeldCalls,
    lookups: Lookups,
    questions: Vec<Question>,
    own_ids: OwnIds,
    phase: Phase,
    /// The time at which the gate wants its next [`Input::Deadline`].
    wake_at: Option<Instant>,
    /// How many bytes the host is known to have written. The ledger stores this with each schema
    /// that is shown, to recognise a call that the host wrote before the model could see that
    /// schema.
    host_position: HostPosition,
    /// The time of the input that is being handled.
    now: Instant,
    effects: Vec<Effect>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Running,
    /// The host has closed the guard's stdin, but some requests or lookups are still open.
    HostEnded,
    AllAnswered,
    ChildEnded {
        status: i32,
    },
}

impl Gate {
    /// `random` goes into the ids of the guard's own requests, to keep them from clashing with the
    /// ids that the host or slop-mcp chooses.
    pub fn new(settings: Settings, cli_tools: &[CliTool], random: u64, now: Instant) -> Self {
        Self {
            settings,
            conversations: Conversations::default(),
            requests: Requests::default(),
            held: HeldCalls::default(),
            handshake: Handshake::default(),
            catalog: Catalog::new(cli_tools),
            lookups: Lookups::default(),
            questions: Vec::new(),
            own_ids: OwnIds::new(random),
            phase: Phase::Running,
            wake_at: None,
            host_position: HostPosition::default(),
            now,
            effects: Vec::new(),
        }
    }

    /// Takes one input, and returns what the relay has to do about it. This is the only way to
    /// change the gate's state.
    pub fn handle(&mut self, input: Input<'_>, now: Instant) -> impl Iterator<Item = Effect> {
        self.now = now;
        match input {
            Input::Host(frame, position) => {
                self.host_position = self.host_position.max(position);
                self.on_host_frame(frame, position);
            }
            Input::Child(frame, host_position) => {
                self.host_position = self.host_position.max(host_position.unwrap_or_default());
                self.on_child_frame(frame);
            }
            Input::File(answer) => self.on_file(answer),
            Input::CacheEntry { server, entry } => self.on_cache_entry(server, entry),
            Input::Deadline => {
                self.wake_at = None;
                self.on_deadline();
            }
            Input::ConversationReset => self.on_conversation_event(&ConversationEvent::Reset),
            Input::Settings(settings) => {
                // `announce` is acted on in the handshake, so it keeps its value until the guard is
                // next started.
                self.settings = Settings { announce: self.settings.announce, ..*settings };
            }
            Input::HostEnded if self.phase == Phase::Running => {
                self.phase = Phase::HostEnded;
                self.lookups.on_end_of_input(now);
                self.withdraw_all_questions();
            }
            Input::HostEnded => {}
            Input::ChildEnded { status } => {
                self.phase = Phase::ChildEnded { status };
                self.lookups = Lookups::default();
            }
        }
        self.after_input();
        self.effects.drain(..)
    }

    /// Releases the calls whose turn has come, and sets the next deadline. Once the host's input
    /// has ended and all its calls are answered, this cancels the lookups, and then emits
    /// `AllAnswered`.
    fn after_input(&mut self) {
        match self.phase {
            Phase::Running | Phase::HostEnded => {
                self.resume_queued();
                let is_done = self.requests.is_empty() && self.held.is_empty();
                if self.phase == Phase::Running || !is_done {
                    self.wake_at(self.next_deadline());
                } else if let Some(until) = self.cancel_lookups() {
                    self.wake_at(Some(until));
                } else {
                    self.phase = Phase::AllAnswered;
                    self.emit(Effect::AllAnswered);
                }
            }
            Phase::AllAnswered => {}
            // This runs after every input, so even a request that arrives later gets an error.
            Phase::ChildEnded { status } => self.answer_open_requests(status),
        }
    }

    fn wake_at(&mut self, deadline: Option<Instant>) {
        if let Some(time) = deadline
            && self.wake_at.replace(time) != deadline
        {
            self.emit(Effect::WakeAt(time));
        }
    }

    fn emit(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    fn record(&mut self, record: Record<'static>) {
        self.emit(Effect::Record(record));
    }
}
