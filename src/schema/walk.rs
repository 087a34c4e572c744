//! What the walk over keys and the walk over values share.
//!
//! Both read the parameters straight from their text, and keep nothing for a key or an item. So
//! the memory that they take does not grow with a call.

use super::problem::{Problems, Segment};
use super::reader::Reader;
use crate::slop::script;
use crate::wire::json::Json;

/// JSON in a string is decoded into a copy. Within such a copy, a longer string is not decoded.
const MAX_NESTED_STRING_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// An open object takes keys that it does not declare.
    Ordinary,
    /// For an agent that has not seen the schema, so that any undeclared key is a guess.
    EveryKeyDeclared,
    /// For a command-line tool. slop-mcp checks its values, and places positional arguments.
    KeysOnly,
}

/// Where the parameters were written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Call,
    /// Some values are known only once the script runs.
    Script,
}

pub struct Walk<'s> {
    pub reader: Reader<'s>,
    pub mode: Mode,
    pub problems: Problems<'s>,
    /// The first few keys that only an open schema lets in, where the mode asks for them.
    pub undeclared: Vec<Vec<Segment>>,
    /// The walk over values saw that every key is declared and holds no others, as in most calls.
    pub has_only_plain_keys: bool,
    origin: Origin,
    is_in_string: bool,
}

impl<'s> Walk<'s> {
    pub fn new(reader: Reader<'s>, mode: Mode, origin: Origin) -> Self {
        let problems = Problems::default();
        Self {
            reader,
            mode,
            problems,
            undeclared: Vec::new(),
            has_only_plain_keys: false,
            origin,
            is_in_string: false,
        }
    }

    pub fn is_computed(&self, value: Json<'_>) -> bool {
        self.origin == Origin::Script && script::is_computed(value)
    }

    pub fn can_hold_keys(&self, value: Json<'_>) -> bool {
        match value.text().as_bytes() {
            [b'{' | b'[', ..] => true,
            [b'"', text @ ..] => matches!(text.trim_ascii_start(), [b'{' | b'[' | b'\\', ..]),
            _ => self.mode == Mode::EveryKeyDeclared && self.is_computed(value),
        }
    }

    /// Gives `visit` the JSON that the string `value` holds, if it holds any.
    pub fn decode<T>(
        &mut self,
        value: Json<'_>,
        visit: impl FnOnce(&mut Self, Json<'_>) -> T,
    ) -> Decoded<T> {
        if self.is_in_string && value.text().len() > MAX_NESTED_STRING_BYTES {
            self.reader.give_up();
            return Decoded::TooLong;
        }
        self.reader.spend_on_copy(value.text());
        let text = value.string();
        let Some(decoded) = text.as_deref().and_then(Json::parse) else { return Decoded::NoJson };
        let was_in_string = std::mem::replace(&mut self.is_in_string, true);
        let result = visit(self, decoded);
        self.is_in_string = was_in_string;
        Decoded::Visited(result)
    }
}

pub enum Decoded<T> {
    Visited(T),
    NoJson,
    TooLong,
}
