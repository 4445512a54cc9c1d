//! Clipping, dropouts and silences, from the samples themselves.

use std::ops::Range;

use itertools::Itertools;

use crate::event::{Event, EventKind};
use crate::spectra::{HOP, frames, mean, peak, quantile, ratio};

/// This many samples in a row at full scale are a flat top.
const FULL_SCALE: f32 = 0.999;
const MIN_FLAT_SAMPLES: usize = 3;
const MAX_CLIPPING_GAP_SECONDS: f64 = 0.5;
/// Below this level nothing sounds.
const SILENT: f32 = -65.0;
/// A cut falls this far at once, from no further than this below the sound of this last moment.
const MIN_FALL: f32 = 20.0;
const MAX_FADE: f32 = 14.0;
const MOMENT_SECONDS: f64 = 0.3;
const MIN_CUT_LEVEL: f32 = -55.0;
/// No microphone is as quiet as this.
const VOID: f32 = -80.0;
const MAX_BEEP_SECONDS: f64 = 1.5;
const DROPOUT_SECONDS: Range<f64> = 0.02..2.0;
/// A codec lets a cut ring for this long.
const RINGING_SECONDS: f64 = 0.03;
/// A shorter silence is a pause, unless the sound was cut off.
const MIN_SILENCE_SECONDS: f64 = 2.0;

/// The runs of frames for which `holds` does, across gaps of up to `gap` frames.
pub(crate) fn runs(count: usize, gap: usize, holds: impl Fn(usize) -> bool) -> Vec<Range<usize>> {
    let single = (0..count).filter(|&at| holds(at)).map(|at| at..at + 1);
    single
        .coalesce(|a, b| {
            if b.start <= a.end + gap {
                Ok(a.start..b.end)
            } else {
                Err((a, b))
            }
        })
        .collect()
}

/// `powers` has the mean square of each frame.
pub(crate) fn clipping(channels: &[Vec<f32>], powers: &[f32]) -> Vec<Event> {
    let is_clipped = |frame: usize| {
        channels.iter().any(|channel| {
            let samples =
                &channel[frame * HOP..channel.len().min((frame + 1) * HOP + MIN_FLAT_SAMPLES)];
            let is_full = |sample: &f32| sample.abs() >= FULL_SCALE;
            samples.iter().filter(|x| is_full(x)).count() >= MIN_FLAT_SAMPLES
                && samples
                    .windows(MIN_FLAT_SAMPLES)
                    .any(|few| few.iter().all(is_full))
        })
    };
    let event =
        |run: Range<usize>| Event::new(EventKind::Clipping, run.clone(), mean(&powers[run]));
    runs(powers.len(), frames(MAX_CLIPPING_GAP_SECONDS), is_clipped)
        .into_iter()
        .map(event)
        .collect()
}

/// The dropouts, and every long silence. The gaps between `tones` that are beeps are no dropouts.
pub(crate) fn gaps(powers: &[f32], tones: &[Event]) -> Vec<Event> {
    let (count, ringing) = (powers.len(), frames(RINGING_SECONDS));
    let gap = |run: Range<usize>| {
        // The edge is where the level falls at once, from the full sound. A noise gate waits until
        // the sound has died away. `side` runs towards the gap, and into it.
        let edge = |side: &[f32]| {
            let is_edge = |&at: &usize| {
                let full = peak(&side[..at]) * ratio(-MAX_FADE);
                side[at] >= full.max(ratio(MIN_CUT_LEVEL))
                    && side[at + 2] <= side[at] * ratio(-MIN_FALL)
            };
            (side.len().saturating_sub(ringing + 2)..side.len().saturating_sub(2))
                .filter(|&at| at >= ringing)
                .rfind(is_edge)
                .map(|at| side.len() - at - 2)
        };
        let reach = frames(MOMENT_SECONDS);
        let before = &powers[run.start.saturating_sub(reach)..run.start + 1];
        let after = Vec::from_iter(
            powers[run.end - 1..count.min(run.end + reach)]
                .iter()
                .rev()
                .copied(),
        );
        let is_void = quantile(powers[run.clone()].iter().copied(), 0.5) < ratio(VOID);
        let [cut, resumed] = [before, &after].map(|side| edge(side).filter(|_| is_void));
        let whole = run.start - cut.unwrap_or(0).saturating_sub(1)
            ..run.end + resumed.unwrap_or(0).saturating_sub(1);
        let event = Event::new(EventKind::Silence, whole, mean(&powers[run.clone()]));
        let (was_cut, is_resumed) = (cut.is_some(), resumed.is_some());
        let is_a_beep = |tone: &Event| {
            (tone.end - event.start).abs() < 2.0 * RINGING_SECONDS
                && tone.seconds() < MAX_BEEP_SECONDS
        };
        let was_cut = was_cut && !tones.iter().any(is_a_beep);
        if was_cut && is_resumed && DROPOUT_SECONDS.contains(&event.seconds()) {
            return Some(Event {
                kind: EventKind::Dropout,
                ..event
            });
        }
        (event.seconds()
            >= if was_cut && run.end == count {
                MOMENT_SECONDS
            } else {
                MIN_SILENCE_SECONDS
            })
        .then_some(event)
    };
    runs(count, 0, |at| powers[at] < ratio(SILENT))
        .into_iter()
        .filter_map(gap)
        .collect()
}
