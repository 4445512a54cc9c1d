//! Where the picture changes: the cuts of a film, and what appears on a screen.
//!
//! ```text
//! pictures → detect → scan (cached) → timeline → picks → scenes, changed frames
//! ```

mod changed_frames;
mod detect;
pub mod picks;
pub mod scan;
pub mod timeline;

pub(crate) use changed_frames::changed_frames;
