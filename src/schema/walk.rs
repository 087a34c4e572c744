//! The state that the two walks over a call's parameters share. One walk checks the values, and the
//! other looks for keys that the schema does not declare.
//!
//! Both read the parameters straight from their text, and store nothing per key or item.

use super::problem::{Problems, Segment};
use super::reader::Reader;
use crate::slop::script;
use crate::wire::json::Json;

/// A string parameter can hold JSON, as `"{\"a\":1}"` does, and that JSON can hold more such
/// strings. Decoding a string copies it, so to bound memory, the inner strings are decoded only if
/// they are at most this long. The outermost string has no limit.
const MAX_NESTED_STRING_BYTES: usize = 64 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// An undeclared key is a fault, unless the object is open: its schema declares no keys, or
    /// explicitly permits others. Even an open object may refuse a twin (see `Openness`).
    Ordinary,
    /// Like `Ordinary`, but an undeclared key in an open object gives `Fit::UndeclaredKeys`. The
    /// gate uses this mode for a blind call, where such a key can only be a guess.
    EveryKeyDeclared,
    /// Only keys are checked. This is for the tools of the built-in server `cli`, since slop-mcp
    /// itself checks their values and assigns their positional arguments.
    KeysOnly,
}

/// Where the parameters were written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    ExecuteTool,
    /// In a script, where some values are known only once it runs.
    Script,
}

pub struct Walk<'s> {
    pub reader: Reader<'s>,
    pub mode: Mode,
    pub problems: Problems<'s>,
    /// Under `Mode::EveryKeyDeclared`, the paths of the first few undeclared keys in open objects.
    pub undeclared: Vec<Vec<Segment>>,
    /// The walk over values sets this if all top-level keys are declared and no value can hold
    /// further keys, as in most calls. The walk over keys is then skipped.
    pub are_all_keys_checked: bool,
    origin: Origin,
    is_in_decoded_json: bool,
}

impl<'s> Walk<'s> {
    pub fn new(reader: Reader<'s>, mode: Mode, origin: Origin) -> Self {
        let problems = Problems::default();
        Self {
            reader,
            mode,
            problems,
            undeclared: Vec::new(),
            are_all_keys_checked: false,
            origin,
            is_in_decoded_json: false,
        }
    }

    /// Runs `check` and returns the problems that it finds. They count against the call only if the
    /// caller appends them to `problems`.
    pub fn problems_of(&mut self, check: impl FnOnce(&mut Self)) -> Problems<'s> {
        let part = self.problems.next_part();
        let earlier = std::mem::replace(&mut self.problems, part);
        check(self);
        std::mem::replace(&mut self.problems, earlier)
    }

    pub fn is_computed(&self, value: Json<'_>) -> bool {
        self.origin == Origin::Script && script::is_computed(value)
    }

    /// Whether the walk over keys has to look into `value`: an object, an array, or a string that
    /// may hold either as JSON. Under `Mode::EveryKeyDeclared`, a value that a script computes
    /// counts too, since it could hold any keys.
    pub fn can_hold_keys(&self, value: Json<'_>) -> bool {
        match value.text().as_bytes() {
            [b'{' | b'[', ..] => true,
            [b'"', text @ ..] => matches!(text.trim_ascii_start(), [b'{' | b'[' | b'\\', ..]),
            _ => self.mode == Mode::EveryKeyDeclared && self.is_computed(value),
        }
    }

    /// Parses the content of the string `value` as JSON, and returns what `accepts` says of that
    /// JSON. Content that is not JSON gives false. A string over `MAX_NESTED_STRING_BYTES`, within
    /// JSON that was itself decoded, gives true without being checked.
    pub fn with_decoded_json(
        &mut self,
        value: Json<'_>,
        accepts: impl FnOnce(&mut Self, Json<'_>) -> bool,
    ) -> bool {
        if self.is_in_decoded_json && value.text().len() > MAX_NESTED_STRING_BYTES {
            self.reader.mark_incomplete();
            return true;
        }
        self.reader.spend_on_copy(value.text());
        let text = value.string();
        let Some(decoded) = text.as_deref().and_then(Json::parse) else { return false };
        let was_in_decoded_json = std::mem::replace(&mut self.is_in_decoded_json, true);
        let is_accepted = accepts(self, decoded);
        self.is_in_decoded_json = was_in_decoded_json;
        is_accepted
    }
}
