//! What the tests of several crates share.

mod skip;

use proptest::test_runner::{Config, RngSeed};

pub use skip::{skip, skip_for_processor};

/// Settings that make a property test quick and the same on every run.
pub fn seeded_cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
