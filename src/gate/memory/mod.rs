//! What the gate remembers from one call to the next.
//!
//! The guard may know a schema that a conversation was never shown. So one [`catalog`] holds what
//! the guard knows, and each conversation has a [`ledger`] of what it was shown.

pub mod attempts;
pub mod catalog;
pub mod conversations;
pub mod definition;
pub mod ledger;
