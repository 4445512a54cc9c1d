//! Says what one picture has that another lacks.
//!
//! Ink that appears or goes counts from the size of a word. Anything else that differs counts only
//! if it is large and its colours are other ones: a presenter who has moved takes his colours with
//! him, and a new photograph or chart brings its own. Ink that he stands in front of has not gone.
//!
//! It fails on a photograph that is replaced by one of the same colours, with no word changed.

use super::signature::{Fill, Patch, Signature, WORD_CELLS};
use videoarm_geometry::Rect;
use videoarm_geometry::regions::{cells_in, clusters, position_of};

/// Cells with this many between them are one phrase, or one object.
const CLUSTER_GAP: usize = 1;
/// With this much ink both gained and lost there is no need to look further.
const REWRITTEN_CELLS: usize = 60;
/// A new photograph or chart covers at least this share of the picture.
const MIN_FIGURE_SHARE: f64 = 0.02;
/// The [`colour_distance`] up to which a part of a slide has only moved.
const MAX_MOVED_DISTANCE: f64 = 22.0;
/// A part of a slide is empty if this fraction of it is flat.
const MIN_EMPTY_SHARE: f64 = 0.85;

const LEVEL_NOISE: u8 = 5;
/// A page that has scrolled by up to its height divided by this shows little that is new.
const MAX_SCROLL_DIVISOR: usize = 7;
/// The share of the difference that may be left once the scroll is allowed for.
const MAX_SCROLL_ERROR: f64 = 0.4;
/// With fewer changed points, a single line has moved and the page has not scrolled.
const MIN_SCROLLED_POINTS: usize = 600;

/// How a later picture differs from an earlier one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Comparison {
    /// It has something that the earlier one lacks.
    pub(crate) has_gained: bool,
    /// It lacks something that the earlier one has.
    pub(crate) has_lost: bool,
}

pub(crate) fn compare(earlier: &Signature, later: &Signature) -> Comparison {
    let (mut gained, mut lost, mut rest) = (Vec::new(), Vec::new(), Vec::new());
    for (cell, (&before, &after)) in earlier.patches.iter().zip(&later.patches).enumerate() {
        if !before.differs_from(after) {
            continue;
        }
        // Ink that is only stronger, or only fainter, is the same words highlighted or greyed out.
        let is_stronger = stands_out_more(after, before, earlier.ground);
        let is_fainter = stands_out_more(before, after, earlier.ground);
        match (before.fill, after.fill) {
            (Fill::Flat, Fill::Ink) => gained.push(cell),
            (Fill::Ink, Fill::Flat) => lost.push(cell),
            (_, Fill::Ink) if is_stronger => gained.push(cell),
            (Fill::Ink, _) if is_fainter => lost.push(cell),
            (Fill::Ink, Fill::Ink) => {
                gained.push(cell);
                lost.push(cell);
            }
            _ => rest.push(cell),
        }
        if gained.len().min(lost.len()) >= REWRITTEN_CELLS {
            return Comparison {
                has_gained: true,
                has_lost: true,
            };
        }
    }
    let size = earlier.size;
    let has_word = |cells: &[usize]| {
        let is_word = |cells: &Vec<usize>| cells.len() >= WORD_CELLS;
        clusters(cells, size, CLUSTER_GAP).iter().any(is_word)
    };
    let mut comparison = Comparison {
        has_gained: has_word(&gained),
        has_lost: has_word(&lost),
    };
    if comparison.has_gained && comparison.has_lost {
        return comparison;
    }
    let mut figures = clusters(&rest, size, CLUSTER_GAP);
    figures.retain(|cells| cells.len() as f64 >= MIN_FIGURE_SHARE * size.area() as f64);
    // The figures are compared together, since a presenter who walks leaves one place for another.
    let cells = figures.concat();
    let [before, after] =
        [earlier, later].map(|one| Vec::from_iter(cells.iter().map(|&cell| one.patches[cell])));
    if colour_distance(&Palette::of(&before), &Palette::of(&after)) > MAX_MOVED_DISTANCE {
        comparison.has_gained |= !is_empty(&after) || is_empty(&before);
        comparison.has_lost |= !is_empty(&before) || is_empty(&after);
    }
    comparison
}

/// Whether no quarter of `a` is nearer to the level `ground` than that of `b`, noise aside.
fn stands_out_more(a: Patch, b: Patch, ground: u8) -> bool {
    let mut pairs = a.levels.into_iter().zip(b.levels);
    pairs.all(|(a, b)| a.abs_diff(ground) >= b.abs_diff(ground).saturating_sub(LEVEL_NOISE))
}

