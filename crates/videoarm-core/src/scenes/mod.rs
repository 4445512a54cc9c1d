//! Where the picture changes: the cuts of a film, and what appears on a screen.
//!
//! A long video is covered twice. The *sweep* looks at a cheap frame every few seconds, from
//! coarse to fine. The *scan* then gives every frame to the detector, piece by piece.
//!
//! ```text
//! sweep → coarse (cached) ─┐
//!                          ├→ timeline → picks → list, changed_frames
//! pieces → scan (cached) ──┘
//! ```
//!
//! The sweep's frames and the pieces are fixed by the file, and no piece depends on another. So
//! the result is the same in whatever order, and in however many runs, the work was done.

mod changed_frames;
mod coarse;
pub(crate) mod coverage;
pub(crate) mod detect;
mod list;
pub(crate) mod picks;
pub(crate) mod pieces;
pub(crate) mod scan;
pub(crate) mod sweep;
pub(crate) mod timeline;

pub(crate) use changed_frames::changed_frames;
pub(crate) use list::list;
pub use list::{ListedScene, SceneOptions, Scenes};
pub use timeline::SceneKind;
