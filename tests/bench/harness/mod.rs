//! What the parts share.

pub mod child;
pub mod link;
