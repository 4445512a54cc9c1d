//! What a search found in one video, as plain data that holds no file open.

use std::path::PathBuf;

use crate::media::time::round_millis;
use crate::search::{Found, Hit, Searched};

/// A hit, and a frame that shows its moment.
#[derive(Debug, Clone, PartialEq)]
pub struct Placed {
    /// What was found.
    pub hit: Hit,
    /// The frame in which it was seen, or else its first. `None` where no pictures are at hand.
    pub frame: Option<u64>,
}

/// What a search of one video found out, apart from its hits.
#[derive(Debug, Clone)]
pub struct Findings {
    /// How many hits there were.
    pub total: usize,
    /// What was covered of each channel.
    pub searched: Vec<Searched>,
    /// What was read, if anything was.
    pub file: Option<PathBuf>,
    /// In seconds, where it is known.
    pub duration: Option<f64>,
    /// `None` where no pictures are at hand.
    pub display_size: Option<(u32, u32)>,
    /// False where the budget ended the search.
    pub is_complete: bool,
}

impl Findings {
    /// Splits a search's result into its findings and its best `limit` hits.
    pub fn of(found: Found, limit: usize) -> (Self, Vec<Placed>) {
        let media = found.media.as_ref();
        let index = media.and_then(|media| media.index.as_ref());
        let picture = media.and_then(|media| media.probe.video.as_ref());
        let findings = Self {
            total: found.hits.len(),
            searched: found.searched,
            file: media.map(|media| media.path.clone()),
            duration: found.duration,
            display_size: picture.map(|picture| picture.display_size()),
            is_complete: found.is_complete,
        };
        let place = |hit: Hit| {
            let first = || index.map(|index| index.frame_at(round_millis(hit.span.start)));
            let frame = hit.seen.map(|(frame, _)| frame).or_else(first);
            Placed { hit, frame }
        };
        let hits = found.hits.into_iter().take(limit).map(place);
        (findings, hits.collect())
    }
}
