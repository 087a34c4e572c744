//! Turns frames and files into typed inputs for the gate.
//!
//! This parsing needs none of the gate's state, so the relay does it before it locks the gate.

pub mod call;
pub mod child_frame;
pub mod fields;
pub mod files;
pub mod host_frame;
