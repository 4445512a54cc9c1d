//! The machine underneath: child processes, files, the cache, time limits and errors.

pub mod cache;
pub mod command_line;
pub mod context;
pub mod error;
pub mod files;
pub mod http;
pub mod interrupt;
pub mod process;
pub mod program;
pub mod text;
mod watchdog;

pub use context::{Budget, Context, Progress};
pub use error::{Code, Error, IoContext, Result};
pub use program::Program;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex whose data stays valid even if another thread panicked while holding it.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// How many threads can run at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Settings that make a property test quick and the same on every run.
#[cfg(test)]
pub fn seeded_cases(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
