//! Refusals after which the same conversation ran the same tool with success.

use std::collections::HashMap;

use super::table::Key;
use crate::audit::fields::{Decision, Outcome};
use crate::audit::record::{Call, CallResult};

/// How many refusals may wait for a retry, and how many retries for their result.
const MAX_WAITING: usize = 100_000;

#[derive(Default)]
pub struct Retries {
    pub recovered: u64,
    pub is_truncated: bool,
    /// For each conversation and tool, the number of refusals since the tool last ran with success.
    refusals: HashMap<Key, u64>,
    /// For each running request, the keys of `refusals` that count as recovered if it succeeds.
    open: HashMap<Key, Vec<Key>>,
    open_entries: usize,
}

impl Retries {
    pub fn add_call(&mut self, guard: &str, call: &Call<'_>) {
        // A full table holds mostly old refusals that will never be retried, so it is emptied.
        if self.refusals.len().max(self.open_entries) >= MAX_WAITING {
            *self = Self { recovered: self.recovered, is_truncated: true, ..Self::default() };
        }
        let attempt = Key::of((guard, call.conversation, &call.server, &call.tool));
        if call.decision == Decision::Refused {
            *self.refusals.entry(attempt).or_default() += 1;
        } else if let Some(id) = &call.id
            && self.refusals.contains_key(&attempt)
        {
            self.open.entry(Key::of((guard, id))).or_default().push(attempt);
            self.open_entries += 1;
        }
    }

    pub fn add_result(&mut self, guard: &str, result: &CallResult<'_>) {
        for attempt in self.open.remove(&Key::of((guard, &result.id))).unwrap_or_default() {
            self.open_entries -= 1;
            if result.outcome == Outcome::Ok {
                self.recovered += self.refusals.remove(&attempt).unwrap_or(0);
            }
        }
    }
}
