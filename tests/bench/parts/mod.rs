//! The measurements.

pub mod limits;
pub mod relay;
