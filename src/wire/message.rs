//! Parses the host's messages strictly.
//!
//! slop-mcp exits on input that it cannot parse, and uses the last value of a repeated key. So a
//! message passes only if the guard and slop-mcp are sure to read it in the same way.

use std::borrow::Cow;

use bytes::Bytes;

use super::id::Id;
use super::json::{Json, Kind, Object};

/// How deeply a message may be nested. slop-mcp exits on anything deeper, so the guard drops it.
const MAX_DEPTH: usize = 10_000;
/// The most items or keys allowed in a batch, a message, its `params` or a call's `arguments`,
/// since each of these is collected in memory. The `parameters` inside those arguments may have any
/// number.
const MAX_WIDTH: usize = 10_000;

pub struct Message<'a> {
    pub id: Option<Id>,
    /// The method of a request or a notification. This is `None` if the message is a reply.
    pub method: Option<Cow<'a, str>>,
    pub params: Object<'a>,
    /// The `arguments` in the `params` of a `tools/call`.
    pub arguments: Object<'a>,
    pub result: Option<Json<'a>>,
}

/// Why a frame is dropped. These texts go to the audit, so they never quote the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FrameError {
    #[error("the line is not valid UTF-8")]
    Encoding,
    #[error("the line is not one JSON value (column {0})")]
    Syntax(usize),
    #[error("the message is over the limit of {0} bytes (--max-frame-bytes)")]
    Oversized(usize),
    #[error("the message is nested more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("the message has more than {MAX_WIDTH} members at one of its outer levels")]
    TooWide,
    #[error("a key is repeated in the message or its params")]
    RepeatedKey,
    #[error("not a JSON-RPC 2.0 message: {0}")]
    Envelope(&'static str),
    #[error("a batch may not hold a tools/call; send each request on its own line")]
    BatchedCall,
    #[error("this version of the protocol has no batches; send each request on its own line")]
    NoBatches,
    #[error("a batch may not hold the answer to a question of the guard's")]
    BatchedAnswer,
    #[error("the output ended inside a message")]
    Torn,
}

/// The JSON value on a line, which may be a message or a batch.
pub fn parse_line(line: &[u8]) -> Result<Json<'_>, FrameError> {
    let text = str::from_utf8(line).map_err(|_| FrameError::Encoding)?;
    let json = Json::validate(text).map_err(|error| FrameError::Syntax(error.column()))?;
    if is_too_deep(line) { Err(FrameError::TooDeep) } else { Ok(json) }
}

