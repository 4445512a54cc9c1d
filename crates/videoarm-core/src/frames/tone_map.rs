//! Converts HDR pictures to SDR. ffmpeg can only do so with `zscale`, which Homebrew's build lacks.
//!
//! HDR's reference white (203 nits, ITU-R BT.2408) comes out near SDR's white, and highlights up to
//! 1000 nits are rolled off above it.

use crate::media::probe::Hdr;

const WHITE_NITS: f32 = 203.0;
/// The brightest light that is told apart, and that of HLG's nominal display, in reference whites.
const PEAK: f32 = 1000.0 / WHITE_NITS;
/// Light up to this is left as it is.
const KNEE: f32 = 0.5;
/// Entries in each table. Sources have 10 or 12 bits.
const STEPS: usize = 4096;
/// ITU-R BT.2087.
const BT2020_TO_BT709: [[f32; 3]; 3] = [
    [1.6605, -0.5876, -0.0728],
    [-0.1246, 1.1329, -0.0083],
    [-0.0182, -0.1006, 1.1187],
];
const BT2020_LUMINANCE: [f32; 3] = [0.2627, 0.6780, 0.0593];

/// A function on 0 to 1, sampled evenly.
struct Table(Vec<f32>);

impl Table {
    fn of(function: impl Fn(f32) -> f32) -> Self {
        Self(Vec::from_iter(
            (0..=STEPS).map(|step| function(step as f32 / STEPS as f32)),
        ))
    }

    fn at(&self, value: f32) -> f32 {
        self.0[((value * STEPS as f32 + 0.5) as usize).min(STEPS)]
    }
}

pub(super) struct ToneMap {
    /// From the signal to light: the display's for PQ, and the scene's for HLG.
    light: Table,
    /// From the scene's luminance to the display's gain (HLG's OOTF).
    gain: Option<Table>,
    /// From light to BT.1886's signal. This table and the last are indexed by the square root,
    /// which spends their entries on the darks.
    signal: Table,
}

impl ToneMap {
    pub(super) fn new(hdr: Hdr) -> Self {
        Self {
            light: Table::of(match hdr {
                Hdr::Pq => pq_light,
                Hdr::Hlg => hlg_light,
            }),
            gain: (hdr == Hdr::Hlg).then(|| Table::of(|root| PEAK * (root * root).powf(0.2))),
            signal: Table::of(|root| 255.0 * (root * root).powf(1.0 / 2.4) + 0.5),
        }
    }

    /// Turns `rgb48le` pixels into `rgb24` in place, and gives those.
    pub(super) fn apply<'a>(&self, picture: &'a mut [u8]) -> &'a [u8] {
        let pixels = picture.len() / 6;
        for pixel in 0..pixels {
            let sample = |at: usize| u16::from_le_bytes([picture[at], picture[at + 1]]);
            let signal = [0, 2, 4].map(|at| f32::from(sample(pixel * 6 + at)) / 65535.0);
            picture[pixel * 3..][..3].copy_from_slice(&self.pixel(signal));
        }
        &picture[..pixels * 3]
    }

    fn pixel(&self, signal: [f32; 3]) -> [u8; 3] {
        let light = signal.map(|value| self.light.at(value));
        let dot = |row: [f32; 3]| row[0] * light[0] + row[1] * light[1] + row[2] * light[2];
        let gain = (self.gain.as_ref()).map_or(1.0, |gain| gain.at(dot(BT2020_LUMINANCE).sqrt()));
        let [r, g, b] = BT2020_TO_BT709.map(|row| (gain * dot(row)).max(0.0));
        // All three are scaled alike, which keeps the hue.
        let brightest = r.max(g).max(b).max(KNEE);
        let scale = roll_off(brightest) / brightest;
        [r, g, b].map(|light| self.signal.at((light * scale).sqrt()) as u8)
    }
}

/// SMPTE ST 2084, in reference whites.
fn pq_light(signal: f32) -> f32 {
    let power = signal.powf(1.0 / 78.84375);
    let ratio = (power - 0.8359375).max(0.0) / (18.851_563 - 18.6875 * power);
    ratio.powf(1.0 / 0.159_301_76) * 10_000.0 / WHITE_NITS
}

/// The inverse of ITU-R BT.2100's HLG OETF, from 0 to 1.
fn hlg_light(signal: f32) -> f32 {
    match signal <= 0.5 {
        true => signal * signal / 3.0,
        false => (((signal - 0.559_910_7) / 0.178_832_77).exp() + 0.284_668_92) / 12.0,
    }
}

/// A Möbius curve, which leaves the knee at a slope of 1 and reaches 1 at the peak.
fn roll_off(light: f32) -> f32 {
    let above = light.min(PEAK) - KNEE;
    KNEE + above / (1.0 + above * (1.0 / (1.0 - KNEE) - 1.0 / (PEAK - KNEE)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_kinds_agree_on_the_reference_levels_of_bt2408() {
        // Black, an 18% grey card (26 nits), reference white and 1000 nits.
        for (pq, hlg, sdr) in [
            (0.0, 0.0, 0),
            (0.38, 0.38, 108),
            (0.58, 0.75, 228),
            (0.752, 1.0, 255),
        ] {
            for (hdr, signal) in [(Hdr::Pq, pq), (Hdr::Hlg, hlg)] {
                let grey = ToneMap::new(hdr).pixel([signal; 3]);
                assert!(
                    grey.iter().all(|level| level.abs_diff(sdr) <= 1),
                    "{hdr:?} {signal}: {grey:?}"
                );
            }
        }
    }

    #[test]
    fn a_brighter_signal_is_never_darker() {
        for hdr in [Hdr::Pq, Hdr::Hlg] {
            let mut ramp = Vec::from_iter(
                (0..=u16::MAX)
                    .flat_map(|level| [level.to_le_bytes(); 3])
                    .flatten(),
            );
            let greens = ToneMap::new(hdr).apply(&mut ramp).iter().skip(1).step_by(3);
            assert!(greens.is_sorted(), "{hdr:?}");
        }
    }
}
