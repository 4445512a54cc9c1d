//! Tells which 8×8 cells of a picture have changed, as against codec noise.
//!
//! A codec's error grows with a cell's contrast, and leaves its mean alone. So a cell has changed
//! if a pixel differs by a good part of that contrast, or if its mean brightness or colour has.
//! Means are compared with those at the cell's last change, so that a slow fade adds up.

use videoarm_geometry::regions::position_of;
use videoarm_geometry::{Point, Rect};

use super::picture::{Block, Picture, range, sum};

pub(super) const CELL: usize = 8;
/// A pixel's noise is at most this many levels, and this many sixteenths of the cell's contrast.
const PIXEL_NOISE: (u16, u16) = (14, 6);
/// The same for a cell's mean brightness, and for its mean colour.
const TONE_NOISE: (u16, u16) = (4, 1);
const COLOUR_NOISE: (u16, u16) = (7, 1);
const MIN_STROKE_CONTRAST: u8 = 40;
const MIN_CLEAR_TINT: u8 = 26;

/// The sums of a cell's Y, U and V.
type Tone = [u16; 3];

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Difference {
    /// The largest of any pixel.
    pub(super) contrast: u8,
    /// Strokes came or went, rather than the whole cell changing its tone.
    pub(super) is_redrawn: bool,
    /// How far its mean brightness or colour moved.
    pub(super) tint: u8,
}

impl Difference {
    /// Whether it is no more than the highlight of a hover, a shadow or one step of a fade.
    pub(super) fn is_faint(self) -> bool {
        !self.is_redrawn && self.tint < MIN_CLEAR_TINT
    }
}

pub(super) struct Cells {
    picture: Rect,
    /// The number of cells across and down.
    pub(super) grid: Rect,
    tones: Vec<Tone>,
    /// Of the cells that [`Self::changed`] gave last.
    pub(super) differences: Vec<Difference>,
}

impl Cells {
    pub(super) fn new(first: Picture) -> Self {
        let picture = first.size;
        let grid = Rect::of_size(picture.width.div_ceil(CELL), picture.height.div_ceil(CELL));
        let mut cells = Self {
            picture,
            grid,
            tones: Vec::new(),
            differences: vec![Difference::default(); grid.area()],
        };
        let tone = |at: Point| tone_of(first, at, &first.block(at));
        cells.tones = Vec::from_iter((0..grid.area()).map(|cell| tone(cells.corner(cell))));
        cells
    }

    /// The last cells of a row or a column overlap their neighbours, so that they fit.
    #[inline]
    pub(super) fn corner(&self, cell: usize) -> Point {
        let (column, row) = position_of(cell, self.grid);
        self.corner_at(column, row)
    }

    #[inline]
    fn corner_at(&self, column: usize, row: usize) -> Point {
        Point {
            x: (column * CELL).min(self.picture.width - CELL),
            y: (row * CELL).min(self.picture.height - CELL),
        }
    }

    pub(super) fn area(&self, cell: usize) -> Rect {
        let Point { x, y } = self.corner(cell);
        Rect::new(x..x + CELL, y..y + CELL)
    }

    pub(super) fn bounds(&self, cells: &[usize]) -> Rect {
        let areas = cells.iter().map(|&cell| self.area(cell));
        areas.reduce(Rect::union).unwrap_or(Rect::of_size(0, 0))
    }

