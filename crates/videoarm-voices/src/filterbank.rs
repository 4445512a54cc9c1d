//! Kaldi's log-mel filterbank, which the speaker models of 3D-Speaker and WeSpeaker take.

use std::f32::consts::TAU;

use videoarm_sound::fourier_transform;

use crate::rate::RATE;

pub(crate) const BANDS: usize = 80;
const WINDOW: usize = 400;
const STEP: usize = 160;
const TRANSFORM: usize = 512;
const PREEMPHASIS: f32 = 0.97;
const LOWEST_HZ: f32 = 20.0;

/// The bands of each 10 ms, less each band's mean.
pub(crate) fn features(samples: &[f32]) -> Vec<[f32; BANDS]> {
    let mel = |hz: f32| 1127.0 * (hz / 700.0).ln_1p();
    let spacing = (mel(RATE as f32 / 2.0) - mel(LOWEST_HZ)) / (BANDS + 1) as f32;
    // Each bin lies between the peaks of two triangles, and is shared between them.
    let place = |bin: usize| {
        (mel((bin * RATE / 2) as f32 * 2.0 / TRANSFORM as f32) - mel(LOWEST_HZ)) / spacing
    };
    let places = Vec::from_iter((1..TRANSFORM / 2).map(place));
    let povey = |at: usize| (0.5 - 0.5 * (TAU * at as f32 / (WINDOW - 1) as f32).cos()).powf(0.85);
    let taper = Vec::from_iter((0..WINDOW).map(povey));
    let transform = fourier_transform(TRANSFORM);
    let mut spectrum = transform.make_output_vec();
    let bands = |frame: &[f32]| {
        let mean = frame.iter().sum::<f32>() / WINDOW as f32;
        let mut input = [0.0; TRANSFORM];
        for at in 1..WINDOW {
            input[at] = (frame[at] - mean - PREEMPHASIS * (frame[at - 1] - mean)) * taper[at];
        }
        let _lengths_are_fixed = transform.process(&mut input, &mut spectrum);
        let mut peaks = [0.0; BANDS + 2];
        for (place, bin) in places.iter().zip(&spectrum[1..]) {
            peaks[*place as usize] += bin.norm_sqr() * (1.0 - place.fract());
            peaks[*place as usize + 1] += bin.norm_sqr() * place.fract();
        }
        std::array::from_fn(|band| peaks[band + 1].max(f32::EPSILON).ln())
    };
    let mut frames: Vec<[f32; BANDS]> = samples.windows(WINDOW).step_by(STEP).map(bands).collect();
    for band in 0..BANDS {
        let mean = frames.iter().map(|frame| frame[band]).sum::<f32>() / frames.len() as f32;
        frames.iter_mut().for_each(|frame| frame[band] -= mean);
    }
    frames
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_that_swells_shows_in_its_band() {
        let sample = |at: usize| {
            let (time, hiss) = (at as f32 / RATE as f32, (at * at % 101) as f32 / 1e4);
            hiss + (TAU * 1000.0 * time).sin() * f32::from(time > 0.5)
        };
        let frames = features(&Vec::from_iter((0..RATE).map(sample)));
        assert_eq!(frames.len(), 98);
        let loudest = (0..BANDS).max_by(|&a, &b| frames[90][a].total_cmp(&frames[90][b]));
        assert!((26..=28).contains(&loudest.unwrap()), "{loudest:?}");
    }
}