/// Whether what differs is the same page, moved up or down a little.
pub(crate) fn is_slightly_scrolled(earlier: &Signature, later: &Signature) -> bool {
    let size = earlier.size;
    // Each cell has two rows of two levels.
    let level = |of: &Signature, x: usize, y: usize| {
        i32::from(of.patches[y / 2 * size.width + x / 2].levels[y % 2 * 2 + x % 2])
    };
    let (rows, reach) = (2 * size.height, 2 * size.height / MAX_SCROLL_DIVISOR);
    let points = (reach..rows - reach - 1).flat_map(|y| (0..2 * size.width).map(move |x| (x, y)));
    let error_at = |&(x, y): &(usize, usize)| (level(earlier, x, y) - level(later, x, y)).abs();
    let changed = Vec::from_iter(points.filter(|point| error_at(point) > i32::from(LEVEL_NOISE)));
    // Inked points are tested separately, since the bare parts of any two sparse slides match.
    let is_ink = |&(x, y): &(usize, usize)| {
        (level(later, x, y) - i32::from(later.ground)).abs() > i32::from(LEVEL_NOISE)
    };
    let inked = Vec::from_iter(changed.iter().copied().filter(is_ink));
    let total = |points: &[(usize, usize)]| f64::from(points.iter().map(error_at).sum::<i32>());
    let parts = [(&inked, total(&inked)), (&changed, total(&changed))];
    // `shift` is in half rows, since a page seldom scrolls by whole ones.
    let explains = |shift: usize| {
        parts.iter().all(|&(points, unmoved)| {
            let mut error = 0;
            points.iter().all(|&(x, y)| {
                let from = |half: usize| level(earlier, x, y + (shift + half) / 2 - reach);
                error += ((from(0) + from(1)) / 2 - level(later, x, y)).abs();
                f64::from(error) < MAX_SCROLL_ERROR * unmoved
            })
        })
    };
    changed.len() >= MIN_SCROLLED_POINTS
        && inked.len() >= MIN_SCROLLED_POINTS / 4
        && (0..=4 * reach).any(explains)
}

fn is_empty(patches: &[Patch]) -> bool {
    let flat = patches.iter().filter(|patch| patch.fill == Fill::Flat);
    flat.count() as f64 >= MIN_EMPTY_SHARE * patches.len() as f64
}

/// Which colours there are, wherever they lie: evenly spaced quantiles of green, of red less green
/// and of blue less green.
#[derive(Clone)]
pub(crate) struct Palette([[i16; Self::QUANTILES]; 3]);

impl Palette {
    const QUANTILES: usize = 16;

    pub(crate) fn of(patches: &[Patch]) -> Self {
        let quantiles = |channel: usize| {
            let value = |patch: &Patch| {
                let [red, green, blue] = patch.colour.map(i16::from);
                [green, red - green, blue - green][channel]
            };
            let mut values = Vec::from_iter(patches.iter().map(value));
            values.sort_unstable();
            std::array::from_fn(|place| {
                let rank = (2 * place + 1) * values.len() / (2 * Self::QUANTILES);
                values.get(rank).copied().unwrap_or(0)
            })
        };
        Self(std::array::from_fn(quantiles))
    }
}

/// The earth mover's distance in levels, summed over the three channels.
pub(crate) fn colour_distance(a: &Palette, b: &Palette) -> f64 {
    let pairs = a.0.as_flattened().iter().zip(b.0.as_flattened());
    let total: u32 = pairs.map(|(a, b)| u32::from(a.abs_diff(*b))).sum();
    f64::from(total) / Palette::QUANTILES as f64
}

/// Where the colours lie: the mean of each block of a coarse grid.
#[derive(Clone)]
pub(crate) struct Composition(Vec<[usize; 3]>);

impl Composition {
    const COLUMNS: usize = 8;
    const ROWS: usize = 6;
    /// In levels, summed over the three channels.
    const MAX_BLOCK_DISTANCE: usize = 40;

    pub(crate) fn of(picture: &Signature) -> Self {
        let grid = Rect::of_size(Self::COLUMNS, Self::ROWS);
        let block = |number: usize| {
            let (x, y) = position_of(number, grid);
            let area = Rect::new(x..x + 1, y..y + 1).rescaled(grid, picture.size);
            let level =
                |cell: usize, channel: usize| usize::from(picture.patches[cell].colour[channel]);
            let sum = |channel| {
                cells_in(area, picture.size)
                    .map(|cell| level(cell, channel))
                    .sum::<usize>()
            };
            [0, 1, 2].map(|channel| sum(channel) / area.area().max(1))
        };
        Self((0..grid.area()).map(block).collect())
    }

    /// Whether most blocks agree. People who move in front of a fixed camera change the others.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let distance = |(a, b): (&[usize; 3], &[usize; 3])| {
            (0..3).map(|at| a[at].abs_diff(b[at])).sum::<usize>()
        };
        let distances = self.0.iter().zip(&other.0).map(distance);
        3 * distances
            .filter(|&one| one <= Self::MAX_BLOCK_DISTANCE)
            .count()
            >= 2 * self.0.len()
    }
}
