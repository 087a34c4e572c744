//! What the gate remembers from one call to the next.
//!
//! What the guard knows and what a conversation was shown are two facts. The [`catalog`] holds the
//! first, once for the process. Each conversation has a [`ledger`] for the second.

pub mod attempts;
pub mod catalog;
pub mod conversations;
pub mod definition;
pub mod ledger;
