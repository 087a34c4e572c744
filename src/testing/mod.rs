//! What the unit tests, the program's tests, the fuzz targets and the benchmark share.

pub(crate) mod driver;
pub mod fuzz;

pub use crate::client::{Connection, TimedReader};
pub use crate::nearest::{Candidate, Guess, rank, slip};

/// A configuration with a fixed seed, so that a property test runs the same cases every time.
#[cfg(test)]
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};

    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
