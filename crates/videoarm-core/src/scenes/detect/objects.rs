//! Detects an object that appears or disappears in front of a fixed camera.
//!
//! Each time the whole picture comes to rest, the contrast of its cells is compared with that at
//! the previous rest. Light and shadow hardly change it. An object adds detail or removes it,
//! whereas a person who only shifts removes as much in one place as they add in another.
//!
//! It finds nothing in a picture that never rests, nor an object whose background has as much
//! detail.

use super::blob::Blob;
use super::cells::CellGrid;
use super::mark::{Mark, MarkKind, Moment};
use super::tile::{Difference, Texture};

/// The picture is at rest if less than this fraction of it has moved for this long.
const MAX_MOVING_FRACTION: f64 = 0.035;
const REST_SECONDS: f64 = 0.5;
/// Detail was added or removed where the contrast changed by this many levels, and doubled or
/// halved.
const MIN_CONTRAST_CHANGE: u8 = 24;
/// An object covers at least this fraction of the cells.
const MIN_OBJECT_FRACTION: f64 = 0.008;
/// It has at least this many times as many cells as changed in the opposite direction.
const MIN_IMBALANCE: usize = 3;
/// Camera footage has at least this many soft cells for each sharp one, even of a bare wall.
const MIN_SOFT_PER_SHARP: usize = 4;

#[derive(Default)]
pub(crate) struct Objects {
    /// The contrast of each cell at the last rest in this shot.
    contrasts: Vec<u8>,
    last_rest: u64,
}

impl Objects {
    /// The shot has changed.
    pub(crate) fn forget(&mut self) {
        self.contrasts.clear();
    }

    /// The grid has shown the frame `shown` up to `seconds`.
    pub(crate) fn check(&mut self, grid: &CellGrid, shown: Moment, seconds: f64) -> Option<Mark> {
        let moving = (grid.cells.iter()).filter(|c| seconds - c.moved.seconds < REST_SECONDS);
        if moving.count() as f64 > MAX_MOVING_FRACTION * grid.cells.len() as f64 {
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
        if (cells.len() as f64) < MIN_OBJECT_FRACTION * grid.cells.len() as f64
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
