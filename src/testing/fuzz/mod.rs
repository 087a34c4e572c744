//! What each fuzz target does with its input, and what must hold afterwards.
//!
//! The crate in tests/fuzz calls these functions with generated inputs. The ordinary tests call
//! them with the sample inputs (seeds) from which the fuzzer starts.

mod config;
mod gate;
mod shell;

pub use config::{HomeInMemory, config};
pub use gate::{frames, parameters, script};
pub use shell::shell;

#[cfg(test)]
mod tests {
    use std::fs;

    fn replay(target: &str, run: fn(&str)) {
        let folder = format!("{}/tests/fuzz/seeds/{target}", env!("CARGO_MANIFEST_DIR"));
        let seeds: Vec<_> =
            fs::read_dir(folder).unwrap().map(|seed| seed.unwrap().path()).collect();
        assert!(!seeds.is_empty());
        for seed in seeds {
            run(&fs::read_to_string(seed).unwrap());
        }
    }

    #[test]
    fn every_seed_passes() {
        replay("config", super::config);
        replay("frames", |seed| super::frames(seed.as_bytes()));
        replay("parameters", super::parameters);
        replay("script", super::script);
        replay("shell", super::shell);
    }
}
