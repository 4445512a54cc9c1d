//! What a check finds.

use std::collections::BTreeSet;

use super::holdings::Holding;

/// Why a citation fails, and for an agent, what mends it.
#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    pub fault: String,
    pub remedy: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}; {}", self.fault, self.remedy)
    }
}

/// All that the check of an answer found.
#[derive(Debug, Default)]
pub struct Verdict {
    /// None where the evidence is valid.
    pub problems: Vec<Problem>,
    /// What could be neither confirmed nor shown false.
    pub warnings: Vec<Problem>,
    pub rests_on: BTreeSet<Holding>,
}
