//! Tones: peaks of the spectrum that keep their pitch, cut into beeps where their level dips.
//!
//! The harmonics of a voice glide, and the peaks of noise last for one window. A hum that is always
//! there is the background, unless it is all that there is.

use std::ops::Range;

use crate::event::{Event, EventKind};
use crate::spectra::{BIN_HERTZ, BINS, Spectra, frames, mean, peak, quantile, ratio};

/// Below 190 Hz a window cannot tell a tone from a rumble.
const LOWEST_BIN: usize = 4;
/// A peak stands this far above the bins around it, and is no further below the frame's strongest.
const MIN_PROMINENCE: f32 = 14.0;
const MAX_WEAKNESS: f32 = 25.0;
const MIN_LEVEL: f32 = -75.0;
/// A pitch stays within this fraction of itself, or of a bin, for this long.
const MAX_DRIFT: (f32, f32) = (0.004, 0.08);
const MIN_SECONDS: f64 = 0.035;
/// A beep is over once its level has dipped by this much, and it lasts while it is this near its top.
const MIN_DIP: f32 = 9.0;
/// It stands this far above what its bins usually hold, or else is this share of all the sound.
const MIN_RISE: f32 = 12.0;
const MIN_SHARE: f32 = 0.8;
/// What is this much weaker than a tone that it sounds with, or this soon after, is its overtone or echo.
const ECHOES: [(f32, f64); 2] = [(10.0, 0.3), (16.0, 0.8)];
const MAX_RIPPLE: f32 = 3.0;
const MAX_SWELL_SECONDS: f64 = 0.3;

/// A peak that has kept its pitch.
struct Partial {
    /// In bins: the mean so far.
    pitch: f32,
    frames: Range<usize>,
}

/// A steady pitch, which may yet be a note of some music or a harmonic of a voice.
pub(crate) struct Tone {
    pub(crate) event: Event,
    /// Of all the sound while it lasts, with the pitches that began with it.
    pub(crate) share: f32,
    /// It is switched on at once and keeps its level, as a machine's is.
    pub(crate) is_crisp: bool,
}

/// In order of their starts. `totals` has the power of each frame.
pub(crate) fn find(spectra: &Spectra, totals: &[f32]) -> Vec<Tone> {
    let mut partials = partials(spectra, totals);
    partials.sort_by_key(|partial| partial.pitch.round() as usize);
    let mut all = Vec::new();
    for alike in partials.chunk_by(|a, b| a.pitch.round() == b.pitch.round()) {
        let bin = alike[0].pitch.round() as usize;
        let envelope = Vec::from_iter(
            spectra
                .0
                .iter()
                .map(|frame| frame[bin - 1] + frame[bin] + frame[bin + 1]),
        );
        let usual = quantile(envelope.iter().copied().step_by(4), 0.15);
        for partial in alike {
            let tone = |beep: Range<usize>| {
                let (own, first) = (&envelope[beep.clone()], onset(&envelope, &beep, usual));
                let (power, share) = (mean(own), mean(own) / mean(&totals[beep.clone()]));
                let is_there = beep.len() >= frames(MIN_SECONDS)
                    && (power >= usual * ratio(MIN_RISE) || share >= MIN_SHARE);
                let is_flat = quantile(own.iter().copied(), 0.3) >= peak(own) * ratio(-MAX_RIPPLE);
                let is_sudden = beep
                    .start
                    .checked_sub(5)
                    .is_none_or(|at| envelope[at] < power * ratio(-MIN_RISE));
                let hertz = Some(partial.pitch * BIN_HERTZ);
                let event = Event {
                    hertz,
                    ..Event::new(EventKind::Tone, first..beep.end, power)
                };
                is_there.then_some(Tone {
                    event,
                    share,
                    is_crisp: is_flat && is_sudden && 3 * partial.frames.len() >= 2 * beep.len(),
                })
            };
            all.extend(
                beeps(&envelope, partial.frames.clone())
                    .into_iter()
                    .filter_map(tone),
            );
        }
    }
    without_overtones(all)
}

