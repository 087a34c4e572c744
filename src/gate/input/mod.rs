//! Frames and files, read as far as that can be done without the gate's state, and so without its lock.

pub mod call;
pub mod child_frame;
pub mod fields;
pub mod files;
pub mod host_frame;
