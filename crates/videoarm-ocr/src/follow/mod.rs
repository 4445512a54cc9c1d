//! Follows the lines of a video from frame to frame.
//!
//! A screen is mostly still, so comparing pixels tells nearly everything. A line that has been read
//! is known by its pixels for as long as it stays, when it scrolls and when it comes back. New ink
//! is read as late as possible, which is when it is about to change: by then it has been typed in
//! full and the encoder has sharpened it, and its cells still know when it came.
//!
//! ```text
//! frame → cells (what changed, what is due) → examination (patterns, reader) → sightings
//! ```

mod cells;
mod follower;
mod pattern;
mod places;
mod sightings;
#[cfg(test)]
mod tests;

pub use follower::Follower;
pub use sightings::Sighting;
