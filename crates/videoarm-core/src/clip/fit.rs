//! Looks for the best quality that stays within a size.
//!
//! One number, the squeeze, says how many times the size is meant to be halved. It is spent on the
//! quantiser first, since blurred text reads better than shrunk text, and then on the picture's
//! size. Each attempt's size corrects the next guess, between the squeezes known to give too much
//! and too little. A constant quality suits screen recordings, whose bits come in bursts; where
//! the size does not follow the guess, it costs more attempts.
//!
//! A GIF has no quantiser. It gives up frames and colours first, and then width and more frames.

use super::options::Container;

/// Below this, nothing in the picture can be made out.
const MIN_LONG_EDGE_PIXELS: u32 = 160;
/// The share of the limit to aim at, and the share from which an attempt is good enough.
const AIM: f64 = 0.9;
const GOOD_ENOUGH: f64 = 0.6;
/// After this many attempts, any that fits is taken.
const PATIENCE: usize = 5;
/// After this many with none that fits, the steps get longer.
const MEASURED_STEPS: usize = 2;
/// A compressed picture's size falls more slowly than its area: about as its side to this power.
const SIZE_BY_SIDE_POWER: f64 = 1.5;

/// The colours of a GIF, before and after it has to save.
pub(super) const ALL_COLOURS: u32 = 256;
const FEW_COLOURS: u32 = 64;
/// A wider GIF is slow to load, and trackers and chats show it smaller anyway.
const MAX_GIF_EDGE_PIXELS: u32 = 1280;
/// Browsers stretch a GIF's delay of under two hundredths of a second to a tenth.
pub(super) const MAX_GIF_FPS: f64 = 50.0;
/// A GIF's frame rate once it has to save, when it begins to shrink, and at its smallest.
const GIF_FPS: (f64, f64, f64) = (25.0, 10.0, 2.0);
/// How many halvings a GIF gains from its first frames and its colours.
const GIF_SQUEEZE_AT_FULL_SIZE: f64 = 2.0;
/// Past that, this share of each halving comes from the frame rate.
const GIF_SHARE_BY_FRAMES: f64 = 0.25;

/// The settings of one attempt.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Quality {
    /// The encoder's constant rate factor. A GIF has none.
    pub crf: u32,
    pub size: (u32, u32),
    /// The most frames a second. It holds only for a GIF, as do the colours.
    pub gif_fps: f64,
    pub colours: u32,
}

pub(super) struct Fit {
    is_gif: bool,
    limit_bytes: f64,
    full_size: (u32, u32),
    /// The best and worst rate factor, and the rise that halves the size.
    crf: (f64, f64, f64),
    squeeze: f64,
    /// The greatest squeeze that was too big, and the least that fitted.
    too_big: f64,
    fitted: Option<f64>,
    attempts: usize,
}

impl Fit {
    pub fn new(container: Container, full_size: (u32, u32), limit_bytes: u64) -> Self {
        let is_gif = container == Container::Gif;
        let excess = f64::from(full_size.0.max(full_size.1)) / f64::from(MAX_GIF_EDGE_PIXELS);
        Self {
            is_gif,
            limit_bytes: limit_bytes as f64,
            full_size: match is_gif && excess > 1.0 && limit_bytes < u64::MAX {
                true => scaled(full_size, excess.recip()),
                false => full_size,
            },
            crf: match container {
                Container::Mp4 => (20.0, 35.0, 6.0),
                Container::Webm => (30.0, 55.0, 11.0),
                Container::Gif => (0.0, 0.0, 1.0),
            },
            squeeze: 0.0,
            too_big: 0.0,
            fitted: None,
            attempts: 0,
        }
    }

    /// What to try now.
    pub fn quality(&self) -> Quality {
        let (best, worst, per_halving) = self.crf;
        let beyond = (self.squeeze - self.squeeze_at_full_size()).max(0.0);
        let by_size = beyond * self.share_by_size();
        let (first_fps, shrinking_fps, least_fps) = GIF_FPS;
        let gone = (self.squeeze / GIF_SQUEEZE_AT_FULL_SIZE).min(1.0);
        let fps = first_fps * (shrinking_fps / first_fps).powf(gone) * (by_size - beyond).exp2();
        Quality {
            crf: (best + self.squeeze * per_halving).min(worst).round() as u32,
            size: match by_size > 0.0 {
                true => scaled(self.full_size, (-by_size / SIZE_BY_SIDE_POWER).exp2()),
                false => self.full_size,
            },
            gif_fps: match self.squeeze {
                _ if !self.is_gif => MAX_GIF_FPS,
                0.0 => MAX_GIF_FPS,
                squeeze if squeeze >= self.max_squeeze() => least_fps,
                _ => fps.max(least_fps),
            },
            colours: match self.is_gif && gone >= 0.5 {
                true => FEW_COLOURS,
                false => ALL_COLOURS,
            },
        }
    }

    /// Takes the size that [`Self::quality`] gave, and says whether to try again. Each attempt
    /// that fits is better than those before it.
    pub fn goes_on_after(&mut self, size_bytes: u64) -> bool {
        self.attempts += 1;
        let (tried, share) = (self.quality(), size_bytes as f64 / self.limit_bytes);
        if share <= 1.0 {
            self.fitted = Some(self.squeeze);
            if self.squeeze == 0.0 || share >= GOOD_ENOUGH {
                return false;
            }
        } else {
            self.too_big = self.squeeze;
        }
        let step = (share / AIM).log2();
        match self.fitted {
            Some(_) if self.attempts > PATIENCE => false,
            Some(fitted) => {
                // A guess near or past what was tried shows that sizes do not follow the guesses.
                let (guess, margin) = (self.squeeze + step, (fitted - self.too_big) / 4.0);
                self.squeeze = match (self.too_big + margin..=fitted - margin).contains(&guess) {
                    true => guess,
                    false => self.too_big.midpoint(fitted),
                };
                self.quality() != tried
            }
            None => {
                let haste = self.attempts.saturating_sub(MEASURED_STEPS) as f64;
                self.squeeze = (self.squeeze + step * haste.exp2()).min(self.max_squeeze());
                self.squeeze > self.too_big
            }
        }
    }

    fn squeeze_at_full_size(&self) -> f64 {
        let (best, worst, per_halving) = self.crf;
        match self.is_gif {
            true => GIF_SQUEEZE_AT_FULL_SIZE,
            false => (worst - best) / per_halving,
        }
    }

    fn share_by_size(&self) -> f64 {
        match self.is_gif {
            true => 1.0 - GIF_SHARE_BY_FRAMES,
            false => 1.0,
        }
    }

    fn max_squeeze(&self) -> f64 {
        let long_edge = self.full_size.0.max(self.full_size.1);
        let shrinking = (f64::from(long_edge) / f64::from(MIN_LONG_EDGE_PIXELS)).max(1.0);
        self.squeeze_at_full_size() + shrinking.log2() * SIZE_BY_SIDE_POWER / self.share_by_size()
    }
}

/// Both sides come out even.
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
            let mut fit = Fit::new(Container::Mp4, (1920, 1080), limit);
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
