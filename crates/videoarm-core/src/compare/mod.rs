//! How two recordings of one flow differ.
//!
//! Each recording is a *take*: the states in which its screen rests, with their text and a small
//! picture, and its glitches. Start, pace and the pointer's path leave the states alone, and size
//! leaves their text alone. So a state that the other take has nowhere is a difference.
//!
//! ```text
//! take → align → differences: text, picture, timing, glitches
//! ```

mod align;
mod differences;
mod take;

pub(crate) use differences::differences;
pub use differences::{Comparison, Difference, DifferenceKind, Side};
pub(crate) use take::{Take, check_length};
