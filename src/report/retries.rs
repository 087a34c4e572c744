//! Counts the refusals that the agent recovered from: the same conversation later ran the same tool
//! with success.

use std::collections::HashSet;

use super::table::{Key, Recent};
use crate::audit::fields::{Decision, Outcome};
use crate::audit::record::{Call, CallResult};

#[derive(Default)]
pub struct Retries {
    pub recovered: u64,
    /// For each conversation and tool, the number of refusals since the tool last ran with success.
    refusals: Recent<u64>,
    /// For each running request, the keys of `refusals` that count as recovered if it succeeds.
    running: Recent<HashSet<Key>>,
}

impl Retries {
    pub fn add_call(&mut self, guard: &str, call: &Call<'_>) {
        let attempt = Key::of((guard, call.conversation, &call.server, &call.tool));
        if call.decision == Decision::Refused {
            let earlier = self.refusals.remove(attempt).unwrap_or(0);
            self.refusals.insert(attempt, earlier + 1);
        } else if let Some(id) = &call.id
            && self.refusals.get_mut(attempt).is_some()
        {
            let request = Key::of((guard, id));
            let mut attempts = self.running.remove(request).unwrap_or_default();
            attempts.insert(attempt);
            self.running.insert(request, attempts);
        }
    }

    pub fn add_result(&mut self, guard: &str, result: &CallResult<'_>) {
        let attempts = self.running.remove(Key::of((guard, &result.id)));
        for attempt in attempts.filter(|_| result.outcome == Outcome::Ok).unwrap_or_default() {
            self.recovered += self.refusals.remove(attempt).unwrap_or(0);
        }
    }
}
