//! JSON-RPC on lines: framing, envelopes, ids and replies. Knows nothing of slop-mcp's tools.

pub mod codec;
pub mod compose;
pub mod id;
pub mod json;
pub mod message;
mod parts;
pub mod peek;
pub mod protocol;
