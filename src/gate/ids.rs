//! The numbers by which the gate names and orders things.

use crate::wire::id::Id;

/// Identifies a conversation, in the gate and in the audit. Ids are never reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ConversationId(pub u64);

/// Identifies a call. Tickets are given out in the order of arrival, and are never reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ticket(pub u64);

/// An offset in the stream of bytes from the host, which serves as a clock. If the host had written
/// 500 bytes when a schema was shown, a call that ends at byte 480 was written before the model saw
/// that schema. The call is blind, even if the gate reads it later.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HostPosition(pub u64);

/// A logical clock, which advances on events such as a discovery request or a server's reconnect.
/// If a request has a lower tick than a change to a server, its reply may be out of date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tick(pub u64);

/// The ids of the guard's own requests, such as `slop-mcp-guard-3f9a…-7`. All share one random
/// prefix, so that none can clash with an id that the host or slop-mcp chooses.
pub struct OwnIds {
    prefix: String,
    count: u64,
}

impl OwnIds {
    pub fn new(random: u64) -> Self {
        Self { prefix: format!("slop-mcp-guard-{random:016x}-"), count: 0 }
    }

    pub fn next(&mut self) -> Id {
        self.count += 1;
        Id::from_string(&format!("{}{}", self.prefix, self.count))
    }

    /// Whether the guard made this id. Only the prefix is compared, so even a very late reply is
    /// recognised.
    pub fn contains(&self, id: &Id) -> bool {
        id.text().strip_prefix('"').is_some_and(|text| text.starts_with(&self.prefix))
    }
}
