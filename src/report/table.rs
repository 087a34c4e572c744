//! Tables of bounded size, which keep the report's memory flat however long the log is.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use crate::text::clip;

const MAX_NAME_CHARACTERS: usize = 128;
const GENERATION_SIZE: usize = 10_000;

/// A hash of the names that identify a row. Looking a row up by it allocates nothing.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key(u64);

impl Key {
    pub fn of(names: impl Hash) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::new().hash_one(names))
    }
}

pub struct Table<Row, const MAX_ROWS: usize> {
    rows: HashMap<Key, Row>,
    /// A row was left out for lack of room.
    pub is_truncated: bool,
}

impl<Row, const MAX_ROWS: usize> Default for Table<Row, MAX_ROWS> {
    fn default() -> Self {
        Self { rows: HashMap::new(), is_truncated: false }
    }
}

impl<Row, const MAX_ROWS: usize> Table<Row, MAX_ROWS> {
    /// The row under `key`, which is added if it is new and there is room.
    pub fn row(&mut self, key: Key, new_row: impl FnOnce() -> Row) -> Option<&mut Row> {
        if self.rows.len() < MAX_ROWS {
            return Some(self.rows.entry(key).or_insert_with(new_row));
        }
        let row = self.rows.get_mut(&key);
        self.is_truncated |= row.is_none();
        row
    }

    pub fn get(&self, key: Key) -> Option<&Row> {
        self.rows.get(&key)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.values()
    }

    pub fn into_rows(self) -> Vec<Row> {
        self.rows.into_values().collect()
    }
}

/// A map that forgets old entries, used to match up the records of one request. An entry is kept
/// for at least [`GENERATION_SIZE`] further insertions. That is enough, because one request's
/// records stand close together in a log.
#[derive(Default)]
pub struct Recent<T> {
    newer: HashMap<Key, T>,
    older: HashMap<Key, T>,
}

impl<T> Recent<T> {
    /// Inserts `value`, and returns the old entries that were dropped to make room for it.
    pub fn insert(&mut self, key: Key, value: T) -> Vec<T> {
        let mut forgotten = Vec::new();
        if self.newer.len() >= GENERATION_SIZE {
            forgotten.extend(self.older.drain().map(|(_, value)| value));
            std::mem::swap(&mut self.older, &mut self.newer);
        }
        self.newer.insert(key, value);
        forgotten
    }

    pub fn get_mut(&mut self, key: Key) -> Option<&mut T> {
        self.newer.get_mut(&key).or_else(|| self.older.get_mut(&key))
    }

    pub fn remove(&mut self, key: Key) -> Option<T> {
        self.newer.remove(&key).or_else(|| self.older.remove(&key))
    }

    pub fn values(&self) -> impl Iterator<Item = &T> {
        self.older.values().chain(self.newer.values())
    }
}

/// A name cut to the length that a row keeps.
pub fn clipped(name: &str) -> String {
    clip(name, MAX_NAME_CHARACTERS).into_owned()
}
