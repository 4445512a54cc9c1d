//! Compares each picture with the one before, and with those of the last moment.

use std::collections::VecDeque;

use videoarm_geometry::Rect;

use super::cells::{CELL, Cells, sample};
use super::measurement::{Change, Measurement, Offset};
use super::parts::{Part, Step};
use super::picture::{Picture, gradients, range};
use super::pointer::Pointer;
use super::translation::Search;

/// What lasts longer is a state of its own. A caret stays on or off for half a second.
const MAX_GLITCH_SECONDS: f64 = 0.32;
/// This bounds the memory at high frame rates.
const MAX_REMEMBERED: usize = 16;
const SAMPLES: usize = 64;
/// A change undoes another if this share of its cells, or of those with detail, is as before.
const MIN_RESTORED: f32 = 0.8;
/// A cell with this contrast does not return by chance.
const MIN_DETAIL: u8 = 40;

/// A picture that is no longer on screen.
struct Past {
    bytes: Vec<u8>,
    /// The frame that replaced it, and when.
    replaced: (u64, f64),
}

/// Measures the frames of a video, given in order.
pub struct Meter {
    size: Rect,
    grid: Option<Cells>,
    shown: Vec<u8>,
    /// The newest comes first.
    past: VecDeque<Past>,
    pointer: Pointer,
    /// The offsets in the last frame that differed at all.
    likely: Vec<Offset>,
}

impl Meter {
    /// The shortest side that a picture may have.
    pub const MIN_SIDE: usize = 16;

    /// For pictures of this size, both sides of which must be even.
    pub fn new(size: Rect) -> Self {
        Self {
            size,
            grid: None,
            shown: Vec::new(),
            past: VecDeque::new(),
            pointer: Pointer::default(),
            likely: Vec::new(),
        }
    }

    /// Takes the next picture, in planar YUV 4:2:0. Gives nothing if nothing changed.
    pub fn push(&mut self, frame: u64, seconds: f64, bytes: &[u8]) -> Option<Measurement> {
        let now = Picture::new(self.size, bytes);
        let Some(grid) = &mut self.grid else {
            (self.grid, self.shown) = (Some(Cells::new(now)), bytes.to_vec());
            return None;
        };
        if self.shown == bytes {
            return None;
        }
        let pictures = [Picture::new(self.size, &self.shown), now];
        let changed = grid.changed(pictures[0], now);
        let grid = &*grid;
        let left = self.pointer.place;
        let pointer = self.pointer.follow(grid, &changed, pictures);
        let images = Vec::from_iter(pointer.into_iter().chain(pointer.and(left)));
        let was_still = self
            .past
            .front()
            .is_none_or(|past| past.replaced.0 + 1 < frame);
        let step = Step {
            grid,
            pictures,
            pointer: &images,
            likely: &self.likely,
            search: if was_still {
                Search::Thorough
            } else {
                Search::Usual
            },
        };
        let parts = step.parts(changed);
        // At a low frame rate, one frame is a glitch however long it lasts.
        let is_recent = |past: &&Past| {
            let (replaced, at) = past.replaced;
            seconds - at <= MAX_GLITCH_SECONDS * if replaced + 1 == frame { 1.5 } else { 1.0 }
        };
        let recent = self.past.iter().take_while(is_recent).count();
        let change = |Part { cells, translation }: &Part| {
            let is_restored =
                |past: &&Past| is_restored(grid, cells, Picture::new(self.size, &past.bytes), now);
            let is_fading = |past: &Past| {
                is_fading(
                    grid,
                    cells,
                    [Picture::new(self.size, &past.bytes), pictures[0], now],
                )
            };
            Change {
                offset: translation.as_ref().map(|found| found.offset),
                fit: translation.as_ref().map_or(0, |found| found.fit),
                is_fading: recent > 0 && is_fading(&self.past[0]),
                undoes: (self.past.iter().take(recent).find(is_restored))
                    .map(|past| past.replaced.0),
                ..describe(grid, cells, pictures)
            }
        };
        let changes = Vec::from_iter(parts.iter().map(change));
        self.likely = Vec::from_iter(changes.iter().filter_map(|change| change.offset));

        if !changes.is_empty() {
            let is_spare = self.past.len() > recent.min(MAX_REMEMBERED - 1);
            let spare = self.past.pop_back_if(|_| is_spare).map(|past| past.bytes);
            self.past.push_front(Past {
                bytes: std::mem::replace(&mut self.shown, spare.unwrap_or_default()),
                replaced: (frame, seconds),
            });
        }
        bytes.clone_into(&mut self.shown);
        (pointer.is_some() || !changes.is_empty()).then_some(Measurement {
            frame,
            changes,
            pointer,
        })
    }
}

