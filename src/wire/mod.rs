//! JSON-RPC on lines: framing, envelopes, ids and replies. Knows nothing of slop-mcp's tools.

pub mod codec;
pub mod id;
pub mod json;
pub mod message;
pub mod peek;
pub mod reply;

/// The byte order mark that Windows tools put before UTF-8.
pub const BOM: &[u8] = b"\xef\xbb\xbf";
