//! Each channel's level, and the loudness of all as in ITU-R BS.1770, for any run of blocks.

use ebur128::{EbuR128, Mode};
use serde::{Deserialize, Serialize};

use crate::spectra::{RATE, decibels, mean, mean_square, ratio};

/// The length of a [`Block`].
pub const BLOCK_SECONDS: f64 = 0.1;
const BLOCK: usize = RATE / 10;
/// The standard's gates: an absolute one, and one below the mean of what passes that.
const GATES: (f32, f32) = (-70.0, -10.0);
const BLOCKS_PER_GATE: usize = 4;

/// A tenth of a second.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Block {
    /// The weighted power of all channels, whose level is in LUFS.
    loudness: f32,
    /// Each channel's mean square and its largest sample.
    channels: Vec<[f32; 2]>,
}

impl Block {
    /// Of channels that have one length.
    pub fn all_of(channels: &[Vec<f32>]) -> Result<Vec<Self>, ebur128::Error> {
        let mut meter = EbuR128::new(channels.len() as u32, RATE as u32, Mode::M)?;
        let block = |from: usize| {
            let parts = Vec::from_iter(
                channels
                    .iter()
                    .map(|one| &one[from..one.len().min(from + BLOCK)]),
            );
            meter.add_frames_planar_f32(&parts)?;
            let largest = |part: &[f32]| {
                f32::from_bits(part.iter().fold(0, |most, x| most.max(x.abs().to_bits())))
            };
            Ok(Self {
                loudness: ratio(meter.loudness_window(100)? as f32),
                channels: parts
                    .iter()
                    .map(|part| [mean_square(part), largest(part)])
                    .collect(),
            })
        };
        (0..channels[0].len()).step_by(BLOCK).map(block).collect()
    }
}

/// Sums blocks, given in order.
#[derive(Debug, Clone, Default)]
pub struct Levels {
    loudness: Vec<f32>,
    /// For each channel of each track, the sum of its mean squares and its largest sample.
    tracks: Vec<Vec<(f64, f32)>>,
}

impl Levels {
    /// Takes the next block of each track.
    pub fn add<'a>(&mut self, blocks: impl ExactSizeIterator<Item = &'a Block> + Clone) {
        self.loudness
            .push(blocks.clone().map(|block| block.loudness).sum());
        self.tracks.resize(blocks.len(), Vec::new());
        for (channels, block) in self.tracks.iter_mut().zip(blocks) {
            channels.resize(block.channels.len(), (0.0, 0.0));
            for ((total, most), &[power, peak]) in channels.iter_mut().zip(&block.channels) {
                (*total, *most) = (*total + f64::from(power), most.max(peak));
            }
        }
    }

    /// The integrated loudness. `None` where nothing is loud enough to count.
    pub fn lufs(&self) -> Option<f32> {
        let windows = self
            .loudness
            .windows(BLOCKS_PER_GATE.min(self.loudness.len()).max(1));
        let mut powers = Vec::from_iter(windows.map(mean));
        powers.retain(|&power| power > ratio(GATES.0));
        let least = mean(&powers) * ratio(GATES.1);
        powers.retain(|&power| power > least);
        (!powers.is_empty()).then(|| decibels(mean(&powers)))
    }

    /// Each channel's track and place in that, with its mean level and its peak in decibels below
    /// full scale.
    pub fn channels(&self) -> impl Iterator<Item = (usize, usize, [f32; 2])> {
        let count = self.loudness.len() as f64;
        self.tracks
            .iter()
            .enumerate()
            .flat_map(move |(track, channels)| {
                let level = move |(channel, &(total, peak)): (usize, &(f64, f32))| {
                    (
                        track,
                        channel,
                        [(total / count) as f32, peak * peak].map(decibels),
                    )
                };
                channels.iter().enumerate().map(level)
            })
    }
}
