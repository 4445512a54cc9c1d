//! Reads the text on screen, at full resolution, and keeps it.
//!
//! Tesseract sets one threshold for a page, and so loses light text on a dark panel and text on a
//! banner. Each picture is therefore cut into lines first. Within a group of frames, a line that
//! was seen before, even at another place, is not read again. The new ones are redrawn black on
//! white and go to tesseract, many to a process and one process to a core.
//!
//! ```text
//! reader → filters → lines (edges) → group (known) → queue → strip (pitch) → tesseract → words → readings → layout
//! ```
//!
//! A frame's text depends only on the file and on the group that it is read in.

mod cutout;
mod edges;
mod filters;
mod group;
mod known;
mod language;
pub(crate) mod layout;
mod lines;
mod pitch;
mod queue;
mod reader;
mod readings;
mod strip;
mod tesseract;
mod tiff;
mod unread;
mod words;

pub(crate) use group::{Group, Screen};
pub use language::Language;
pub(crate) use layout::TextLine;
pub(crate) use reader::{Reader, Wanted, frames_per_group, lines_of_frames, read_frames};
pub(crate) use unread::Unread;
