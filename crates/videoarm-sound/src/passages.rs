//! Longer stretches of sound: a voice, or something else that stands out from the background.

use std::ops::Range;

use crate::event::{Event, EventKind};
use crate::flaws::runs;
use crate::spectra::{HOP, RATE, decibels, frames, mean, quantile, ratio};

/// A passage is this far above the quiet moments, and goes on across pauses of this length.
const MIN_EXCESS: f32 = 9.0;
const MIN_LEVEL: f32 = -62.0;
const MAX_PAUSE_SECONDS: f64 = 0.6;
const MIN_SECONDS: f64 = 0.2;
/// The level is taken over this many frames, which evens out the ripple of noise.
const SMOOTHING: usize = 8;
/// The detector takes 256 samples at 16 kHz.
const DECIMATION: usize = RATE / 16_000;
const STEP: usize = 256;
/// Speech is judged in parts of this length, of which this share is voiced.
const PART_SECONDS: f64 = 3.0;
const MIN_VOICED: f32 = 0.3;
/// Music passes the detector too, but its level does not leap with each syllable.
const MIN_RANGE: f32 = 12.5;
const SYLLABLE_FRAMES: usize = 16;
const MIN_MEAN_RISE: f32 = 2.0;

/// `powers` has the power of each frame of `samples`, without the rumble.
pub(crate) fn find(samples: &[f32], powers: &[f32]) -> Vec<Event> {
    let smooth = |at: usize| {
        mean(&powers[at.saturating_sub(SMOOTHING / 2)..powers.len().min(at + SMOOTHING / 2)])
    };
    let smooth = Vec::from_iter((0..powers.len()).map(smooth));
    let least = (quantile(smooth.iter().copied().step_by(4), 0.05) * ratio(MIN_EXCESS))
        .max(ratio(MIN_LEVEL));
    let mut events: Vec<Event> = Vec::new();
    for run in runs(powers.len(), frames(MAX_PAUSE_SECONDS), |at| {
        smooth[at] > least
    }) {
        let is_loud = |&&power: &&f32| power > least;
        if smooth[run.clone()].iter().filter(is_loud).count() < frames(MIN_SECONDS) {
            continue;
        }
        let count = (run.len() / frames(PART_SECONDS)).max(1);
        let edge = |part: usize| run.start + run.len() * part / count;
        let mut voiced = Vec::from_iter(
            (0..count).map(|part| is_speech(samples, &smooth, edge(part)..edge(part + 1))),
        );
        // One part between two that agree is most likely misjudged.
        for part in 1..count.saturating_sub(1) {
            if voiced[part - 1] == voiced[part + 1] {
                voiced[part] = voiced[part - 1];
            }
        }
        let mut part = 0;
        for alike in voiced.chunk_by(|a, b| a == b) {
            let frames = edge(part)..edge(part + alike.len());
            let kind = if alike[0] {
                EventKind::Voice
            } else {
                EventKind::Sound
            };
            events.push(Event::new(kind, frames.clone(), mean(&powers[frames])));
            part += alike.len();
        }
    }
    events
}

fn is_speech(samples: &[f32], smooth: &[f32], part: Range<usize>) -> bool {
    let [low, high] =
        [0.1, 0.9].map(|fraction| quantile(smooth[part.clone()].iter().copied(), fraction));
    let level = |at: usize| decibels(smooth[at].max(high * ratio(-30.0)));
    let rises = (part.start + SYLLABLE_FRAMES..part.end)
        .map(|at| (level(at) - level(at - SYLLABLE_FRAMES)).max(0.0));
    let is_syllabic =
        high >= low * ratio(MIN_RANGE) && mean(&Vec::from_iter(rises)) >= MIN_MEAN_RISE;
    if !is_syllabic && part.len() > frames(1.0) {
        return false;
    }
    // The detector misses quiet speech.
    let gain = 0.15 / high.sqrt() / DECIMATION as f32;
    let samples = &samples[part.start * HOP..samples.len().min(part.end * HOP)];
    let (mut detector, steps) = (
        earshot::Detector::default_boxed(),
        samples.as_chunks::<{ STEP * DECIMATION }>().0,
    );
    let is_voiced = |step: &&[f32; STEP * DECIMATION]| {
        let thinned: [f32; STEP] = std::array::from_fn(|at| {
            (step[at * DECIMATION..][..DECIMATION].iter().sum::<f32>() * gain).clamp(-1.0, 1.0)
        });
        detector.predict_f32(&thinned) > 0.7
    };
    let voiced = steps.iter().filter(is_voiced).count() as f32;
    voiced >= MIN_VOICED * steps.len() as f32
}
