//! Request ids, which are echoed as written and matched by value.

use super::json::{Json, Kind, quote};

/// An id as the sender wrote it: a string or a finite number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Id(Box<str>);

/// An id's value, by which a reply is matched to its request. `1e2` and `100` have the same key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum IdKey {
    Number(i64),
    Text(Box<str>),
}

impl Id {
    pub fn new(json: Json<'_>) -> Option<Self> {
        let valid = json.kind() == Kind::String || json.number().is_some_and(f64::is_finite);
        valid.then(|| Self(json.text().into()))
    }

    pub fn from_string(text: &str) -> Self {
        Self(quote(text).into())
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    pub fn key(&self) -> IdKey {
        match self.0.parse::<f64>() {
            // slop-mcp reads an id as a float and truncates it, so its reply to the id 1.9 has the
            // id 1. The key is truncated too, so that the two still match.
            Ok(number) if number.abs() < i64::MAX as f64 => IdKey::Number(number as i64),
            // slop-mcp answers an id outside the range of `i64`, such as `1e30`, with `i64::MIN`.
            Ok(_) => IdKey::Number(i64::MIN),
            Err(_) => {
                let text = Json::parse(&self.0).and_then(Json::string);
                IdKey::Text(text.unwrap_or_default().into())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(text: &str) -> Option<IdKey> {
        Id::new(Json::parse(text).unwrap()).map(|id| id.key())
    }

    #[test]
    fn ids_match_as_slop_mcp_answers_them() {
        for (asked, answered) in [
            (r#""\u0041""#, r#""A""#),
            ("1.9", "1"),
            ("1e2", "100"),
            ("9007199254740993", "9007199254740992"),
            ("1e30", "-9223372036854775808"),
        ] {
            assert_eq!(key(asked).unwrap(), key(answered).unwrap());
        }
        assert_ne!(key("1"), key(r#""1""#));
    }

    #[test]
    fn only_strings_and_finite_numbers_are_ids() {
        for text in ["true", "null", "[1]", "1e999"] {
            assert_eq!(key(text), None);
        }
    }
}
