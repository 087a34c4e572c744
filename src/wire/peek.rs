//! What the two ends of a frame tell without reading what lies between.

use std::fmt;

use memchr::memmem;
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use super::id::Id;
use super::json::{Json, Object};

/// How much of a frame's start is searched for its envelope.
const HEAD_BYTES: usize = 4096;
/// How much of a frame's end is searched for an id or `isError`.
const TAIL_BYTES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A request or a notification.
    Call,
    Result,
    Error,
}

/// As much of an envelope as could be read.
#[derive(Debug, Default)]
pub struct Peek {
    pub id: Option<Id>,
    pub role: Option<Role>,
}

impl Peek {
    /// Reads members until the id and the role are known, or the text fails or ends.
    pub fn at(frame: &[u8]) -> Self {
        let mut peek = Self::default();
        // Stopping early is an error to serde; what was read until then stands.
        let _ = serde_json::Deserializer::from_slice(frame).deserialize_map(&mut peek);
        peek
    }

    /// The same for the first part of a long frame, in constant time.
    pub fn at_start(start: &[u8]) -> Self {
        // Cut at a delimiter, so that half a number is never taken for the id.
        let head = &start[..start.len().min(HEAD_BYTES)];
        Self::at(&head[..memchr::memrchr2(b',', b':', head).unwrap_or(0)])
    }

    /// Adds an id that stands last, where the TypeScript SDK puts it.
    pub fn with_tail(mut self, tail: &Tail) -> Self {
        self.id = self.id.or_else(|| tail.id());
        self
    }

    pub fn is_reply(&self) -> bool {
        matches!(self.role, Some(Role::Result | Role::Error))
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
                "method" => self.role = Some(Role::Call),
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

/// The last bytes of a frame that passes in chunks.
#[derive(Default)]
pub struct Tail(Vec<u8>);

impl Tail {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(end_of(bytes));
        self.0.drain(..self.0.len().saturating_sub(TAIL_BYTES));
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn id(&self) -> Option<Id> {
        let members = closing(&self.0, br#""id""#, "{")?;
        Id::new(Object::parse(&members).ok()?.get("id")?)
    }
}

/// Whether a result ends by saying `isError`, which is where slop-mcp puts it.
pub fn ends_as_error(frame: &[u8]) -> bool {
    closing(end_of(frame), br#""isError""#, r#"{"result":{"#).is_some_and(|members| {
        let flag = Object::parse(&members).ok().and_then(|it| it.object("result")?.get("isError"));
        flag.is_some_and(Json::is_true)
    })
}

fn end_of(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.len().saturating_sub(TAIL_BYTES)..]
}

/// `opening` and the tail from its last `key`. That parses only if the key is at that depth.
fn closing(tail: &[u8], key: &[u8], opening: &str) -> Option<String> {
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
        let peek = Peek::at(br#"{"jsonrpc":"2.0","id":7,"result":{not json"#);
        assert_eq!(peek.role, Some(Role::Result));
        assert_eq!(id(peek).unwrap(), "7");
    }

    #[test]
    fn an_id_in_the_payload_is_not_the_frames() {
        let after = |end: &str| {
            let mut tail = Tail::default();
            tail.push(&[b'x'; 1000]);
            tail.push(end.as_bytes());
            id(Peek::default().with_tail(&tail))
        };
        assert_eq!(after("\"},\"id\":3,\"jsonrpc\":\"2.0\"}\n").unwrap(), "3");
        assert_eq!(after("\",\"id\":3}}\n"), None);
    }

    #[test]
    fn only_the_results_own_flag_is_an_error() {
        assert!(ends_as_error(br#"{"id":1,"result":{"content":[],"isError":true}}"#));
        assert!(!ends_as_error(br#"{"id":1,"result":{"content":[],"isError":false}}"#));
        assert!(!ends_as_error(br#"{"id":1,"result":{"structuredContent":{"isError":true}}}"#));
    }
}
