//! What the parts share: the programs that they start, and the way they measure and print.

pub mod child;
pub mod link;
pub mod process;
pub mod slop_mcp;
pub mod table;

use std::time::Duration;

pub const GUARD: &str = env!("CARGO_BIN_EXE_slop-mcp-guard");

#[derive(Clone, Copy)]
pub enum Scale {
    Full,
    /// Just enough to show that a part still works.
    Smoke,
}

impl Scale {
    pub fn pick<T>(self, full: T, smoke: T) -> T {
        match self {
            Self::Full => full,
            Self::Smoke => smoke,
        }
    }
}

pub fn median(times: impl IntoIterator<Item = Duration>) -> Duration {
    let mut times: Vec<Duration> = times.into_iter().collect();
    times.sort();
    times[times.len() / 2]
}

/// How often each contender is measured: `per_round` times in a row, in each of `rounds`.
pub struct Schedule {
    pub rounds: usize,
    pub per_round: usize,
}

impl Schedule {
    /// The median time of each contender. They alternate, so that noise hits all alike.
    pub fn medians<T>(
        self,
        contenders: &mut [T],
        measure: impl Fn(&mut T) -> Duration,
    ) -> Vec<Duration> {
        let mut times = vec![Vec::new(); contenders.len()];
        for _ in 0..self.rounds {
            for (contender, times) in contenders.iter_mut().zip(&mut times) {
                times.extend((0..self.per_round).map(|_| measure(contender)));
            }
        }
        times.into_iter().map(median).collect()
    }
}

pub fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
