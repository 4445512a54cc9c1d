//! Looks for the best quality that stays within a size.
//!
//! The search is over one number: how many times the size is meant to be halved. The halvings come
//! from the quantiser first, since blurred text reads better than shrunk text, and then from the
//! picture's size. Each attempt's size corrects the next guess, within the bounds that earlier
//! attempts set. A constant quality suits screen recordings, whose bits come in bursts; where the
//! size does not follow the guess, it costs more attempts.
//!
//! A GIF has no quantiser. Its frame rate and colours are reduced first, and then its size along
//! with its frame rate.

use super::options::ClipFormat;

/// Below this, nothing in the picture can be made out.
const MIN_LONG_EDGE_PIXELS: u32 = 160;
/// Each attempt aims at this fraction of the size limit.
const TARGET_FRACTION: f64 = 0.9;
/// An attempt that fits and uses this fraction of the limit ends the search.
const GOOD_FRACTION: f64 = 0.6;
/// After this many attempts, any result that fits is accepted.
const MAX_REFINING_ATTEMPTS: usize = 5;
/// After this many attempts of which none fits, each step is twice as long as the one before.
const MEASURED_STEPS: usize = 2;
/// A compressed picture's size falls more slowly than its area: about as its side to this power.
const SIZE_BY_SIDE_POWER: f64 = 1.5;

/// A GIF has this many colours, or [`FEW_COLOURS`] once it has to be made smaller.
pub(super) const ALL_COLOURS: u32 = 256;
const FEW_COLOURS: u32 = 64;
/// A wider GIF is slow to load, and trackers and chats show it smaller anyway.
const MAX_GIF_EDGE_PIXELS: u32 = 1280;
/// Browsers stretch a GIF's delay of under two hundredths of a second to a tenth.
pub(super) const MAX_GIF_FPS: f64 = 50.0;
/// A GIF's frame rate when it is first reduced, when the picture starts to shrink, and at its
/// lowest.
const GIF_FPS: (f64, f64, f64) = (25.0, 10.0, 2.0);
/// How many halvings a GIF gains from its frame rate and colours before its picture shrinks.
const GIF_HALVINGS_AT_FULL_SIZE: f64 = 2.0;
/// Once the picture shrinks, this fraction of each halving comes from the frame rate.
const GIF_FRACTION_BY_FRAMES: f64 = 0.25;

/// The settings of one attempt.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Quality {
    /// The encoder's constant rate factor. A GIF has none.
    pub(crate) crf: u32,
    pub(crate) size: (u32, u32),
    /// The highest frame rate. This and `colours` apply only to a GIF.
    pub(crate) gif_fps: f64,
    pub(crate) colours: u32,
}

pub(super) struct Fit {
    is_gif: bool,
    limit_bytes: f64,
    full_size: (u32, u32),
    /// The best and worst rate factor, and the rise that halves the size.
    crf: (f64, f64, f64),
    halvings: f64,
    /// The most halvings that gave too big a file, and the fewest that gave one that fitted.
    too_big: f64,
    fitted: Option<f64>,
    attempts: usize,
}

impl Fit {
    pub(crate) fn new(format: ClipFormat, full_size: (u32, u32), limit_bytes: u64) -> Self {
        let is_gif = format == ClipFormat::Gif;
        let excess = f64::from(full_size.0.max(full_size.1)) / f64::from(MAX_GIF_EDGE_PIXELS);
        Self {
            is_gif,
            limit_bytes: limit_bytes as f64,
            full_size: match is_gif && excess > 1.0 && limit_bytes < u64::MAX {
                true => scaled(full_size, excess.recip()),
                false => full_size,
            },
            crf: match format {
                ClipFormat::Mp4 => (20.0, 35.0, 6.0),
                ClipFormat::Webm => (30.0, 55.0, 11.0),
                ClipFormat::Gif => (0.0, 0.0, 1.0),
            },
            halvings: 0.0,
            too_big: 0.0,
            fitted: None,
            attempts: 0,
        }
    }

