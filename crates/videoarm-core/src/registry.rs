//! The registry of the tracks that search and the first look know only by their items.
//!
//! Speech, screen text, chapters and pictures are not listed: each has matching and options of its
//! own, in `search/` and `look/`.

use crate::track::ItemTrack;

/// To add a track, add it here.
pub(crate) const REGISTERED: &[&dyn ItemTrack] = &[];
