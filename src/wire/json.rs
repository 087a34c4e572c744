//! JSON read one level at a time, without copying.
//!
//! `serde_json::Value` rejects lone surrogates, `1e999` and deep nesting, and hides repeated keys.
//! slop-mcp runs calls that contain any of those, so the guard has to be able to read them.

use std::borrow::Cow;
use std::fmt;

use bytes::Bytes;
use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, Visitor};
use serde_json::value::RawValue;

use super::parts::{find_quote_or_backslash, parts};

/// The text of one valid JSON value.
#[derive(Clone, Copy, Debug)]
pub struct Json<'a>(&'a str);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Null,
    Boolean,
    Number,
    String,
    Array,
    Object,
}

/// An object's members in order, repeated keys included.
#[derive(Clone, Debug, Default)]
pub struct Object<'a>(pub Vec<(Cow<'a, str>, Json<'a>)>);

/// A [`Json`] without a lifetime. It keeps its frame's buffer alive instead of copying from it.
#[derive(Clone, Debug)]
pub struct SharedJson(Bytes);

impl SharedJson {
    /// Keeps `json` by sharing the buffer of `frame`. Panics if `json` is not a slice of `frame`.
    pub fn within(frame: &Bytes, json: Json<'_>) -> Self {
        Self(frame.slice_ref(json.0.as_bytes()))
    }

    pub fn json(&self) -> Json<'_> {
        Json(str::from_utf8(&self.0).unwrap_or("null"))
    }
}

impl<'a> Json<'a> {
    pub const EMPTY_OBJECT: Self = Self("{}");

    pub fn parse(text: &'a str) -> Option<Self> {
        Self::validate(text).ok()
    }

    pub fn validate(text: &'a str) -> serde_json::Result<Self> {
        // This reads into `IgnoredAny`, because a `RawValue` would check the text twice.
        serde_json::from_str::<IgnoredAny>(text)?;
        Ok(Self(text.trim_ascii()))
    }

    pub fn text(self) -> &'a str {
        self.0
    }

    pub fn kind(self) -> Kind {
        match self.0.as_bytes().first() {
            Some(b'{') => Kind::Object,
            Some(b'[') => Kind::Array,
            Some(b'"') => Kind::String,
            Some(b't' | b'f') => Kind::Boolean,
            Some(b'n') => Kind::Null,
            _ => Kind::Number,
        }
    }

    /// Whether this is null, or a string, array or object that holds nothing.
    pub fn is_empty(self) -> bool {
        match self.kind() {
            Kind::Null => true,
            Kind::String => self.0.len() == 2,
            Kind::Array | Kind::Object => self.0[1..].trim_ascii_start().len() == 1,
            Kind::Boolean | Kind::Number => false,
        }
    }

    pub fn is_true(self) -> bool {
        self.0 == "true"
    }

    /// A number's value, which is infinite if the number is too large for a float.
    pub fn number(self) -> Option<f64> {
        self.0.parse().ok()
    }

    /// A string's value. A lone surrogate becomes U+FFFD, as it does in slop-mcp.
    pub fn string(self) -> Option<Cow<'a, str>> {
        let inner = self.0.strip_prefix('"')?.strip_suffix('"')?;
        if find_quote_or_backslash(inner.as_bytes()) == inner.len() {
            return Some(inner.into());
        }
        let mut reader = serde_json::Deserializer::from_str(self.0);
        reader.deserialize_bytes(Lossy).ok().map(Cow::Owned)
    }

    /// Iterates lazily over an object's members. Any other kind of value has none.
    pub fn members(self) -> impl Iterator<Item = (Cow<'a, str>, Self)> + Clone {
        let mut parts = self.parts('{');
        std::iter::from_fn(move || Some((parts.next()?.string()?, parts.next()?)))
    }

    /// Iterates lazily over an array's items. Any other kind of value has none.
    pub fn items(self) -> impl Iterator<Item = Self> + Clone {
        self.parts('[')
    }

    /// The last value under `key`. [`Object`] is quicker where several keys are wanted.
    pub fn get(self, key: &str) -> Option<Self> {
        self.members().filter(|(name, _)| name == key).last().map(|(_, value)| value)
    }

    /// This text with `part` replaced by `new`, or `None` if `part` is not a slice of this text.
    pub fn replace(self, part: Json<'_>, new: &str) -> Option<String> {
        let start = part.0.as_ptr().addr().checked_sub(self.0.as_ptr().addr())?;
        Some([self.0.get(..start)?, new, self.0.get(start + part.0.len()..)?].concat())
    }

    fn parts(self, opening: char) -> impl Iterator<Item = Self> + Clone {
        parts(self.0.strip_prefix(opening).unwrap_or_default()).map(Self)
    }

    pub fn object(self) -> Option<Object<'a>> {
        (self.kind() == Kind::Object).then(|| Object(self.members().collect()))
    }
}

