//! What a conversation has tried already, so that a refusal does not repeat advice that failed.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::slop::Target;
use crate::slop::suggestion::Suggestion;

const MAX_ATTEMPTS: usize = 1024;

#[derive(Clone, Copy, Hash)]
pub enum Attempt<'a> {
    /// The conversation made this suggested call. A request for a tool's schema counts only if the
    /// reply lacked that schema.
    Made(&'a Suggestion),
    /// The conversation called this wrong name, and was told which tool it may have meant.
    Misnamed(&'a Target),
    /// A refusal offered this tool as one that a wrong name may have meant. It showed the tool in
    /// one line, with its keys but not their types.
    Offered(&'a Target),
    /// The conversation called this tool, and was told of faults in these keys.
    Misfitted(&'a Target, &'a [String]),
}

/// The latest attempts. Only their hashes are kept, since a name can have any length.
#[derive(Default)]
pub struct Attempts {
    oldest_first: VecDeque<u64>,
}

impl Attempts {
    pub fn contains(&self, attempt: Attempt<'_>) -> bool {
        self.oldest_first.contains(&hash(attempt))
    }

    pub fn note(&mut self, attempt: Attempt<'_>) {
        self.forget(attempt);
        if self.oldest_first.len() == MAX_ATTEMPTS {
            self.oldest_first.pop_front();
        }
        self.oldest_first.push_back(hash(attempt));
    }

    pub fn forget(&mut self, attempt: Attempt<'_>) {
        let forgotten = hash(attempt);
        self.oldest_first.retain(|kept| *kept != forgotten);
    }
}

fn hash(attempt: Attempt<'_>) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(attempt)
}
