//! The different things that a video shows: each slide, page or shot once, and when it shows.
//!
//! ```text
//! snapshots (pages) → signature (cached, less what is playing) → group (compare) → list → text → illustrated
//! ```
//!
//! The snapshots are fixed by the file and the range, and each signature by its frame. So the views
//! are the same in however many runs the work was done.

mod compare;
mod group;
mod illustrated;
mod list;
mod pages;
mod playing;
mod signature;
mod snapshots;
#[cfg(test)]
mod tests;
mod text;

pub use illustrated::IllustratedView;
pub(crate) use illustrated::illustrated;
pub use list::View;
pub(crate) use list::in_ranges;
pub use text::ViewText;
pub(crate) use text::{heading, is_prose};
