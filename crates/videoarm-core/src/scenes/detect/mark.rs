//! What the detector reports.

use serde::{Deserialize, Serialize};

use crate::geometry::Rect;

/// A mark is reported at most this long after the frame on which it settled.
pub const MAX_DELAY_SECONDS: f64 = 3.5;

/// A frame, and when it appears.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    pub frame: u64,
    pub seconds: f64,
}

impl Moment {
    pub fn min(self, other: Self) -> Self {
        std::cmp::min_by_key(self, other, |moment| moment.frame)
    }

    pub fn max(self, other: Self) -> Self {
        std::cmp::max_by_key(self, other, |moment| moment.frame)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum MarkKind {
    Cut,
    Change,
    /// A change that put back what was there before, as when a toast goes away.
    Revert,
    /// No scene, but text-like detail keeps changing, so the frame is worth reading.
    Motion,
}

/// A new picture began to appear at frame `start`, and was whole from `settled` to `until`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub kind: MarkKind,
    pub start: u64,
    pub settled: u64,
    pub until: u64,
    /// In the pixels of the small picture.
    pub area: Rect,
    /// From 0 to 1.
    pub strength: f64,
}
