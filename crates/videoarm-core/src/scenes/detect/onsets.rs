//! When each running animation began. The first frames of a fade or a slide are too faint or too
//! thin to count as changes, and yet the new state starts with them.

use super::blob::clusters;
use super::burst::MAX_ANIMATION_SECONDS;
use super::mark::Moment;
use super::pointer::Patch;
use super::tile::SIDE;
use videoarm_geometry::Rect;
use videoarm_geometry::regions::bounds;

/// An animation draws at least this often, or else in every frame of a slow recording.
const MAX_GAP_SECONDS: (f64, f64) = (0.07, 0.15);

/// A slide grows less than this from frame to frame. A click's effect dwarfs a hover by more.
const MAX_GROWTH: usize = 5;

/// Cells that changed together in one frame, however faintly.
struct Stir {
    bounds: Rect,
    at: Moment,
    began: Moment,
}

#[derive(Default)]
pub(super) struct Onsets {
    recent: Vec<Stir>,
    /// The first and last frame of the latest animation that covered most of the picture.
    wide: Option<[Moment; 2]>,
}

impl Onsets {
    /// Takes the cells of `grid` that a frame changed at all.
    pub(super) fn push(&mut self, now: Moment, stirred: &[usize], grid: Rect) {
        self.recent.retain(|Stir { at, .. }| {
            let (usual, slow) = MAX_GAP_SECONDS;
            now.seconds - at.seconds
                <= if at.frame + 1 == now.frame {
                    slow
                } else {
                    usual
                }
        });
        let stir = |cells: Vec<usize>| {
            let bounds = bounds(&cells, grid);
            let shared = |one: &&Stir| one.bounds.grown(1, 0).intersection(bounds).area();
            let goes_on = self.recent.iter().map(|one| shared(&one)).sum::<usize>() * MAX_GROWTH
                >= bounds.area();
            let earlier = self
                .recent
                .iter()
                .filter(|one| goes_on && shared(one) > 0)
                .max_by_key(shared);
            let pixels = Rect::of_size(bounds.width * SIDE, bounds.height * SIDE);
            (!Patch::can_be_pointer(pixels)).then(|| Stir {
                bounds,
                at: now,
                began: earlier.map_or(now, |one| one.began),
            })
        };
        let new = Vec::from_iter(clusters(stirred, grid).into_iter().filter_map(stir));
        let wide = new.iter().find(|one| one.bounds.area() * 2 > grid.area());
        self.wide = wide.map(|one| [one.began, now]).or(self.wide);
        self.recent.extend(new);
    }

    /// `None` for one that lasts too long for a transition, such as a video.
    pub(super) fn of_wide_animation_at(&self, frame: u64) -> Option<u64> {
        let [first, last] = self.wide?;
        let is_brief = last.seconds - first.seconds <= MAX_ANIMATION_SECONDS;
        (is_brief && (first.frame..=last.frame).contains(&frame)).then_some(first.frame)
    }

    /// The first frame of the animation that changes the cells in `bounds` now.
    pub(super) fn began(&self, bounds: Rect, now: Moment) -> Moment {
        let is_it = |one: &&Stir| one.at == now && one.bounds.contains(bounds);
        let around = self.recent.iter().filter(is_it);
        (around.min_by_key(|one| one.bounds.area())).map_or(now, |one| one.began)
    }
}
