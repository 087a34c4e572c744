//! The inputs that the gate takes, and the effects that it returns.

use std::time::Instant;

use bytes::Bytes;

use super::ids::HostPosition;
use super::input::child_frame::{ChildFrame, Need};
use super::input::files::{FileAnswer, FileRequest};
use super::input::host_frame::HostFrame;
use super::record::Record;
use super::settings::Settings;
use crate::wire::peek::Peek;

pub enum Input<'a> {
    /// A frame from the host, and where in the host's stream it ends.
    Host(HostFrame<'a>, HostPosition),
    /// A frame from the child and, if it was read whole, the host's position at that moment. A call
    /// that the host sent before that position cannot have seen a schema in this frame.
    Child(ChildFrame<'a>, Option<HostPosition>),
    File(FileAnswer),
    /// The answer to [`Effect::ReadCacheEntry`]. `entry` is `None` if the file has no usable entry.
    CacheEntry {
        server: &'a str,
        entry: Option<&'a str>,
    },
    /// The time that [`Effect::WakeAt`] named has come.
    Deadline,
    /// One of the host's hooks has said that the conversation was cleared or compacted.
    ConversationReset,
    /// The settings files have changed. The new settings also apply to calls that are already held.
    Settings(Box<Settings>),
    HostEnded,
    ChildEnded {
        status: i32,
    },
}

impl<'a> Input<'a> {
    /// Makes an input from a whole line of the child's. `need` says how much of it to parse.
    pub fn of_child_line(
        line: &'a [u8],
        need: impl FnOnce(&Peek) -> Need,
        read_host_position: impl FnOnce() -> HostPosition,
    ) -> Self {
        let peek = Peek::read(line);
        let need = need(&peek);
        // Reading the host's position takes a system call, so it is not done for `HeadAndTail`.
        // Only discovery replies need the position, and those are always read whole.
        let host_position = (need != Need::HeadAndTail).then(read_host_position);
        Self::Child(ChildFrame::read(line, peek, need), host_position)
    }
}

/// Something that the relay has to do. The relay carries out effects in order, so a call's record
/// is written before the call is passed on.
#[derive(Debug)]
pub enum Effect {
    /// Pass on the frame that the gate was just given. The effect carries no bytes, so the gate
    /// cannot alter the frame.
    Forward,
    /// Write the child's line to stderr, because it is not JSON and would confuse the host.
    ToStderr,
    /// Pass on a call that was held. The bytes are exactly those that the host sent.
    Release(Bytes),
    /// Write a message of the guard's own. The relay adds the newline.
    ToHost(String),
    ToChild(String),
    /// Read the files that the judge needs, such as a script file. The answer comes back as
    /// [`Input::File`].
    Read(FileRequest),
    /// Read the server's entry in slop-mcp's cache file, and give it as [`Input::CacheEntry`].
    ReadCacheEntry {
        server: String,
    },
    /// Give the gate [`Input::Deadline`] at this time. This replaces any earlier `WakeAt`.
    WakeAt(Instant),
    Record(Record<'static>),
    /// The host's input has ended and no request awaits an answer, so the relay may stop the child.
    AllAnswered,
}
