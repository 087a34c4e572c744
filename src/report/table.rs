//! Tables of bounded size, which limit the summary's memory however long the log is.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::num::NonZeroUsize;

use crate::text::clip;

const MAX_NAME_CHARACTERS: usize = 128;
/// How many calls the report remembers, to match each with its result and its retry. Those are
/// close together in a log, so forgetting older calls loses little.
pub const REMEMBERED_CALLS: NonZeroUsize = NonZeroUsize::new(10_000).unwrap();

/// A hash that stands in for an id, such as a guard's id or a pair of server and tool names. Unlike
/// the strings themselves, it can be stored and looked up without allocating.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct IdHash(u64);

impl IdHash {
    pub fn of(id: impl Hash) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::new().hash_one(id))
    }
}

pub struct Table<Row, const MAX_ROWS: usize> {
    rows: HashMap<IdHash, Row>,
    /// Whether a row was left out for lack of room.
    pub is_truncated: bool,
}

impl<Row, const MAX_ROWS: usize> Default for Table<Row, MAX_ROWS> {
    fn default() -> Self {
        Self { rows: HashMap::new(), is_truncated: false }
    }
}

impl<Row, const MAX_ROWS: usize> Table<Row, MAX_ROWS> {
    /// Returns the row for `hash`, adding it if it is new, or `None` if a new row does not fit.
    pub fn row(&mut self, hash: IdHash, new_row: impl FnOnce() -> Row) -> Option<&mut Row> {
        if self.rows.len() < MAX_ROWS {
            return Some(self.rows.entry(hash).or_insert_with(new_row));
        }
        let row = self.rows.get_mut(&hash);
        self.is_truncated |= row.is_none();
        row
    }

    pub fn get(&self, hash: IdHash) -> Option<&Row> {
        self.rows.get(&hash)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.values()
    }

    pub fn into_rows(self) -> Vec<Row> {
        self.rows.into_values().collect()
    }
}

pub fn clipped(name: &str) -> String {
    clip(name, MAX_NAME_CHARACTERS).into_owned()
}
