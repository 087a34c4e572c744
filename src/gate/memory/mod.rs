//! What the gate remembers from one call to the next.
//!
//! The guard may know a schema that a conversation was never shown, so the two are kept apart. One
//! [`catalog`] holds what the guard knows, and each conversation's [`ledger`] what it was shown.

pub mod attempts;
pub mod catalog;
pub mod conversations;
pub mod definition;
pub mod ledger;
