//! The different things that a video shows: each slide, page or shot once, and when it shows.
//!
//! ```text
//! snapshots → store (cached signatures) → group (compare) → list → text
//! ```
//!
//! The snapshots are fixed by the file and the range, and each signature by its frame. So the views
//! are the same in however many runs the work was done.

mod compare;
mod group;
mod list;
mod signature;
mod snapshots;
mod store;
#[cfg(test)]
mod tests;
mod text;

pub use list::{View, ViewOptions, Views};
pub(crate) use list::{in_ranges, list};
pub use text::ViewText;
pub(crate) use text::{heading, is_wording, texts};