impl<'a> Object<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        Json::parse(text)?.object()
    }

    /// The last value under `key`.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        let (_, value) = self.0.iter().rev().find(|(name, _)| name == key)?;
        Some(*value)
    }

    pub fn string(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.string()
    }

    pub fn object(&self, key: &str) -> Option<Self> {
        self.get(key)?.object()
    }

    /// The objects in the array under `key`. The result is empty if there is no such array.
    pub fn objects(&self, key: &str) -> Vec<Self> {
        self.get(key).into_iter().flat_map(Json::items).filter_map(Json::object).collect()
    }

    pub fn has_repeated_key(&self) -> bool {
        let mut keys: Vec<&str> = self.0.iter().map(|(key, _)| key.as_ref()).collect();
        keys.sort_unstable();
        keys.windows(2).any(|pair| pair[0] == pair[1])
    }
}

impl Kind {
    /// The kind's name for use in a message, such as "an array".
    pub fn with_article(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Boolean => "a boolean",
            Self::Number => "a number",
            Self::String => "a string",
            Self::Array => "an array",
            Self::Object => "an object",
        }
    }
}

/// `text` as a JSON string.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

impl<'de: 'a, 'a> Deserialize<'de> for Json<'a> {
    fn deserialize<D: Deserializer<'de>>(reader: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(reader).map(|raw| Self(raw.get()))
    }
}

/// Reads a JSON string that may hold lone surrogates, which serde accepts only as bytes.
struct Lossy;

impl Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a string")
    }

    fn visit_bytes<E: Error>(self, bytes: &[u8]) -> Result<String, E> {
        // serde gives a lone surrogate as three invalid bytes, of which the first is 0xED. That
        // byte becomes U+FFFD and the other two are dropped, so each surrogate gives one character.
        let mut text = String::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            text.push_str(chunk.valid());
            if chunk.invalid().first() == Some(&0xed) {
                text.push(char::REPLACEMENT_CHARACTER);
            }
        }
        Ok(text)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    #[test]
    fn what_value_rejects_is_readable() {
        let deep = format!("{}{}", "[".repeat(500), "]".repeat(500));
        let text = format!(r#"{{"\ud83d!":"a\ud83d\ude00\udc00","n":1e999,"deep":{deep}}}"#);
        let object = Object::parse(&text).unwrap();
        assert_eq!(object.string("\u{fffd}!").unwrap(), "a😀\u{fffd}");
        assert_eq!(object.get("n").unwrap().number(), Some(f64::INFINITY));
        assert_eq!(object.get("deep").unwrap().kind(), Kind::Array);
    }

    #[test]
    fn members_and_items_are_what_serde_reads() {
        let text = r#"{ "a\\" : [1 , -2e3,"]\"",{"}":[[]]}, null ] ,"":{} , "é":true}"#;
        let json = Json::parse(text).unwrap();
        let by_serde: BTreeMap<Cow<'_, str>, Json<'_>> = serde_json::from_str(text).unwrap();
        let texts = |(key, value): (Cow<'_, str>, Json<'_>)| format!("{key}={}", value.text());
        let members = BTreeMap::from_iter(json.members());
        assert!(members.into_iter().map(texts).eq(by_serde.into_iter().map(texts)));
        let items = json.members().next().unwrap().1.items().map(Json::text);
        assert!(items.eq(["1", "-2e3", r#""]\"""#, r#"{"}":[[]]}"#, "null"]));
        assert_eq!(json.items().count(), 0);
    }

    #[test]
    fn keys_repeat_by_value() {
        assert!(Object::parse(r#"{"a":1,"b":2,"\u0061":3}"#).unwrap().has_repeated_key());
        assert!(!Object::parse(r#"{"a":1,"A":2}"#).unwrap().has_repeated_key());
    }
}