/// Keeps the strongest of the pitches that begin together, and leaves out echoes.
fn without_overtones(mut all: Vec<Tone>) -> Vec<Tone> {
    all.sort_by(|a, b| b.event.level.total_cmp(&a.event.level));
    let (mut kept, mut counted) = (Vec::<Tone>::new(), Vec::<Event>::new());
    for tone in all {
        let own = tone.event;
        if counted
            .iter()
            .any(|other| own.overlaps(other) && own.repeats(other))
        {
            continue;
        }
        counted.push(own);
        let has_it = |other: &&mut Tone| {
            let (other, weaker) = (other.event, other.event.level - own.level);
            let is_near = |seconds: f64| {
                own.start < other.end + seconds
                    && own.end > other.start - seconds * f64::from(own.repeats(&other))
            };
            (own.start - other.start).abs() < MIN_SECONDS
                || ECHOES
                    .iter()
                    .any(|&(least, seconds)| weaker > least && is_near(seconds))
        };
        match kept.iter_mut().find(has_it) {
            Some(other) => {
                other.share +=
                    tone.share * f32::from((own.start - other.event.start).abs() < MIN_SECONDS)
            }
            None => kept.push(tone),
        }
    }
    kept.sort_by(|a, b| a.event.start.total_cmp(&b.event.start));
    kept
}

/// The frame in which a beep leaves the background. A room may let it swell long after that.
fn onset(envelope: &[f32], beep: &Range<usize>, usual: f32) -> usize {
    let top = peak(&envelope[beep.clone()]);
    let before = &envelope[beep.start.saturating_sub(frames(MAX_SWELL_SECONDS))..beep.start];
    let floor = before
        .iter()
        .rev()
        .take_while(|&&power| power < top * ratio(-MIN_DIP / 2.0))
        .copied()
        .fold(top, f32::min);
    let least = (floor.max(usual) * ratio(MIN_DIP)).max(top * ratio(-2.0 * MIN_DIP));
    beep.start
        - before
            .iter()
            .rev()
            .take_while(|&&power| power > least && power < top * ratio(-MIN_DIP / 2.0))
            .count()
}

fn partials(spectra: &Spectra, totals: &[f32]) -> Vec<Partial> {
    let (mut open, mut closed) = (Vec::<Partial>::new(), Vec::new());
    let (weakest, faintest, prominence) = (
        ratio(-MAX_WEAKNESS),
        ratio(MIN_LEVEL),
        ratio(MIN_PROMINENCE),
    );
    for (frame, (bins, total)) in spectra.0.iter().zip(totals).enumerate() {
        let least = (total * weakest).max(faintest);
        for bin in (LOWEST_BIN..BINS - 8).filter(|&bin| bins[bin] > least) {
            let [below, own, above] = [bins[bin - 1], bins[bin], bins[bin + 1]];
            // One side is enough, as a second tone may stand on the other.
            let around =
                || mean(&bins[bin + 3..bin + 8]).min(mean(&bins[bin.saturating_sub(7)..bin - 2]));
            if own <= below || own < above || own < prominence * around() {
                continue;
            }
            let [below, own, above] =
                [below, own, above].map(|power| power.max(f32::MIN_POSITIVE).ln());
            let pitch = bin as f32 + 0.5 * (below - above) / (below - 2.0 * own + above);
            let is_it = |partial: &&mut Partial| {
                (partial.pitch - pitch).abs() <= MAX_DRIFT.1.max(MAX_DRIFT.0 * pitch)
            };
            match open.iter_mut().find(is_it) {
                Some(partial) => {
                    partial.frames.end = frame + 1;
                    partial.pitch += (pitch - partial.pitch) / partial.frames.len() as f32;
                }
                None if pitch.is_finite() => open.push(Partial {
                    pitch,
                    frames: frame..frame + 1,
                }),
                None => {}
            }
        }
        let ended = open.extract_if(.., |partial| {
            partial.frames.end <= frame || frame + 1 == totals.len()
        });
        closed.extend(ended.filter(|partial| partial.frames.len() >= frames(MIN_SECONDS)));
    }
    closed
}

/// Each stretch around a top of the envelope in `within` until it has dipped. A stretch may reach
/// past `within`, as noise can blur the pitch for a moment.
fn beeps(envelope: &[f32], within: Range<usize>) -> Vec<Range<usize>> {
    let (mut found, mut left) = (Vec::new(), vec![within]);
    while let Some(part) = left.pop() {
        let top = peak(&envelope[part.clone()]);
        let Some(at) = part.clone().find(|&at| envelope[at] >= top) else {
            continue;
        };
        let is_on = |at: &usize| envelope[*at] >= top * ratio(-MIN_DIP);
        let (first, last) = (
            (0..=at).rev().take_while(is_on).last(),
            (at..envelope.len()).take_while(is_on).last(),
        );
        let beep = first.unwrap_or(at)..last.unwrap_or(at) + 1;
        left.extend(
            [part.start..beep.start, beep.end..part.end]
                .into_iter()
                .filter(|rest| rest.len() >= frames(MIN_SECONDS)),
        );
        // What only leads up to a louder beep, or dies away after it, is that beep's own.
        if peak(&envelope[beep.clone()]) <= top * ratio(MIN_DIP / 2.0) {
            found.push(beep);
        }
    }
    found
}
