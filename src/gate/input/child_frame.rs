//! A line from the child, parsed only as far as the gate needs it.

use std::borrow::Cow;

use crate::slop::discovery;
use crate::wire::id::Id;
use crate::wire::json::Json;
use crate::wire::message::FrameError;
use crate::wire::peek::{self, HeadAndTail, Peek, Role};

/// How much of a frame from the child the gate has to see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Only the first and last bytes are needed, so a long frame can stream to the host.
    HeadAndTail,
    /// The whole frame is needed. If it is over the size limit, it streams to the host unread.
    Whole,
    /// Like `Whole`, but for the reply to one of the guard's lookups. If it is over the size limit,
    /// it is dropped, since the host must not see it.
    WholeForGuard,
}

pub enum ChildFrame<'a> {
    Reply(Reply<'a>),
    /// The replies in a JSON array. JSON that is neither an array nor a message, such as `42`,
    /// counts as an empty batch.
    Batch(Vec<Reply<'a>>),
    /// A request, a notification, a reply without a usable id, or an unrecognised streamed line.
    Other,
    /// A line that is not JSON, such as a launcher's banner.
    Noise,
    Blank,
    /// A line that is dropped: a message that was cut off, or an oversized line that is not JSON.
    Lost {
        error: FrameError,
        bytes: usize,
    },
}

pub struct Reply<'a> {
    pub id: Id,
    /// The reply is a JSON-RPC error, or a result that says `isError`.
    pub failed: bool,
    /// The parsed reply, if it has a `result`. To save time, a reply is parsed only if the gate
    /// needs it whole, or if it failed: the error text can show that a server has crashed.
    pub body: Option<Body<'a>>,
}

pub struct Body<'a> {
    pub frame: Json<'a>,
    pub result: Json<'a>,
    /// The text of a tool result.
    text: Option<Cow<'a, str>>,
}

impl<'a> ChildFrame<'a> {
    /// Reads a whole line. `peek` is what [`Peek::read`] found in its first bytes.
    pub fn read(line: &'a [u8], peek: Peek, need: Need) -> Self {
        let has_newline = line.ends_with(b"\n");
        // A line that looks like a complete message is assumed to be JSON. Any other line is parsed
        // to find out what it is.
        let looks_complete = has_newline && peek.id.is_some() && peek.role.is_some();
        if !looks_complete {
            let text = String::from_utf8_lossy(line);
            match Json::parse(&text) {
                Some(json) if peek.role.is_none() => return Self::batch(json),
                Some(_) => {}
                // A message that was cut off is dropped. It must not count as `Noise`, because
                // noise is copied to stderr, and a tool's output must stay out of the logs.
                None if !has_newline && peek.role.is_some() => {
                    return Self::Lost { error: FrameError::Torn, bytes: line.len() };
                }
                None if text.trim_ascii().is_empty() => return Self::Blank,
                None => return Self::Noise,
            }
        }
        let Some(mut reply) = Reply::from_peek(peek, || peek::is_error_result(line)) else {
            return Self::Other;
        };
        if need != Need::HeadAndTail || reply.failed {
            reply.body = Body::read(line);
        }
        Self::Reply(reply)
    }

    /// Reads a line that has already streamed to the host, from its first and last bytes.
    pub fn from_head_and_tail(ends: &HeadAndTail) -> Self {
        Reply::from_peek(ends.peek(), || ends.is_error_result()).map_or(Self::Other, Self::Reply)
    }

    fn batch(json: Json<'_>) -> Self {
        let items = json.items().map(|item| item.text().as_bytes());
        Self::Batch(
            items
                .filter_map(|item| {
                    Reply::from_peek(Peek::read(item), || peek::is_error_result(item))
                })
                .collect(),
        )
    }
}

impl Reply<'_> {
    /// The text of a tool result that succeeded.
    pub fn success_text(&self) -> Option<&str> {
        self.body.as_ref().filter(|_| !self.failed)?.text.as_deref()
    }

    /// The text of a result that says `isError`.
    pub fn error_text(&self) -> Option<&str> {
        self.body.as_ref().filter(|_| self.failed)?.text.as_deref()
    }

    fn from_peek(peek: Peek, is_error_result: impl FnOnce() -> bool) -> Option<Self> {
        let failed = match peek.role? {
            Role::RequestOrNotification => return None,
            Role::Error => true,
            Role::Result => is_error_result(),
        };
        Some(Self { id: peek.id?, failed, body: None })
    }
}

impl<'a> Body<'a> {
    fn read(line: &'a [u8]) -> Option<Self> {
        let frame = Json::parse(str::from_utf8(line).ok()?)?;
        let result = frame.get("result")?;
        Some(Self { frame, result, text: discovery::result_text(result) })
    }
}
