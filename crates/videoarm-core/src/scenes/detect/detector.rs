//! Feeds both watchers, and lets a cut account for the changes that came with it.

use super::changes::Changes;
use super::mark::{Mark, Moment};
use super::shots::Shots;
use crate::geometry::Rect;

pub struct Detector {
    changes: Changes,
    shots: Shots,
}

impl Detector {
    /// `size` comes from [`super::sampler::sample_size`].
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
