//! Many videos at once: finding them in folders, and one search over all of them.
//!
//! Each file is searched as it would be alone, so nothing here depends on the source searched.

mod claim;
mod clutter;
mod findings;
mod list;
mod passes;
mod ranking;

pub use crate::media::recognize::{has_media_ending, is_media};
pub use findings::{Findings, Placed};
pub use list::{Library, Skipped};
pub use passes::LibraryFound;
