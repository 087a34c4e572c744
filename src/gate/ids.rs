//! The numbers by which the gate names and orders things.

/// Names a conversation in the audit, and is never used again.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ConversationId(pub u64);

/// Names a held call. Tickets are given out in order, and never twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub u64);

/// A count of the bytes that the host has written since the start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostBytes(pub u64);