impl<'a> Message<'a> {
    pub fn parse(json: Json<'a>) -> Result<Self, FrameError> {
        if json.kind() != Kind::Object {
            return Err(FrameError::Envelope("it is no object"));
        }
        let envelope = members(Some(json))?;
        let params = members(envelope.get("params"))?;
        if envelope.has_repeated_key() || params.has_repeated_key() {
            return Err(FrameError::RepeatedKey);
        }
        if envelope.string("jsonrpc").as_deref() != Some("2.0") {
            return Err(FrameError::Envelope(r#""jsonrpc" must be "2.0""#));
        }
        let present = |key: &str| envelope.get(key).filter(|value| value.kind() != Kind::Null);
        let id = present("id")
            .map(|id| {
                Id::new(id).ok_or(FrameError::Envelope(r#""id" must be a string or a number"#))
            })
            .transpose()?;
        let method = envelope.string("method").filter(|method| !method.is_empty());
        let is_reply = id.is_some() && envelope.get("result").or(present("error")).is_some();
        if method.is_none() && (present("method").is_some() || !is_reply) {
            return Err(FrameError::Envelope("it needs a method, or an id and a result or error"));
        }
        if present("error").is_some_and(|error| !is_error_object(error)) {
            return Err(FrameError::Envelope(
                r#""error" needs an integer code and a string message"#,
            ));
        }
        let is_tool_call = method.as_deref() == Some("tools/call");
        let arguments = members(params.get("arguments").filter(|_| is_tool_call))?;
        let result = envelope.get("result").filter(|_| present("error").is_none());
        Ok(Self { id, method, params, arguments, result })
    }

    pub fn is_tool_call(&self) -> bool {
        self.method.as_deref() == Some("tools/call")
    }

    /// The id of the request that this message replies to.
    pub fn answered_id(&self) -> Option<&Id> {
        self.id.as_ref().filter(|_| self.method.is_none())
    }

    /// The id of the request that this message cancels.
    pub fn cancelled_id(&self) -> Option<Id> {
        (self.method.as_deref()? == "notifications/cancelled")
            .then(|| Id::new(self.params.get("requestId")?))?
    }
}

/// Collects an object's members. A missing value, or one of another kind, gives an empty object.
fn members(json: Option<Json<'_>>) -> Result<Object<'_>, FrameError> {
    collect(json.unwrap_or(Json::EMPTY_OBJECT).members()).map(Object)
}

/// Collects the members of an object or the items of a batch, unless there are too many.
pub fn collect<T>(parts: impl Iterator<Item = T>) -> Result<Vec<T>, FrameError> {
    let parts: Vec<T> = parts.take(MAX_WIDTH + 1).collect();
    if parts.len() > MAX_WIDTH { Err(FrameError::TooWide) } else { Ok(parts) }
}

/// Whether `error` is an object whose `code` and `message`, where present, have the right types.
fn is_error_object(error: Json<'_>) -> bool {
    error.kind() == Kind::Object
        && error.members().all(|(key, value)| match key.as_ref() {
            "code" => value.text().parse::<i64>().is_ok(),
            "message" => value.kind() == Kind::String,
            _ => true,
        })
}

fn is_too_deep(json: &[u8]) -> bool {
    if json.len() <= 2 * MAX_DEPTH
        || memchr::memchr2_iter(b'[', b'{', json).nth(MAX_DEPTH).is_none()
    {
        return false;
    }
    let (mut depth, mut in_string, mut escaped) = (0usize, false, false);
    json.iter().any(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b'[' | b'{' if !in_string => depth += 1,
            b']' | b'}' if !in_string => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth > MAX_DEPTH
    })
}

/// Removes a leading BOM and trailing blanks, since either makes slop-mcp exit, and adds a missing
/// newline. A clean line is returned unchanged, and a blank line gives `None`.
pub fn cleaned_for_slop_mcp(line: Bytes) -> Option<Bytes> {
    // Leading blanks are harmless, so they stay unless a BOM follows them.
    let rest = line.trim_ascii_start().strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
    let message = rest.trim_ascii_end();
    match &rest[message.len()..] {
        _ if message.is_empty() => None,
        b"\n" | b"\r\n" => Some(line.slice_ref(rest)),
        _ => Some([message, b"\n"].concat().into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_ends_slop_mcp_is_an_error() {
        let deep = format!(
            r#"{{"jsonrpc":"2.0","method":"x","params":{}{}}}"#,
            "[".repeat(10_000),
            "]".repeat(10_000)
        );
        for line in [
            "hello",
            "42",
            r#"{"id":1,"method":"ping"}"#,
            r#"{"jsonrpc":"2.0","id":true,"method":"ping"}"#,
            r#"{"jsonrpc":"2.0","id":1e999,"method":"ping"}"#,
            r#"{"jsonrpc":"2.0","method":""}"#,
            r#"{"jsonrpc":"2.0","id":1,"method":7}"#,
            r#"{"jsonrpc":"2.0","id":null,"error":{"code":1,"message":"x"}}"#,
            r#"{"jsonrpc":"2.0","id":1,"error":{"code":1.5}}"#,
            r#"{"jsonrpc":"2.0","id":1,"method":"ping","error":3}"#,
            r#"{"jsonrpc":"2.0","method":"a"} {"jsonrpc":"2.0","method":"b"}"#,
            &deep,
        ] {
            assert!(parse_line(line.as_bytes()).and_then(Message::parse).is_err(), "{line:.80}");
        }
    }

    #[test]
    fn only_the_outer_levels_are_limited_in_width() {
        let wide = format!("{{{}}}", vec![r#""k":0"#; MAX_WIDTH + 1].join(","));
        let error = |arguments: &str| {
            let line = format!(
                r#"{{"jsonrpc":"2.0","method":"tools/call","params":{{"arguments":{arguments}}}}}"#
            );
            parse_line(line.as_bytes()).and_then(Message::parse).err()
        };
        assert_eq!(error(&wide), Some(FrameError::TooWide));
        assert_eq!(error(&format!(r#"{{"parameters":{wide}}}"#)), None);
    }

    #[test]
    fn brackets_in_strings_are_not_depth() {
        let line = format!(
            r#"{{"jsonrpc":"2.0","method":"x","params":{{"s":"\"{}"}}}}"#,
            "[".repeat(30_000)
        );
        assert!(parse_line(line.as_bytes()).and_then(Message::parse).is_ok());
    }

    #[test]
    fn only_harmful_padding_is_dropped() {
        let clean = |line: &'static [u8]| cleaned_for_slop_mcp(line.into());
        assert_eq!(*clean(b" {}\r\n").unwrap(), *b" {}\r\n");
        assert_eq!(*clean(b"\xef\xbb\xbf{} \t\n").unwrap(), *b"{}\n");
        assert_eq!(*clean(b"{}").unwrap(), *b"{}\n");
        assert_eq!(clean(b"\xef\xbb\xbf \n"), None);
    }
}
