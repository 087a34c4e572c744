//! Finds a frame's id, role and `isError` flag without parsing the whole of a large reply.

use std::fmt;
use std::sync::LazyLock;

use memchr::memmem;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use super::id::Id;
use super::json::Json;

/// How much of a long frame's start is searched for its id, its role and `isError`.
const HEAD_BYTES: usize = 4096;
/// How much of a frame's end is searched for an id or `isError`.
const TAIL_BYTES: usize = 256;
const IS_ERROR: &[u8] = br#""isError""#;
/// The most `"isError"` keys that are tested in one frame. Each test parses the frame up to its
/// key, so testing all of them would take quadratic time if a tool's output repeats the key.
const MAX_IS_ERROR_KEYS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    RequestOrNotification,
    Result,
    Error,
}

/// A frame's id and role. Each is `None` if it was not found in the bytes that were read.
#[derive(Debug, Default)]
pub struct Peek {
    pub id: Option<Id>,
    pub role: Option<Role>,
}

impl Peek {
    /// Reads the frame's members until its id and role are known, or the JSON ends or is invalid.
    pub fn read(frame: &[u8]) -> Self {
        Self::match_usual_result(frame).unwrap_or_else(|| Self::parse_any_frame(frame))
    }

    /// A fast path for the way in which slop-mcp begins a result:
    /// `{"jsonrpc":"2.0","id":7,"result":`. Matching that text is several times quicker than
    /// parsing it, and this runs for every reply.
    fn match_usual_result(frame: &[u8]) -> Option<Self> {
        let rest = frame.strip_prefix(br#"{"jsonrpc":"2.0","id":"#)?;
        let (digits, rest) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
        rest.strip_prefix(br#","result":"#)?;
        let id = Id::new(Json::parse(str::from_utf8(digits).ok()?)?)?;
        Some(Self { id: Some(id), role: Some(Role::Result) })
    }

    fn parse_any_frame(frame: &[u8]) -> Self {
        let mut peek = Self::default();
        // serde returns an error when the visitor stops early, as it does once it has the id and
        // the role. Any error is ignored, because what `peek` holds by then is valid.
        let _ = serde_json::Deserializer::from_slice(frame).deserialize_map(&mut peek);
        peek
    }

    /// Like [`Self::read`], but for an incomplete frame. It reads at most [`HEAD_BYTES`].
    pub fn read_head(start: &[u8]) -> Self {
        // Cut at a delimiter, so that a truncated number is never mistaken for the id.
        let head = &start[..start.len().min(HEAD_BYTES)];
        Self::read(&head[..memchr::memrchr2(b',', b':', head).unwrap_or(0)])
    }
}

impl<'de> Visitor<'de> for &mut Peek {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(key) = map.next_key::<Json<'de>>()? {
            let key = key.string().unwrap_or_default();
            match key.as_ref() {
                "method" => self.role = Some(Role::RequestOrNotification),
                "result" => self.role = self.role.or(Some(Role::Result)),
                "error" => self.role = self.role.or(Some(Role::Error)),
                _ => {}
            }
            if self.id.is_some() && self.role.is_some() {
                break;
            }
            if key == "id" {
                self.id = Id::new(map.next_value()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

/// The first and last bytes of a frame that is too long to keep whole.
#[derive(Default)]
pub struct HeadAndTail {
    head: Vec<u8>,
    tail: Vec<u8>,
    /// The length of the whole frame so far.
    pub length: usize,
}

impl HeadAndTail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.head.extend_from_slice(&bytes[..bytes.len().min(HEAD_BYTES - self.head.len())]);
        self.tail.extend_from_slice(end_of(bytes));
        self.tail.drain(..self.tail.len().saturating_sub(TAIL_BYTES));
        self.length += bytes.len();
    }

    /// Reads the frame's id and role. The id is looked for at both ends of the frame, since MCP's
    /// TypeScript SDK writes it as the last member.
    pub fn peek(&self) -> Peek {
        let last_id = || {
            let members = reopened_from(&self.tail, br#""id""#, "{")?;
            Id::new(Json::parse(&members)?.get("id")?)
        };
        let peek = Peek::read_head(&self.head);
        Peek { id: peek.id.or_else(last_id), ..peek }
    }

    /// Whether the frame is a result with `"isError":true` near its start or its end.
    pub fn is_error_result(&self) -> bool {
        has_error_flag_seen_from_start(&self.head) || has_error_flag_seen_from_end(&self.tail)
    }
}

/// Whether a complete frame, which is known to be a result, has `"isError":true`. The flag is
/// looked for near the frame's end, and among the first [`MAX_IS_ERROR_KEYS`] keys of that name at
/// any depth. Anywhere else it is missed.
pub fn is_error_result(frame: &[u8]) -> bool {
    static FINDER: LazyLock<memmem::Finder<'_>> = LazyLock::new(|| memmem::Finder::new(IS_ERROR));
    FINDER.find(frame).is_some()
        && (has_error_flag_seen_from_end(frame) || has_error_flag_seen_from_start(frame))
}

fn has_error_flag_seen_from_start(head: &[u8]) -> bool {
    // An `isError` nested in a tool's output must not count. To test a key's depth, the text before
    // it is completed with `"":0}}`. That gives valid JSON only if the key is two objects deep, as
    // in `{"result":{"":0}}`.
    let is_true_in_result = |at: usize| {
        let after = head[at + IS_ERROR.len()..].trim_ascii_start().strip_prefix(b":");
        after.is_some_and(|value| value.trim_ascii_start().starts_with(b"true"))
            && Json::parse(&(String::from_utf8_lossy(&head[..at]) + r#""":0}}"#)).is_some()
    };
    memmem::find_iter(head, IS_ERROR).take(MAX_IS_ERROR_KEYS).any(is_true_in_result)
}

fn has_error_flag_seen_from_end(frame: &[u8]) -> bool {
    reopened_from(end_of(frame), IS_ERROR, r#"{"result":{"#).is_some_and(|members| {
        let flag = Json::parse(&members).and_then(|frame| frame.get("result")?.get("isError"));
        flag.is_some_and(Json::is_true)
    })
}

fn end_of(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len().saturating_sub(TAIL_BYTES)..]
}

/// Finds the last occurrence of `key` in `tail`, and replaces everything before it with `opening`:
/// `…,"id":3}` becomes `{"id":3}`. The result parses only if the key's depth in the frame equals
/// the number of `{` in `opening`.
fn reopened_from(tail: &[u8], key: &[u8], opening: &str) -> Option<String> {
    let at = memmem::rfind(tail, key)?;
    Some(format!("{opening}{}", String::from_utf8_lossy(&tail[at..])))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(peek: Peek) -> Option<String> {
        peek.id.map(|id| id.text().to_owned())
    }

    #[test]
    fn reading_stops_at_the_payload() {
        let peek = Peek::read(br#"{"jsonrpc":"2.0","id":7,"result":{not json"#);
        assert_eq!(peek.role, Some(Role::Result));
        assert_eq!(id(peek).unwrap(), "7");
    }

    #[test]
    fn the_usual_start_of_a_result_reads_as_it_would_if_parsed() {
        for written_id in ["7", "0", "007", "", "-1", "1.5", "1e2", r#""7""#, &"9".repeat(400)] {
            for rest in [r#","result":{}}"#, r#","error":{}}"#, r#","results":1}"#, ",", ""] {
                let frame = format!(r#"{{"jsonrpc":"2.0","id":{written_id}{rest}"#);
                let [quick, parsed] =
                    [Peek::read, Peek::parse_any_frame].map(|read| read(frame.as_bytes()));
                assert_eq!((quick.role, id(quick)), (parsed.role, id(parsed)), "{frame}");
            }
        }
        assert!(Peek::match_usual_result(br#"{"jsonrpc":"2.0","id":7,"result":"#).is_some());
    }

    #[test]
    fn an_id_in_the_payload_is_not_the_frames() {
        let after = |end: &str| {
            let mut ends = HeadAndTail::default();
            ends.push(&[b'x'; 5000]);
            ends.push(end.as_bytes());
            id(ends.peek())
        };
        assert_eq!(after("\"},\"id\":3,\"jsonrpc\":\"2.0\"}\n").unwrap(), "3");
        assert_eq!(after("\",\"id\":3}}\n"), None);
    }

    #[test]
    fn only_the_results_own_flag_is_an_error() {
        let long = format!(r#""content":"{}""#, "x".repeat(50_000));
        for (members, is_error) in [
            (format!(r#"{long},"isError":true"#), true),
            (format!(r#""isError" : true,{long}"#), true),
            (format!(r#""isError":false,{long}"#), false),
            (format!(r#""a":{{"isError":true}},{long},"b":{{"isError":true}}"#), false),
        ] {
            let frame = format!(r#"{{"id":1,"result":{{{members}}}}}"#).into_bytes();
            let mut ends = HeadAndTail::default();
            frame.chunks(1000).for_each(|chunk| ends.push(chunk));
            assert_eq!([is_error_result(&frame), ends.is_error_result()], [is_error; 2]);
        }
    }
}
