//! `videoarm-doctor`: tries out the installation, and says how to mend what fails.

use serde::Serialize;

use crate::session::Session;
use crate::upkeep::checks::{self, Check};

/// Every check, with how to mend those that failed.
#[derive(Debug, Serialize)]
pub struct Reply {
    pub(crate) checks: Vec<Check>,
    /// The counts, and the verdict.
    pub summary: Summary,
}

/// The outcome of all the checks.
#[derive(Debug, Serialize)]
pub struct Summary {
    pub(crate) total: usize,
    pub(crate) passed: usize,
    pub(crate) failed: usize,
    /// Whether frames of a local file can be had.
    pub all_required_ok: bool,
}

/// Makes every check. A failed one is part of the reply, and no error.
pub fn run(session: &Session) -> Reply {
    let checks = checks::run_all(session);
    let passed = checks.iter().filter(|check| check.ok).count();
    let summary = Summary {
        total: checks.len(),
        passed,
        failed: checks.len() - passed,
        all_required_ok: checks.iter().all(|check| check.ok || check.optional),
    };
    Reply { checks, summary }
}
