//! What a check finds.

use videoarm_core::message;
use videoarm_core::system::Message;

use std::collections::BTreeSet;

use super::holdings::Holding;

/// Why a citation fails, and for an agent, what mends it.
#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    /// What is wrong, for any reader.
    pub(crate) fault: String,
    /// What the agent can do about it.
    pub(crate) remedy: Message,
}

impl Problem {
    /// The fault and then the remedy.
    pub fn message(&self) -> Message {
        message!("{}; {}", self.fault, self.remedy)
    }
}

/// All that the check of an answer found.
#[derive(Debug, Default)]
pub struct Verdict {
    /// What makes the evidence invalid. It is empty where the evidence is valid.
    pub problems: Vec<Problem>,
    /// What is right only if the answer means it as the checker takes it, such as a denial.
    pub warnings: Vec<Problem>,
    /// What holds only on the agent's word.
    pub unconfirmed: Vec<Unconfirmed>,
    /// What the cited runs hold.
    pub rests_on: BTreeSet<Holding>,
    /// What the text of a cited frame could still confirm, each in all of its spellings.
    pub(super) wanted: Vec<Vec<String>>,
}

/// A quotation or a time that the agent says it read in a frame, and the tools did not.
#[derive(Debug, Clone, PartialEq)]
pub struct Unconfirmed {
    /// As the answer has it, without quotation marks.
    pub written: String,
    /// What the tools found, and which frames the agent named.
    pub(crate) explanation: String,
}
