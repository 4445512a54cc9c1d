//! Measures of how two whole pictures differ, taken on thumbnails of about 80×45.

use videoarm_geometry::Rect;
use videoarm_geometry::regions::cells_in;

/// Thumbnails are normalised to this standard deviation, so that a change of lighting does not
/// count.
const STANDARD_SPREAD: f64 = 40.0;
const BLOCK: usize = 8;
/// How far a block may have moved: a twentieth of the picture.
const REACH: usize = 4;

pub(crate) struct Thumbnail {
    pixels: Vec<u8>,
    mean: f64,
    pub(crate) variance: f64,
}

impl Thumbnail {
    pub(crate) fn new(pixels: &[u8]) -> Self {
        let count = pixels.len() as f64;
        let levels = || pixels.iter().map(|&pixel| u32::from(pixel));
        let mean = f64::from(levels().sum::<u32>()) / count;
        let squares = levels().map(|level| u64::from(level * level)).sum::<u64>();
        Self {
            pixels: pixels.to_vec(),
            mean,
            variance: (squares as f64 / count - mean * mean).max(0.0),
        }
    }

    pub(crate) fn mean_difference(&self, other: &Self) -> f64 {
        f64::from(total_difference(&self.pixels, &other.pixels)) / self.pixels.len() as f64
    }

    /// Whether the change is all over the picture. Black that stays black, such as the bars
    /// around a film, does not count against it.
    pub(crate) fn differs_widely(&self, other: &Self) -> bool {
        let (mut lit, mut changed) = (0, 0);
        for (&a, &b) in self.pixels.iter().zip(&other.pixels) {
            lit += usize::from(a.max(b) > 26);
            changed += usize::from(a.abs_diff(b) > 8);
        }
        changed * 2 >= lit && changed * 8 >= self.pixels.len()
    }

    /// The mean difference that is left after allowing for movement and for light.
    pub(crate) fn distance(&self, other: &Self, size: Rect) -> f64 {
        if size.width < BLOCK || size.height < BLOCK {
            return self.mean_difference(other);
        }
        let (a, b) = (self.standardised(), other.standardised());
        let block_difference = |from: usize, to: usize| -> u32 {
            let row_difference = |row: usize| {
                let (from, to) = (from + row * size.width, to + row * size.width);
                total_difference(&a[from..from + BLOCK], &b[to..to + BLOCK])
            };
            (0..BLOCK).map(row_difference).sum()
        };
        let corners = Rect::of_size(size.width - BLOCK + 1, size.height - BLOCK + 1);
        let (mut total, mut blocks) = (0, 0);
        for y in corners.rows().step_by(BLOCK) {
            for x in corners.columns().step_by(BLOCK) {
                let here = y * size.width + x;
                let near = Rect::new(x..x + 1, y..y + 1).grown(REACH, REACH - 1);
                let places = cells_in(near.intersection(corners), size);
                let best = places.map(|there| block_difference(here, there)).min();
                total += best.unwrap_or(0);
                blocks += 1;
            }
        }
        f64::from(total) / f64::from(blocks * (BLOCK * BLOCK) as u32)
    }

    fn standardised(&self) -> Vec<u8> {
        // The floor keeps the grain of a blank picture from being stretched into detail.
        let gain = STANDARD_SPREAD / self.variance.sqrt().max(10.0);
        let levels: [u8; 256] =
            std::array::from_fn(|level| (128.0 + (level as f64 - self.mean) * gain) as u8);
        let stretch = |&pixel: &u8| levels[usize::from(pixel)];
        self.pixels.iter().map(stretch).collect()
    }

    /// How far this is from the even mix of `a` and `b`, as a fraction of their difference: near 0
    /// halfway through a dissolve, 0.5 on either side of a cut, and about 0.9 during a pan.
    pub(crate) fn distance_from_mix(&self, a: &Self, b: &Self) -> f64 {
        let pairs = a.pixels.iter().zip(&b.pixels);
        let mix: Vec<u8> = pairs.map(|(&a, &b)| a.midpoint(b)).collect();
        f64::from(total_difference(&self.pixels, &mix))
            / f64::from(total_difference(&a.pixels, &b.pixels).max(1))
    }
}

#[inline]
fn total_difference(a: &[u8], b: &[u8]) -> u32 {
    let differences = a.iter().zip(b).map(|(&a, &b)| u32::from(a.abs_diff(b)));
    differences.sum()
}