    /// The cells in which `now` differs from `before`, in order.
    pub(super) fn changed(&mut self, before: Picture, now: Picture) -> Vec<usize> {
        let (mut changed, width) = (Vec::new(), self.picture.width);
        let mut most = vec![0_u8; width];
        for row in self.grid.rows() {
            let top = self.corner_at(0, row).y;
            let (old, new) = (before.band(top, CELL), now.band(top, CELL));
            if old == new {
                continue;
            }
            // The largest difference in each column of pixels rules out most cells at little cost.
            most.fill(0);
            for (old, new) in old[0].chunks_exact(width).zip(new[0].chunks_exact(width)) {
                for ((most, &old), &new) in most.iter_mut().zip(old).zip(new) {
                    *most = old.abs_diff(new).max(*most);
                }
            }
            let middle =
                |band: [&'_ [u8]; 3], plane: usize, x: usize| band[plane][width + x / 2 + 2];
            for column in self.grid.columns() {
                let at = self.corner_at(column, row);
                let contrast = most[at.x..at.x + CELL].iter().fold(0, |a, &b| b.max(a));
                let hue = |plane| middle(old, plane, at.x).abs_diff(middle(new, plane, at.x));
                if contrast == 0 && hue(1) <= 1 && hue(2) <= 1 {
                    continue;
                }
                let cell = row * self.grid.width + column;
                let (old, new) = (before.block(at), now.block(at));
                let tone = tone_of(now, at, &new);
                if let Some(difference) = difference(&old, &new, contrast, self.tones[cell], tone) {
                    (self.tones[cell], self.differences[cell]) = (tone, difference);
                    changed.push(cell);
                }
            }
        }
        changed
    }

    /// The bounding box of the pixels that differ clearly in `cells`.
    pub(super) fn tight_bounds(&self, cells: &[usize], before: Picture, now: Picture) -> Rect {
        let bounds = self.bounds(cells);
        let is_outermost = |area: Rect| !bounds.contains(area.grown(1, 1));
        let tight = |&cell: &usize| {
            let (area, contrast) = (self.area(cell), self.differences[cell].contrast);
            if !is_outermost(area) && area.x > 0 && area.y > 0 {
                return Some(area);
            }
            let at = self.corner(cell);
            let (old, new) = (before.block::<CELL>(at), now.block::<CELL>(at));
            let pixels = (0..CELL).flat_map(|y| (0..CELL).map(move |x| (x, y)));
            pixels
                .filter(|&(x, y)| old[y][x].abs_diff(new[y][x]) >= contrast / 2)
                .map(|(x, y)| Rect::new(at.x + x..at.x + x + 1, at.y + y..at.y + y + 1))
                .reduce(Rect::union)
        };
        let tight = cells.iter().filter_map(tight).reduce(Rect::union);
        tight.unwrap_or(bounds)
    }
}

#[inline]
fn tone_of(picture: Picture, at: Point, luma: &Block<CELL>) -> Tone {
    let [u, v] = picture.colour(at);
    [sum(luma.as_flattened()), u, v]
}

#[inline]
fn difference(
    old: &Block<CELL>,
    new: &Block<CELL>,
    contrast: u8,
    old_tone: Tone,
    new_tone: Tone,
) -> Option<Difference> {
    let (old, new) = (old.as_flattened(), new.as_flattened());
    let spread = u16::from(range(old).max(range(new)));
    let noise = |(floor, sixteenths): (u16, u16)| floor + spread * sixteenths / 16;
    let shift = |plane: usize| old_tone[plane].abs_diff(new_tone[plane]);
    let is_sharp = u16::from(contrast) > noise(PIXEL_NOISE);
    let has_changed = is_sharp
        || shift(0) / 64 >= noise(TONE_NOISE)
        || shift(1).max(shift(2)) / 16 >= noise(COLOUR_NOISE);
    has_changed.then(|| {
        // A tint moves all pixels alike, or scales them, and so keeps them in their order.
        let side = |levels: &[u8], at: usize, total: u16| u16::from(levels[at]) * 64 > total;
        let (old_sum, new_sum) = (sum(old), sum(new));
        let flips = (0..CELL * CELL).filter(|&at| side(old, at, old_sum) != side(new, at, new_sum));
        Difference {
            contrast,
            tint: (shift(0) / 64).max(shift(1).max(shift(2)) / 16) as u8,
            is_redrawn: is_sharp
                && contrast >= MIN_STROKE_CONTRAST
                && (4..60).contains(&flips.count()),
        }
    })
}

/// At most `count` of `cells`, spread evenly.
pub(super) fn sample(cells: &[usize], count: usize) -> impl Iterator<Item = usize> + Clone {
    let count = count.min(cells.len());
    // The golden ratio keeps the samples from lining up with the rows of a rectangle.
    let place =
        move |n: usize| (n * cells.len() + (n * 40_503 % 65_536) * cells.len() / 65_536) / count;
    (0..count).map(move |n| cells[place(n)])
}
