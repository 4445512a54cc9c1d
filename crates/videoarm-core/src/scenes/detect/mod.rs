//! Finds cuts and local changes in a stream of small grey pictures, in constant memory.
//!
//! Two watchers share the stream. [`shots`] looks at a thumbnail for cuts, fades and dissolves;
//! [`changes`] looks at 8×8 cells for whatever a program drew. Nothing here touches a file.

mod blob;
mod burst;
mod changes;
mod grid;
mod origin;
mod resting;
mod shots;
#[cfg(test)]
mod tests;
mod thumbnail;
mod tile;

use serde::{Deserialize, Serialize};

use crate::geometry::Rect;
use changes::Changes;
use shots::Shots;

/// A mark is reported at most this long after the frame on which it settled.
pub const MAX_DELAY_SECONDS: f64 = 3.5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Moment {
    pub frame: u64,
    pub seconds: f64,
}

impl Moment {
    fn min(self, other: Self) -> Self {
        std::cmp::min_by_key(self, other, |moment| moment.frame)
    }

    fn max(self, other: Self) -> Self {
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

/// The size at which to point-sample a picture. Averaging would wash out thin text.
pub fn sample_size(display: Rect) -> Rect {
    let wanted = (display.area() / 9).clamp(512 * 288, 960 * 540);
    let scale = (wanted as f64 / display.area() as f64).sqrt().min(1.0);
    let side = |pixels: usize| {
        let cells = (pixels as f64 * scale / tile::SIDE as f64).round() as usize;
        cells.max(1) * tile::SIDE
    };
    Rect::of_size(side(display.width), side(display.height))
}

pub struct Detector {
    changes: Changes,
    shots: Shots,
}

impl Detector {
    /// `size` comes from [`sample_size`].
    pub fn new(size: Rect) -> Self {
        Self {
            changes: Changes::new(size),
            shots: Shots::new(size),
        }
    }

    /// Takes the next picture and adds what has become certain to `marks`, in no fixed order.
    pub fn push(&mut self, now: Moment, picture: &[u8], marks: &mut Vec<Mark>) {
        self.changes.push(now, picture, marks);
        if let Some(seconds) = self.shots.push(now, self.changes.thumbnail(), marks) {
            self.changes.forget_until(seconds);
        }
    }

    /// The video has ended: reports what was still waiting to settle.
    pub fn finish(mut self, marks: &mut Vec<Mark>) {
        if let Some(seconds) = self.shots.finish(marks) {
            self.changes.forget_until(seconds);
        }
        self.changes.finish(marks);
    }
}
