//! `videoarm-doctor`: tries out the installation, and says how to mend what fails.

use std::fmt;

use serde::Serialize;

use crate::session::Session;
use crate::upkeep::checks::{self, Check};

#[derive(Debug, Serialize)]
pub struct Reply {
    pub checks: Vec<Check>,
    pub summary: Summary,
}

#[derive(Debug, Serialize)]
pub struct Summary {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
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

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for check in &self.checks {
            let verdict = match (check.ok, check.optional) {
                (true, _) => "ok",
                (false, true) => "warn",
                (false, false) => "FAIL",
            };
            let version = check.version.as_ref().map(|version| format!("{version}: "));
            let version = version.unwrap_or_default();
            writeln!(f, "{verdict:<6}{:<16}{version}{}", check.name, check.detail)?;
            if let Some(hint) = &check.hint {
                writeln!(f, "{:22}{hint}", "")?;
            }
        }
        let Summary { total, passed, .. } = self.summary;
        let verdict = match self.summary.all_required_ok {
            true => "Everything that is required works.",
            false => "Mend what is marked FAIL first.",
        };
        writeln!(f, "{passed} of {total} checks passed. {verdict}")
    }
}
