//! What is kept of a picture to compare it with others: eight bytes for each 8×8 cell.
//!
//! Averaging 4×4 pixels removes compression noise and still tells one word from another. Each
//! cell also says whether it holds *ink*: letters or lines on a plain ground. A face or a shirt
//! has detail too, but no ground that stays the same along a row and lies bare above or below it.

use std::iter::zip;

use videoarm_geometry::Rect;
use videoarm_geometry::regions::{cells_in, position_of};

pub(crate) const CELL_SIDE: usize = 8;
const CELL_BYTES: usize = 8;
/// A cell is flat up to this contrast. It is in grey levels, as are the next three.
const MAX_FLAT_CONTRAST: u8 = 10;
/// Across a stroke, brightness rises and falls again by at least this much.
const MIN_STROKE_CONTRAST: u16 = 40;
/// A smaller difference is noise between two copies of a picture.
const MIN_DIFFERENCE: u8 = 14;
/// A picture whose levels all lie this near each other is blank, or nearly faded out.
const MAX_BLANK_RANGE: u8 = 24;
/// The ground must be the same for this many cells to the left and to the right.
const GROUND_REACH: usize = 2;
/// A picture with this share of ink is a slide or a page, whatever else is on it.
const MIN_INK_SHARE: f64 = 0.025;
/// A picture with only a word or two is a slide if this fraction of it is flat.
const MIN_FLAT_SHARE: f64 = 0.7;
/// A word covers about this many cells. A pointer or a page number covers fewer.
pub(crate) const WORD_CELLS: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fill {
    Flat,
    Ink,
    /// Shading, an outline or a photograph.
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Patch {
    /// The mean grey level of each quarter.
    pub(crate) levels: [u8; 4],
    pub(crate) colour: [u8; 3],
    pub(crate) fill: Fill,
}

impl Patch {
    pub(crate) fn differs_from(self, other: Self) -> bool {
        let apart = |a: &[u8], b: &[u8]| zip(a, b).any(|(a, b)| a.abs_diff(*b) >= MIN_DIFFERENCE);
        apart(&self.levels, &other.levels) || apart(&self.colour, &other.colour)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Signature {
    /// In cells.
    pub(crate) size: Rect,
    /// Row by row.
    pub(crate) patches: Vec<Patch>,
    /// The median grey level.
    pub(crate) ground: u8,
}

impl Signature {
    /// Measures an RGB picture of `size` cells.
    pub(crate) fn of(rgb: &[u8], size: Rect) -> Self {
        let (pixels, _) = rgb.as_chunks::<3>();
        let width = size.width * CELL_SIDE;
        let mut cells = Vec::with_capacity(size.area());
        for band in pixels.chunks_exact(width * CELL_SIDE) {
            let grey = Vec::from_iter(band.iter().map(grey_of));
            cells.extend(size.columns().map(|x| Measured::of(band, &grey, x)));
        }
        let patch = |(index, cell): (usize, &Measured)| {
            let (x, y) = position_of(index, size);
            let near = |across, down| {
                let part = Rect::new(x..x + 1, y..y + 1).grown(across, down);
                cells_in(part, size).map(|index| &cells[index])
            };
            Patch {
                levels: cell.levels,
                colour: cell.colour,
                fill: cell.fill_among(|| near(GROUND_REACH, 0), || near(0, 1)),
            }
        };
        Self::new(cells.iter().enumerate().map(patch).collect(), size)
    }

    fn new(patches: Vec<Patch>, size: Rect) -> Self {
        let mut levels = Vec::from_iter(patches.iter().map(|patch| patch.levels[0]));
        let (_, &mut ground, _) = levels.select_nth_unstable(patches.len() / 2);
        Self {
            size,
            patches,
            ground,
        }
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let bytes = |patch: &Patch| {
            let ([a, b, c, d], [red, green, blue]) = (patch.levels, patch.colour);
            [a, b, c, d, red, green, blue, patch.fill as u8]
        };
        self.patches.iter().flat_map(bytes).collect()
    }

    /// `None` unless they are those of a signature of this size.
    pub(crate) fn from_bytes(bytes: &[u8], size: Rect) -> Option<Self> {
        let patch = |&[a, b, c, d, red, green, blue, fill]: &[u8; CELL_BYTES]| {
            Some(Patch {
                levels: [a, b, c, d],
                colour: [red, green, blue],
                fill: *[Fill::Flat, Fill::Ink, Fill::Other].get(usize::from(fill))?,
            })
        };
        let (cells, _) = bytes.as_chunks();
        let patches: Vec<Patch> = cells.iter().map(patch).collect::<Option<_>>()?;
        (patches.len() == size.area()).then(|| Self::new(patches, size))
    }

    /// Makes `cells` bare ground.
    pub(crate) fn blank_out(&mut self, cells: &[usize]) {
        for &cell in cells {
            self.patches[cell] = Patch {
                levels: [self.ground; 4],
                colour: [self.ground; 3],
                fill: Fill::Flat,
            };
        }
    }

    /// From the darkest level to the brightest. A fade narrows it.
    fn range(&self) -> u8 {
        let levels = || self.patches.iter().flat_map(|patch| patch.levels);
        levels().fold(0, u8::max) - levels().fold(u8::MAX, u8::min)
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.range() <= MAX_BLANK_RANGE && self.count(Fill::Ink) == 0
    }

    /// Whether it looks like a slide or a page, and not like a camera's shot.
    pub(crate) fn is_slide(&self) -> bool {
        let share = |fill| self.count(fill) as f64 / self.patches.len() as f64;
        share(Fill::Ink) >= MIN_INK_SHARE && share(Fill::Ink) * 4.0 >= share(Fill::Other)
            || self.is_mostly_flat() && self.count(Fill::Ink) >= WORD_CELLS
    }

    pub(crate) fn is_mostly_flat(&self) -> bool {
        self.count(Fill::Flat) as f64 >= MIN_FLAT_SHARE * self.patches.len() as f64
    }

    pub(crate) fn count(&self, fill: Fill) -> usize {
        self.patches.iter().filter(|one| one.fill == fill).count()
    }
}

fn grey_of(&[red, green, blue]: &[u8; 3]) -> u8 {
    ((77 * u16::from(red) + 150 * u16::from(green) + 29 * u16::from(blue)) >> 8) as u8
}

/// One cell, before its neighbours are known.
struct Measured {
    levels: [u8; 4],
    colour: [u8; 3],
    darkest: u8,
    brightest: u8,
    /// The most by which a row both rises and falls, in the cell and half a cell to either side.
    stroke: u16,
    /// The level of the last such row that is plain, as one between two lines of text is.
    plain_row: Option<u8>,
}

impl Measured {
    /// `band` and `grey` are one row of cells.
    fn of(band: &[[u8; 3]], grey: &[u8], column: usize) -> Self {
        const HALF: usize = CELL_SIDE / 2;
        let (width, left) = (grey.len() / CELL_SIDE, column * CELL_SIDE);
        let (mut quarters, mut colour) = ([0_u16; 4], [0_u16; 3]);
        let (mut darkest, mut brightest, mut stroke) = (u8::MAX, 0, 0);
        let mut plain_row = None;
        for (y, row) in grey.chunks_exact(width).enumerate() {
            for (x, &level) in row[left..left + CELL_SIDE].iter().enumerate() {
                quarters[y / HALF * 2 + x / HALF] += u16::from(level);
                (darkest, brightest) = (darkest.min(level), brightest.max(level));
            }
            for pixel in &band[y * width + left..][..CELL_SIDE] {
                (0..3).for_each(|channel| colour[channel] += u16::from(pixel[channel]));
            }
            let around = &row[left.saturating_sub(HALF)..width.min(left + CELL_SIDE + HALF)];
            let peak = around.iter().copied().fold(0, u8::max);
            let valley = around.iter().copied().fold(u8::MAX, u8::min);
            if peak - valley <= MAX_FLAT_CONTRAST {
                plain_row = Some(peak.midpoint(valley));
            } else if u16::from(peak - valley) >= MIN_STROKE_CONTRAST {
                let steps = || zip(around, &around[1..]);
                let rise = steps().map(|(a, b)| u16::from(b.saturating_sub(*a)));
                let fall = steps().map(|(a, b)| u16::from(a.saturating_sub(*b)));
                stroke = stroke.max(u16::min(rise.sum(), fall.sum()));
            }
        }
        Self {
            levels: quarters.map(|sum| (sum / (HALF * HALF) as u16) as u8),
            colour: colour.map(|sum| (sum / (CELL_SIDE * CELL_SIDE) as u16) as u8),
            darkest,
            brightest,
            stroke,
            plain_row,
        }
    }

    fn fill_among<'a, Cells: Iterator<Item = &'a Self>>(
        &self,
        in_row: impl Fn() -> Cells,
        in_column: impl Fn() -> Cells,
    ) -> Fill {
        let contrast = self.brightest - self.darkest;
        if contrast <= MAX_FLAT_CONTRAST {
            return Fill::Flat;
        }
        // Compression rings around a stroke, by up to about a sixth of its contrast.
        let is_ground = |level: fn(&Self) -> u8| {
            let is_alike = |other: u8| other.abs_diff(level(self)) <= contrast / 6;
            in_row().all(|cell| is_alike(level(cell)))
                && in_column().any(|cell| cell.plain_row.is_some_and(is_alike))
        };
        let has_stroke = u16::from(contrast) >= MIN_STROKE_CONTRAST
            && self.stroke >= MIN_STROKE_CONTRAST.max(u16::from(contrast) * 2 / 3);
        match has_stroke && (is_ground(|cell| cell.brightest) || is_ground(|cell| cell.darkest)) {
            true => Fill::Ink,
            false => Fill::Other,
        }
    }
}
