//! Reads the text on screen, at full resolution, and keeps it.
//!
//! Each picture is cut into lines. Those not seen before are redrawn black on white and go to
//! tesseract, many to a process and one process to a core.

mod edges;
mod known;
mod language;
pub(crate) mod layout;
mod lines;
mod reader;
mod strip;
mod tesseract;
mod words;

pub use language::Language;
pub(crate) use layout::TextLine;
pub(crate) use reader::{Reader, read_frames};
