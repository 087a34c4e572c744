//! What the gate remembers from one call to the next.

pub mod conversations;
pub mod ledger;
