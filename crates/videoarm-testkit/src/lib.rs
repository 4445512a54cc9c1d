//! What the tests of several crates share.

use proptest::test_runner::{Config, RngSeed};

/// Settings that make a property test quick and the same on every run.
pub fn seeded_cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
