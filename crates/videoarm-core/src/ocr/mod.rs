//! The track of the text on screen, read at full resolution.
//!
//! `videoarm-ocr` follows lines through the frames of a *run*. This module chooses what reads
//! them, caches each run's lines, and lays them out.
//!
//! ```text
//! runs → engine (model, tesseract) → sightings → layout, stitch
//! ```
//!
//! A frame's text depends only on the file, the engine and the run that it is read in.

mod engine;
mod frames;
mod language;
pub(crate) mod layout;
pub mod model;
mod runs;
pub(crate) mod stitch;
mod tesseract;
mod tiff;
mod unread;

pub(crate) use engine::{has_model, is_still_fetching};
pub use frames::FrameText;
pub(crate) use frames::{lines_of_alike_frames, lines_of_frames, read_frames, stitched};
pub use language::Language;
pub(crate) use runs::{Readings, Run, frames_per_run, lines_at};
pub(crate) use unread::Unread;
pub(crate) use videoarm_ocr::Sighting;
pub use videoarm_ocr::TextLine;
