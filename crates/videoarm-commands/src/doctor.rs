//! `videoarm-doctor`: tries out the installation, and says how to mend what fails.

use serde::Serialize;

use crate::session::Session;
use crate::upkeep::checks::{self, Check};

#[derive(Debug, Serialize)]
pub struct Reply {
    pub(crate) checks: Vec<Check>,
    pub summary: Summary,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub(crate) total: usize,
    pub(crate) passed: usize,
    pub(crate) failed: usize,
    pub all_required_ok: bool,
}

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
