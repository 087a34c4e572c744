//! The inputs that the gate takes, and the effects that it returns.

use std::time::Instant;

use bytes::Bytes;

use super::ids::HostBytes;
use super::input::child_frame::{ChildFrame, Need};
use super::input::files::{FileAnswer, FileRequest};
use super::input::host_frame::HostFrame;
use super::record::Record;
use super::settings::Settings;
use crate::wire::peek::Peek;

pub enum Input<'a> {
    /// A frame from the host, and where in the host's stream it ends.
    Host(HostFrame<'a>, HostBytes),
    /// A frame from the child. For a discovery reply, the second field says how much the host had
    /// written when the reply came. The calls in those bytes were written without the reply, so
    /// they still count as blind.
    Child(ChildFrame<'a>, Option<HostBytes>),
    File(FileAnswer),
    /// The answer to [`Effect::ReadCacheEntry`]. `entry` is `None` if the file has no usable one.
    CacheEntry {
        server: &'a str,
        entry: Option<&'a str>,
    },
    /// The time that [`Effect::WakeAt`] named has come.
    Deadline,
    /// One of the host's hooks has said that the conversation was cleared or compacted.
    ConversationReset,
    /// The settings files have changed. Held calls are judged by these settings too.
    Settings(Box<Settings>),
    HostEnded,
    ChildEnded {
        status: i32,
    },
}

impl<'a> Input<'a> {
    /// Reads a whole line from the child, as far as `need` says that the gate has to see it.
    pub fn of_child_line(
        line: &'a [u8],
        need: impl FnOnce(&Peek) -> Need,
        count_host_bytes: impl FnOnce() -> HostBytes,
    ) -> Self {
        let peek = Peek::at(line);
        let need = need(&peek);
        // Counting the host's bytes takes a system call, so it is skipped for a reply that the gate
        // does not read whole.
        let host_bytes = (need != Need::HeadAndTail).then(count_host_bytes);
        Self::Child(ChildFrame::read(line, peek, need), host_bytes)
    }
}

/// Effects are carried out in their order, so a record is written before its call takes effect.
#[derive(Debug)]
pub enum Effect {
    /// Pass on the frame that the gate was just given. The effect carries no bytes, so the gate
    /// cannot alter the frame.
    Forward,
    /// Write the child's line to stderr, because it is not JSON and would confuse the host.
    ToStderr,
    /// Pass on a call that was held. These are the very bytes that the host sent.
    Release(Bytes),
    /// Write a message of the guard's own. The relay adds the newline.
    ToHost(String),
    ToChild(String),
    /// Read the files that a judgement needs, such as a script's. The answer comes back as
    /// [`Input::File`].
    Read(FileRequest),
    /// Read the server's entry in slop-mcp's cache file, and give it as [`Input::CacheEntry`].
    ReadCacheEntry {
        server: String,
    },
    /// Give the gate [`Input::Deadline`] at this time, which replaces any time named before.
    WakeAt(Instant),
    Record(Record<'static>),
    /// The host's input has ended and no request awaits an answer, so close the child's input.
    AllAnswered,
}