    /// The settings for the next attempt.
    pub(crate) fn quality(&self) -> Quality {
        let (best, worst, per_halving) = self.crf;
        let beyond = (self.halvings - self.halvings_at_full_size()).max(0.0);
        let by_size = beyond * self.fraction_by_size();
        let (first_fps, shrinking_fps, least_fps) = GIF_FPS;
        let reduction = (self.halvings / GIF_HALVINGS_AT_FULL_SIZE).min(1.0);
        let fps =
            first_fps * (shrinking_fps / first_fps).powf(reduction) * (by_size - beyond).exp2();
        Quality {
            crf: (best + self.halvings * per_halving).min(worst).round() as u32,
            size: match by_size > 0.0 {
                true => scaled(self.full_size, (-by_size / SIZE_BY_SIDE_POWER).exp2()),
                false => self.full_size,
            },
            gif_fps: match self.halvings {
                _ if !self.is_gif => MAX_GIF_FPS,
                0.0 => MAX_GIF_FPS,
                halvings if halvings >= self.max_halvings() => least_fps,
                _ => fps.max(least_fps),
            },
            colours: match self.is_gif && reduction >= 0.5 {
                true => FEW_COLOURS,
                false => ALL_COLOURS,
            },
        }
    }

    /// Takes the file size that [`Self::quality`] led to, and says whether to try again. Each
    /// attempt that fits is better than those before it.
    pub(crate) fn goes_on_after(&mut self, size_bytes: u64) -> bool {
        self.attempts += 1;
        let (tried, fraction) = (self.quality(), size_bytes as f64 / self.limit_bytes);
        if fraction <= 1.0 {
            self.fitted = Some(self.halvings);
            if self.halvings == 0.0 || fraction >= GOOD_FRACTION {
                return false;
            }
        } else {
            self.too_big = self.halvings;
        }
        let step = (fraction / TARGET_FRACTION).log2();
        match self.fitted {
            Some(_) if self.attempts > MAX_REFINING_ATTEMPTS => false,
            Some(fitted) => {
                // A guess near or past what was tried shows that sizes do not follow the guesses.
                let (guess, margin) = (self.halvings + step, (fitted - self.too_big) / 4.0);
                self.halvings = match (self.too_big + margin..=fitted - margin).contains(&guess) {
                    true => guess,
                    false => self.too_big.midpoint(fitted),
                };
                self.quality() != tried
            }
            None => {
                let doublings = self.attempts.saturating_sub(MEASURED_STEPS) as f64;
                self.halvings = (self.halvings + step * doublings.exp2()).min(self.max_halvings());
                self.halvings > self.too_big
            }
        }
    }

    fn halvings_at_full_size(&self) -> f64 {
        let (best, worst, per_halving) = self.crf;
        match self.is_gif {
            true => GIF_HALVINGS_AT_FULL_SIZE,
            false => (worst - best) / per_halving,
        }
    }

    fn fraction_by_size(&self) -> f64 {
        match self.is_gif {
            true => 1.0 - GIF_FRACTION_BY_FRAMES,
            false => 1.0,
        }
    }

    fn max_halvings(&self) -> f64 {
        let long_edge = self.full_size.0.max(self.full_size.1);
        let shrinking = (f64::from(long_edge) / f64::from(MIN_LONG_EDGE_PIXELS)).max(1.0);
        self.halvings_at_full_size()
            + shrinking.log2() * SIZE_BY_SIDE_POWER / self.fraction_by_size()
    }
}

/// Scales a size, and rounds both sides to even numbers.
fn scaled((width, height): (u32, u32), scale: f64) -> (u32, u32) {
    let even = |side: u32| 2 * ((f64::from(side) * scale / 2.0).round() as u32).max(1);
    (even(width), even(height))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(512))]

        /// On encoders whose sizes fall faster or slower than is assumed, and never below a floor.
        #[test]
        fn a_fit_is_found_in_a_few_attempts_whenever_there_is_one(
            limit in 10_000..20_000_000_u64,
            floor in 0.0..50_000.0,
            per_halving in 3.0..15.0_f64,
            power in 0.8..2.0_f64,
        ) {
            let bytes = |Quality { crf, size, .. }| {
                let by_quantiser = ((20.0 - f64::from(crf)) / per_halving).exp2();
                (floor + 1e7 * by_quantiser * (f64::from(size.0) / 1920.0).powf(power)) as u64
            };
            let mut fit = Fit::new(ClipFormat::Mp4, (1920, 1080), limit);
            let mut sizes = vec![bytes(fit.quality())];
            while fit.goes_on_after(sizes[sizes.len() - 1]) {
                sizes.push(bytes(fit.quality()));
                prop_assert!(sizes.len() <= 9, "{:?}", sizes);
            }
            sizes.retain(|&size| size <= limit);
            let smallest = bytes(Quality { crf: 35, size: (160, 90), ..fit.quality() });
            prop_assert_eq!(!sizes.is_empty(), smallest <= limit);
            prop_assert!(sizes.is_sorted());
        }
    }
}
