//! Sees an object come or go before a fixed camera.
//!
//! Each time the whole picture has come to rest, it is compared with the time before, by the
//! contrast of its cells, which light and shadow hardly change. An object brings detail or takes it
//! away. Someone who only shifts takes as much from one place as he brings to another.
//!
//! It sees nothing in a picture that never rests, nor an object that stands before as much detail.

use super::blob::Blob;
use super::cells::CellGrid;
use super::mark::{Mark, MarkKind, Moment};
use super::tile::{Difference, Texture};

/// The picture is at rest if less than this share of it has moved for this long.
const MAX_MOVING_SHARE: f64 = 0.035;
const REST_SECONDS: f64 = 0.5;
/// Detail came or went where the contrast changed by this many levels, and to twice or half.
const MIN_CONTRAST_CHANGE: u8 = 24;
/// An object has this share of the cells, and this many times those that changed the other way.
const MIN_OBJECT_SHARE: f64 = 0.008;
const MIN_IMBALANCE: usize = 3;
/// A camera gives this many soft cells for each sharp one, even before a bare wall.
const MIN_SOFT_PER_SHARP: usize = 4;

#[derive(Default)]
pub struct Objects {
    /// Of each cell, at the last rest in this shot.
    contrasts: Vec<u8>,
    last_rest: u64,
}

impl Objects {
    /// The shot has changed.
    pub fn forget(&mut self) {
        self.contrasts.clear();
    }

    /// The grid has shown the frame `shown` up to `seconds`.
    pub fn check(&mut self, grid: &CellGrid, shown: Moment, seconds: f64) -> Option<Mark> {
        let moving = (grid.cells.iter()).filter(|c| seconds - c.moved.seconds < REST_SECONDS);
        if moving.count() as f64 > MAX_MOVING_SHARE * grid.cells.len() as f64 {
            return None;
        }
        let count = |is: fn(Texture) -> bool| grid.cells.iter().filter(|c| is(c.texture)).count();
        if count(|texture| texture == Texture::Soft) < MIN_SOFT_PER_SHARP * count(Texture::is_sharp)
        {
            self.forget();
            return None;
        }
        let last_rest = std::mem::replace(&mut self.last_rest, shown.frame);
        let before = std::mem::replace(&mut self.contrasts, grid.contrasts());
        let with_more = |more: &[u8], less: &[u8]| {
            let has_more =
                |&i: &usize| more[i].saturating_sub(less[i]) >= MIN_CONTRAST_CHANGE.max(less[i]);
            Vec::from_iter((0..before.len()).filter(has_more))
        };
        let mut changes = [
            with_more(&self.contrasts, &before),
            with_more(&before, &self.contrasts),
        ];
        changes.sort_by_key(Vec::len);
        let [fewer, cells] = changes;
        if (cells.len() as f64) < MIN_OBJECT_SHARE * grid.cells.len() as f64
            || cells.len() < MIN_IMBALANCE * fewer.len()
        {
            return None;
        }
        let blob = Blob::of(cells.iter().map(|&i| (i, Difference::WHOLE)), grid.size)?;
        // The hand that put it there is still moving when parts of the object no longer are.
        let mut stopped = Vec::from_iter(cells.iter().map(|&i| grid.cells[i].moved.frame));
        stopped.retain(|&frame| frame > last_rest);
        stopped.sort_unstable();
        Some(Mark {
            start: *stopped.get(stopped.len() / 10)?,
            ..Mark::at(MarkKind::Change, shown.frame, blob.area, blob.strength())
        })
    }
}
