//! Checks what the agent cites against what the tools did. Evidence that holds does not make a
//! claim right: it shows that the claim's author had the material.
//!
//! A quotation or a time that the tools cannot confirm is a problem, unless the agent says that it
//! read it in a cited frame. One that the answer only denies or translates gets a warning.

mod checker;
mod clause;
mod excuses;
mod holdings;
mod images;
mod interval;
mod moments;
mod problem;
mod quotations;
mod reading;
mod seen;
mod sources;
mod wording;

pub use checker::Citations;
pub(crate) use excuses::is_chosen;
pub use holdings::Holding;
pub(crate) use holdings::has_content;
pub use images::unacknowledged;
pub(crate) use moments::moments_in;
pub use problem::{Problem, Unconfirmed, Verdict};
pub use reading::{read_frames, read_frames_once};
pub use seen::ANSWER_SEEN;
pub(crate) use seen::Seen;
