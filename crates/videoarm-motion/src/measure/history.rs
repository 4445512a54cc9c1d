//! What each cell looked like in the last second, coarsely, and whether a change goes back to that.
//!
//! ```text
//! A → X → B      X is a detour as far as it lies beyond both A and B
//! ```
//!
//! A step of a fade lies between its neighbours, and so does a page that is drawn in two goes. A
//! flicker is all detour. A wrong screen between two others is about half.

use std::collections::VecDeque;

use itertools::izip;

use super::cells::{CELL, Cells, sample};
use super::measurement::Detour;
use super::picture::{Picture, sum};

/// What lasts longer is a state of its own.
const MAX_SECONDS: f64 = 1.3;
/// This bounds the memory and the work at high frame rates.
const MAX_REMEMBERED: usize = 40;
const SAMPLES: usize = 64;
/// Dithering and compression move the mean of a few pixels by this many levels.
const NOISE: u8 = 2;
/// An older picture must be better by this many percent to be the one that a change goes back to.
const MIN_GAIN: u8 = 12;

/// The mean brightness of each quarter of a cell, and its mean colour.
type Look = [u8; 6];

struct Past {
    looks: Vec<Look>,
    /// The frame that replaced it, and when.
    replaced: (u64, f64),
}

pub(super) struct History {
    looks: Vec<Look>,
    /// The newest comes first.
    past: VecDeque<Past>,
}

impl History {
    pub(super) fn new(grid: &Cells, first: Picture) -> Self {
        Self {
            looks: Vec::from_iter((0..grid.grid.area()).map(|cell| look(grid, cell, first))),
            past: VecDeque::new(),
        }
    }

    /// Takes the `changed` cells of a frame. One in which only the pointer moved is no `state`.
    pub(super) fn push(
        &mut self,
        grid: &Cells,
        changed: &[usize],
        now: Picture,
        state: Option<(u64, f64)>,
    ) {
        if let Some(replaced @ (_, seconds)) = state {
            let recent = self
                .past
                .partition_point(|past| seconds - past.replaced.1 <= MAX_SECONDS);
            self.past.truncate(recent.min(MAX_REMEMBERED));
            self.past.push_front(Past {
                looks: self.looks.clone(),
                replaced,
            });
        }
        for &cell in changed {
            self.looks[cell] = look(grid, cell, now);
        }
    }

    /// How the change of `cells` in the frame just pushed goes back on earlier ones.
    pub(super) fn detour(&self, cells: &[usize]) -> Option<Detour> {
        let cells = Vec::from_iter(sample(cells, SAMPLES));
        let of = |looks: &[Look]| Vec::from_iter(cells.iter().flat_map(|&cell| looks[cell]));
        let (shown, now) = (of(&self.past[0].looks), of(&self.looks));
        let apart = |a: u8, b: u8| u32::from(a.abs_diff(b).saturating_sub(NOISE));
        let whole: u32 = izip!(&shown, &now).map(|(&x, &b)| apart(x, b)).sum();
        let percent = |part: u32| (100 * part / whole.max(1)).min(255) as u8;
        let mut best: Option<Detour> = None;
        for past in self.past.iter().skip(1) {
            let (mut beyond, mut left) = (0, 0);
            for (a, &x, &b) in izip!(of(&past.looks), &shown, &now) {
                beyond += apart(x, a).min(apart(x, b)) * u32::from((a < x) == (b < x));
                left += apart(a, b);
            }
            let found = Detour {
                since: past.replaced.0,
                share: percent(beyond),
                left: percent(left),
            };
            if found.share >= MIN_GAIN + best.map_or(MIN_GAIN, |best| best.share) {
                best = Some(found);
            }
            if best.is_some_and(|best| best.is_whole() || best.share + MIN_GAIN > 100) {
                break;
            }
        }
        best
    }
}

fn look(grid: &Cells, cell: usize, picture: Picture) -> Look {
    const HALF: usize = CELL / 2;
    let corner = grid.corner(cell);
    let rows = picture.block::<CELL>(corner);
    let quarter = |top: usize, left: usize| {
        let total: u16 = rows[top..top + HALF]
            .iter()
            .map(|row| sum(&row[left..left + HALF]))
            .sum();
        (total / 16) as u8
    };
    let [u, v] = picture.colour(corner).map(|total| (total / 16) as u8);
    [
        quarter(0, 0),
        quarter(0, HALF),
        quarter(HALF, 0),
        quarter(HALF, HALF),
        u,
        v,
    ]
}
