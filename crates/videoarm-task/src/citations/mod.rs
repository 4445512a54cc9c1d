//! Checks what the agent cites against what the tools did. Evidence that holds does not make a
//! claim right: it shows that the claim's author had the material.
//!
//! What can be shown false is a problem. What only an image or a reading of the sentence could
//! settle is a warning, so that an honest answer does not fail.

mod checker;
mod clause;
mod holdings;
mod images;
mod interval;
mod moments;
mod problem;
mod quotations;
mod spelling;
mod wording;

pub use checker::Citations;
pub use holdings::Holding;
pub(crate) use holdings::has_content;
pub use images::unacknowledged;
pub(crate) use moments::moments_in;
pub use problem::{Problem, Verdict};
