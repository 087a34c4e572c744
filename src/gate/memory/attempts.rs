//! What a conversation has tried already, so that a refusal does not repeat advice that failed.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::slop::Target;
use crate::slop::suggestion::Suggestion;

const MAX_ATTEMPTS: usize = 1024;

#[derive(Clone, Debug, Hash)]
pub enum Attempt {
    /// The conversation has made this discovery request, so suggesting it again would not help. A
    /// successful request for one tool's schema is not remembered, because it is worth repeating if
    /// the schema changes.
    Made(Suggestion),
    /// The conversation called this wrong name, and was told which tool it may have meant.
    Misnamed(Target),
    /// A refusal offered this tool in place of a wrong name, with its keys if the catalog had them.
    /// Under `assist`, a call of the tool may then run if it fits the schema.
    Offered(Target),
    /// The conversation called this tool, and was refused for faults in these keys.
    WrongKeys(Target, Vec<String>),
}

/// The latest attempts. Only their hashes are kept, since a name can have any length.
#[derive(Default)]
pub struct Attempts {
    oldest_first: VecDeque<u64>,
}

impl Attempts {
    pub fn contains(&self, attempt: &Attempt) -> bool {
        self.oldest_first.contains(&hash(attempt))
    }

    pub fn note(&mut self, attempt: &Attempt) {
        self.forget(attempt);
        if self.oldest_first.len() == MAX_ATTEMPTS {
            self.oldest_first.pop_front();
        }
        self.oldest_first.push_back(hash(attempt));
    }

    pub fn forget(&mut self, attempt: &Attempt) {
        let forgotten = hash(attempt);
        self.oldest_first.retain(|kept| *kept != forgotten);
    }
}

fn hash(attempt: &Attempt) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(attempt)
}