/// Whether the pixels of `cells` go on from the second picture to the third as they came from the first.
fn is_fading(grid: &Cells, cells: &[usize], pictures: [Picture; 3]) -> bool {
    let (mut continued, mut all) = (0, 0);
    for cell in sample(cells, SAMPLES / 4) {
        let [a, b, c] = pictures.map(|picture| picture.block::<CELL>(grid.corner(cell)));
        for (&a, &b, &c) in itertools::izip!(a.as_flattened(), b.as_flattened(), c.as_flattened()) {
            all += u32::from(b.abs_diff(c));
            continued +=
                u32::from(a.abs_diff(b).min(b.abs_diff(c))) * u32::from((a < b) == (b < c));
        }
    }
    continued * 4 > all
}

/// Whether `cells` look in `now` as they did in `past`.
fn is_restored(grid: &Cells, cells: &[usize], past: Picture, now: Picture) -> bool {
    let (mut all, mut detailed) = ([0_usize; 2], [0_usize; 2]);
    for cell in sample(cells, SAMPLES) {
        let is_same = usize::from(!grid.differs(cell, past, now));
        all[is_same] += 1;
        let has_detail = |picture: Picture| {
            range(picture.block::<CELL>(grid.corner(cell)).as_flattened()) >= MIN_DETAIL
        };
        detailed[is_same] += usize::from(has_detail(now) || has_detail(past));
    }
    let is_most = |[other, same]: [usize; 2]| same as f32 >= MIN_RESTORED * (same + other) as f32;
    is_most(all) && (detailed[0] <= 1 || is_most(detailed))
}

fn describe(grid: &Cells, cells: &[usize], [before, now]: [Picture; 2]) -> Change {
    let differences = cells.iter().map(|&cell| grid.differences[cell]);
    let area = grid.tight_bounds(cells, before, now);
    let detail = [before, now].map(|picture| {
        let of = |cell| {
            gradients(&picture.block::<CELL>(grid.corner(cell)))
                .iter()
                .sum::<u32>()
        };
        let total: u32 = sample(cells, SAMPLES).map(of).sum();
        (total as usize / (cells.len().min(SAMPLES) * CELL * CELL)).min(255) as u8
    });
    Change {
        area,
        pixels: cells.len() * CELL * CELL,
        contrast: differences
            .clone()
            .map(|one| one.contrast)
            .max()
            .unwrap_or(0),
        is_faint: differences.clone().all(|one| one.is_faint()),
        redrawn: (100 * differences.filter(|one| one.is_redrawn).count() / cells.len()) as u8,
        detail,
        offset: None,
        fit: 0,
        is_fading: false,
        undoes: None,
        is_round: is_round(area, before, now),
    }
}

/// Whether the pixels that differ in `area` make a disc: a ring inside its edge does, and its corners
/// do not.
fn is_round(area: Rect, before: Picture, now: Picture) -> bool {
    let Rect { width, height, .. } = area;
    if width.min(height) < 2 * CELL || width.abs_diff(height) * 6 > width {
        return false;
    }
    let difference = |(across, down): (usize, usize)| {
        let at = (area.y + height * down / 100) * now.size.width + area.x + width * across / 100;
        before.luma[at].abs_diff(now.luma[at])
    };
    let mut ring = [
        (50, 8),
        (92, 50),
        (50, 92),
        (8, 50),
        (21, 21),
        (79, 21),
        (21, 79),
        (79, 79),
    ]
    .map(difference);
    ring.sort_unstable();
    let corners = [(5, 5), (95, 5), (5, 95), (95, 95)].map(difference);
    ring[2] >= 6 && corners.iter().all(|&corner| corner < ring[2] / 2)
}
