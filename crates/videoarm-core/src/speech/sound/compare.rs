//! Tells, block by block, whether two signals carry the same sound, and which has it louder.
//!
//! Two tests look at the second around each block. The waveforms correlate where one signal was
//! mixed into the other, even under louder sound. The changes of level correlate where it came
//! through the air or through another codec, which delay and blur the waveform. Both fail for a
//! copy that is more than 50 ms late, which then counts as a sound of its own.

/// The samples in a frame: 16 ms.
const FRAME: usize = 256;
const FRAMES_PER_BLOCK: usize = 8;
/// The samples in a block: 128 ms, which is shorter than a word.
pub(crate) const BLOCK: usize = FRAME * FRAMES_PER_BLOCK;
/// How many blocks on each side the tests take in.
const REACH: usize = 4;
const MAX_LAG_FRAMES: usize = 3;
/// The correlations from which two signals carry the same sound. Unrelated ones stay under half.
const SAME_WAVEFORM: f32 = 0.2;
const SAME_LEVEL_CHANGES: f32 = 0.5;
/// 4 dB a frame. A start out of silence would otherwise outweigh all that follows.
const MAX_LEVEL_CHANGE: f32 = 1.0;
/// A block's energy at -90 dB.
const SILENT_ENERGY: f32 = 1e-9 * BLOCK as f32;
/// An active block is 3 dB over the noise, and within 50 dB of the loudest.
const MIN_ENERGY_OVER_NOISE: f32 = 2.0;
const MIN_ENERGY_SHARE: f32 = 1e-5;

/// What the comparisons need of some samples.
pub(crate) struct Signal {
    /// The samples after pre-emphasis, so that no single low tone decides a correlation.
    pub(crate) emphasised: Vec<f32>,
    /// The energy of each block of `emphasised`.
    pub(crate) energies: Vec<f32>,
    /// Whether each block stands out from the noise.
    pub(crate) active: Vec<bool>,
    /// For each frame, the change of the logarithm of the energy: plain, then emphasised.
    level_changes: Vec<f32>,
}

impl Signal {
    pub(crate) fn of(samples: &[f32]) -> Self {
        let samples = &samples[..samples.len() / BLOCK * BLOCK];
        let before = std::iter::once(&0.0).chain(samples);
        let emphasised = Vec::from_iter(samples.iter().zip(before).map(|(a, b)| a - 0.9 * b));
        let energies = Vec::from_iter(emphasised.chunks(BLOCK).map(|block| dot(block, block)));
        let mut sorted = energies.clone();
        sorted.sort_by(f32::total_cmp);
        let noise = sorted.get(sorted.len() / 10).copied().unwrap_or(0.0);
        let loudest = sorted.last().copied().unwrap_or(0.0);
        let least = (noise * MIN_ENERGY_OVER_NOISE)
            .max(loudest * MIN_ENERGY_SHARE)
            .max(SILENT_ENERGY);

        let (mut level_changes, mut last) = (Vec::new(), None);
        for (plain, emphasised) in samples.chunks(FRAME).zip(emphasised.chunks(FRAME)) {
            let levels = [plain, emphasised].map(|frame| (dot(frame, frame) + 1e-10).ln());
            let changes = levels.into_iter().zip(last.unwrap_or(levels));
            level_changes.extend(
                changes.map(|(now, last)| (now - last).clamp(-MAX_LEVEL_CHANGE, MAX_LEVEL_CHANGE)),
            );
            last = Some(levels);
        }
        Self {
            active: energies.iter().map(|&energy| energy > least).collect(),
            emphasised,
            energies,
            level_changes,
        }
    }

    pub(crate) fn blocks(&self) -> std::ops::Range<usize> {
        0..self.energies.len()
    }

    /// The energy of a block and its neighbours, so that a short delay or echo changes little.
    pub(crate) fn level(&self, block: usize) -> f32 {
        around(&self.energies, block, 1).iter().sum::<f32>() + SILENT_ENERGY
    }
}

/// How alike two signals are around one block.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Likeness {
    waveform_correlation: f32,
    pub(crate) is_same_sound: bool,
}

impl Likeness {
    /// Whether adding the signals would cancel some of the sound.
    pub(crate) fn is_opposite(self) -> bool {
        self.waveform_correlation < -SAME_WAVEFORM
    }
}

/// Compares two signals of one length, block by block.
pub(crate) fn compare(a: &Signal, b: &Signal) -> Vec<Likeness> {
    let pairs = a.emphasised.chunks(BLOCK).zip(b.emphasised.chunks(BLOCK));
    let products = Vec::from_iter(pairs.map(|(a, b)| dot(a, b)));
    let likeness = |block| {
        let sum = |values| around(values, block, REACH).iter().sum::<f32>();
        let waveform_correlation = correlation(sum(&products), sum(&a.energies), sum(&b.energies));
        let [a, b] = [a, b].map(|signal| {
            signal
                .level_changes
                .as_chunks::<{ 2 * FRAMES_PER_BLOCK }>()
                .0
        });
        let [a, b] = [a, b].map(|blocks| around(blocks, block, REACH).as_flattened());
        let levels_agree = || {
            let lags = (0..=MAX_LAG_FRAMES).map(|frames| 2 * frames);
            let best = lags.map(|lag| dot(&a[lag..], b).max(dot(a, &b[lag..])));
            correlation(best.fold(0.0, f32::max), dot(a, a), dot(b, b)) >= SAME_LEVEL_CHANGES
        };
        Likeness {
            waveform_correlation,
            is_same_sound: waveform_correlation.abs() >= SAME_WAVEFORM || levels_agree(),
        }
    };
    a.blocks().map(likeness).collect()
}

fn correlation(product: f32, energy: f32, other_energy: f32) -> f32 {
    product / (energy.sqrt() * other_energy.sqrt()).max(f32::MIN_POSITIVE)
}

/// The value at `index`, and up to `reach` values on each side of it.
pub(crate) fn around<T>(values: &[T], index: usize, reach: usize) -> &[T] {
    &values[index.saturating_sub(reach)..values.len().min(index + reach + 1)]
}

/// The dot product over the length of the shorter, in eight sums that the compiler vectorises.
pub(crate) fn dot(left: &[f32], right: &[f32]) -> f32 {
    let length = left.len().min(right.len());
    let [left, right] = [left, right].map(|values| values[..length].as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in left.0.iter().zip(right.0) {
        for lane in 0..8 {
            sums[lane] += a[lane] * b[lane];
        }
    }
    let rest = left.1.iter().zip(right.1).map(|(a, b)| a * b);
    sums.into_iter().chain(rest).sum()
}
