//! A line from the host, parsed and classified by what the gate has to do with it.

use bytes::Bytes;

use super::call::ToolCall;
use crate::wire::compose;
use crate::wire::id::Id;
use crate::wire::json::{Json, Kind};
use crate::wire::message::{self, FrameError, Message};
use crate::wire::peek::{HeadAndTail, Peek, Role};

pub enum HostFrame<'a> {
    ToolCall(ToolCall),
    /// Any other request, a notification or a reply.
    Message(Message<'a>),
    Batch {
        messages: Vec<Message<'a>>,
        bytes: usize,
    },
    Unreadable(Unreadable),
}

/// A frame that must not reach slop-mcp, because the guard cannot read it or cannot check it.
pub struct Unreadable {
    pub error: FrameError,
    pub bytes: usize,
    /// The reply for the host, with an error for each request whose id could be read. It is `None`
    /// if no id could be read, because an error without an id makes some clients exit.
    pub reply: Option<String>,
}

impl<'a> HostFrame<'a> {
    pub fn read(line: &'a Bytes) -> Self {
        Self::parse(line).unwrap_or_else(|error| {
            let peek = Peek::read(String::from_utf8_lossy(line).as_bytes());
            Self::Unreadable(Unreadable::single(error, peek, line.len()))
        })
    }

    fn parse(line: &'a Bytes) -> Result<Self, FrameError> {
        let json = message::parse_line(line)?;
        if json.kind() == Kind::Array {
            return Ok(Self::batch(&message::collect(json.items())?, line.len()));
        }
        Ok(match Message::parse(json)? {
            call if call.is_tool_call() => Self::ToolCall(ToolCall::read(line, call)),
            other => Self::Message(other),
        })
    }

    /// The frame for a line of more than `limit` bytes, of which only the two ends were kept.
    pub fn oversized(ends: &HeadAndTail, limit: usize) -> Self {
        Self::Unreadable(Unreadable::single(FrameError::Oversized(limit), ends.peek(), ends.length))
    }

    fn batch(items: &[Json<'a>], bytes: usize) -> Self {
        let read = |item: &Json<'a>| match Message::parse(*item)? {
            message if message.is_tool_call() => Err(FrameError::BatchedCall),
            message => Ok(message),
        };
        let error = match items.iter().map(read).collect::<Result<Vec<_>, _>>() {
            Ok(messages) if messages.is_empty() => FrameError::Envelope("the batch is empty"),
            Ok(messages) => return Self::Batch { messages, bytes },
            Err(error) => error,
        };
        let ids = items.iter().filter_map(|item| request_id(Peek::read(item.text().as_bytes())));
        Self::Unreadable(Unreadable::batch(error, ids, bytes))
    }
}

impl Unreadable {
    fn single(error: FrameError, peek: Peek, bytes: usize) -> Self {
        Self { error, bytes, reply: request_id(peek).map(|id| compose::dropped(&id, error)) }
    }

    pub fn batch(error: FrameError, requests: impl Iterator<Item = Id>, bytes: usize) -> Self {
        let errors: Vec<String> = requests.map(|id| compose::dropped(&id, error)).collect();
        let reply = (!errors.is_empty()).then(|| format!("[{}]", errors.join(",")));
        Self { error, bytes, reply }
    }
}

/// The id with which to send the host an error about a dropped frame. It is `None` if the frame is
/// itself a reply, since the host is not waiting for an answer to it.
fn request_id(peek: Peek) -> Option<Id> {
    peek.id.filter(|_| !matches!(peek.role, Some(Role::Result | Role::Error)))
}
