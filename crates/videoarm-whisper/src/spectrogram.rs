//! The log-mel spectrogram that the encoder takes in: the same as whisper.cpp's, in a fraction of
//! its time.
//!
//! The Fourier transform of 400 samples is split into two stages of 20 (Cooley-Tukey), and several
//! frames go through it side by side, in loops that the compiler turns into vector instructions.

use std::f64::consts::TAU;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// whisper-rs takes a spectrogram of no other height.
pub(crate) const BANDS: usize = 80;
/// 30 seconds.
const FRAMES: usize = 3000;
const FRAME_SAMPLES: usize = RADIX * RADIX;
const HOP_SAMPLES: usize = 160;
const BINS: usize = FRAME_SAMPLES / 2 + 1;
const RADIX: usize = 20;
/// How many frames are transformed at once.
const LANES: usize = 8;
/// The quietest power, and how many powers of ten below the loudest are kept.
const MIN_POWER: f32 = 1e-10;
const RANGE_DECADES: f32 = 8.0;
/// In a ggml file, the filters follow this many 32-bit numbers.
const HEADER_NUMBERS: usize = 14;

type Frames = [f32; LANES];

pub(crate) struct Spectrogram {
    /// For each band, the bins that it takes in, with their weights.
    filters: Vec<Vec<(usize, f32)>>,
    /// The cosine and sine of each multiple of -1/400 of a turn.
    turns: [(f32, f32); FRAME_SAMPLES],
}

impl Spectrogram {
    /// With the filters of a model file that has [`BANDS`] of them.
    pub(crate) fn of_model(path: &Path) -> io::Result<Self> {
        let mut numbers = vec![[0; 4]; HEADER_NUMBERS + BANDS * BINS];
        File::open(path)?.read_exact(numbers.as_flattened_mut())?;
        let weights = numbers[HEADER_NUMBERS..].iter().copied();
        Ok(Self::new(&Vec::from_iter(weights.map(f32::from_le_bytes))))
    }

    fn new(weights: &[f32]) -> Self {
        let used_bins = |band: &[f32]| {
            let bins = band.iter().copied().enumerate();
            bins.filter(|&(_, weight)| weight != 0.0).collect()
        };
        let turn = |step| (-TAU * step as f64 / FRAME_SAMPLES as f64).sin_cos();
        Self {
            filters: weights.chunks(BINS).map(used_bins).collect(),
            turns: std::array::from_fn(|step| (turn(step).1 as f32, turn(step).0 as f32)),
        }
    }

    /// A row of frames for each band. Silence follows the samples.
    pub(crate) fn of(&self, samples: &[f32]) -> Vec<f32> {
        // Frames are centred on their times, so the start is mirrored.
        let mirrored = (1..=FRAME_SAMPLES / 2).rev();
        let mut padded: Vec<_> = mirrored
            .map(|at| samples.get(at).copied().unwrap_or(0.0))
            .collect();
        padded.extend(samples);
        let sounding_frames = padded.len().div_ceil(HOP_SAMPLES).min(FRAMES);
        padded.resize(FRAMES * HOP_SAMPLES + FRAME_SAMPLES, 0.0);

        let mut levels = vec![MIN_POWER.log10(); self.filters.len() * FRAMES];
        for first in (0..sounding_frames).step_by(LANES) {
            let powers = self.powers(&padded[first * HOP_SAMPLES..]);
            for (filter, levels) in self.filters.iter().zip(levels.chunks_mut(FRAMES)) {
                let mut sums = [0.0; LANES];
                for &(bin, weight) in filter {
                    add_scaled(&mut sums, &powers[bin], weight);
                }
                levels[first..][..LANES]
                    .copy_from_slice(&sums.map(|sum| sum.max(MIN_POWER).log10()));
            }
        }
        let floor = levels.iter().copied().fold(f32::MIN, f32::max) - RANGE_DECADES;
        for level in &mut levels {
            *level = (level.max(floor) + 4.0) / 4.0;
        }
        levels
    }

    /// The power in each bin, for the frames from the start of `samples` on.
    fn powers(&self, samples: &[f32]) -> [Frames; BINS] {
        let windowed: [Frames; FRAME_SAMPLES] = std::array::from_fn(|at| {
            let hann = 0.5 - 0.5 * self.turns[at].0;
            std::array::from_fn(|frame| hann * samples[frame * HOP_SAMPLES + at])
        });
        let mut powers = [[0.0; LANES]; BINS];
        for residue in 0..RADIX {
            // Bin `residue` of every twentieth sample, from each of the first twenty on.
            let mut partial = [([0.0; LANES], [0.0; LANES]); RADIX];
            for (offset, (real, imaginary)) in partial.iter_mut().enumerate() {
                for step in 0..RADIX {
                    let (cos, sin) = self.turns[step * residue % RADIX * RADIX];
                    add_scaled(real, &windowed[step * RADIX + offset], cos);
                    add_scaled(imaginary, &windowed[step * RADIX + offset], sin);
                }
            }
            for bin in (residue..BINS).step_by(RADIX) {
                let mut sums = [[0.0; LANES]; 4];
                for (offset, (real, imaginary)) in partial.iter().enumerate() {
                    let (cos, sin) = self.turns[offset * bin % FRAME_SAMPLES];
                    add_scaled(&mut sums[0], real, cos);
                    add_scaled(&mut sums[1], imaginary, sin);
                    add_scaled(&mut sums[2], real, sin);
                    add_scaled(&mut sums[3], imaginary, cos);
                }
                powers[bin] = std::array::from_fn(|frame| {
                    (sums[0][frame] - sums[1][frame]).powi(2)
                        + (sums[2][frame] + sums[3][frame]).powi(2)
                });
            }
        }
        powers
    }
}

#[inline(always)]
fn add_scaled(sums: &mut Frames, values: &Frames, factor: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value * factor;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_matches_the_definition() {
        let sample = |at: usize| ((at * at) as f32 * 0.001).sin() * 0.3;
        let samples: Vec<_> = (0..2000).map(sample).collect();
        // Band `b` is bin `b` alone.
        let weights = (0..BINS * BINS).map(|at| f32::from(at / BINS == at % BINS));
        let levels = Spectrogram::new(&Vec::from_iter(weights)).of(&samples);
        let floor = levels.iter().copied().fold(f32::MIN, f32::max) - RANGE_DECADES / 4.0;
        for frame in [0, 1, 7, 8, 13, 14, FRAMES - 1] {
            for bin in 0..BINS {
                let (mut real, mut imaginary) = (0.0, 0.0);
                for at in 0..FRAME_SAMPLES {
                    let place = (frame * HOP_SAMPLES + at).abs_diff(FRAME_SAMPLES / 2);
                    let angle = TAU * at as f64 / FRAME_SAMPLES as f64;
                    let value = f64::from(samples.get(place).copied().unwrap_or(0.0));
                    let value = value * (0.5 - 0.5 * angle.cos());
                    real += value * (angle * bin as f64).cos();
                    imaginary += value * (angle * bin as f64).sin();
                }
                let level = (real * real + imaginary * imaginary).log10() as f32 / 4.0 + 1.0;
                let found = levels[bin * FRAMES + frame];
                assert!((found - level.max(floor)).abs() < 2e-3, "{frame} {bin}");
            }
        }
    }
}
