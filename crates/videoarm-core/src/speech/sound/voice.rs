//! Voice activity detection. It rules out silence, tones and noise cheaply; music often
//! passes, and is left for Whisper to tell apart.

use itertools::Itertools;

use super::compare::around;
use super::pcm::{self, RATE};
use crate::media::time::Span;

/// The detector's step: 16 ms.
const FRAME: usize = 256;
const FRAMES_PER_SECOND: usize = RATE / FRAME;
const THRESHOLD: f32 = 0.5;
/// A voice lasts at least this many frames. A shorter burst is a click, not a syllable.
const MIN_RUN_FRAMES: usize = 6;
/// A pause lasts at least this long. A shorter gap lies within a word.
const MIN_PAUSE_SECONDS: f64 = 0.15;
/// A pause of this length ends a sentence.
pub(crate) const LONG_PAUSE_SECONDS: f64 = 2.0;
/// The least voice in a word, and in a phrase.
const WORD_SECONDS: f64 = 0.2;
const PHRASE_SECONDS: f64 = 0.5;
const MIN_SONG_SECONDS: f64 = 3.0;
/// This much is kept around a voice, because the detector misses soft beginnings and endings.
const MARGIN_SECONDS: f64 = 0.5;
/// Below this peak (-80 dB) there is only rounding noise.
const SILENT_PEAK: f32 = 1e-4;
/// The energy of speech rises and falls by at least 4 dB. Steady noise varies by less.
const MIN_ENERGY_SWING: f32 = 2.5;

/// The stretches that sound like a voice, in seconds from the start of some samples.
#[derive(Debug, Clone, Default)]
pub(crate) struct Voice(Vec<(f64, f64)>);

impl Voice {
    pub(crate) fn of(samples: &[f32]) -> Self {
        let (mut runs, mut frame) = (Vec::new(), 0);
        let time = |frame| pcm::seconds(frame * FRAME);
        for run in scores(samples).chunk_by(|a, b| (*a > THRESHOLD) == (*b > THRESHOLD)) {
            if run[0] > THRESHOLD && run.len() >= MIN_RUN_FRAMES {
                runs.push((time(frame), time(frame + run.len())));
            }
            frame += run.len();
        }
        Self(runs)
    }

    /// Takes a better detector's `speech` in place of its own. Before the first and after the last
    /// of that it keeps what is long enough to be a song, or speech that the other missed.
    pub(crate) fn replace_with(
        &mut self,
        speech: impl Iterator<Item = (f64, f64)>,
    ) -> Option<Span> {
        let mut joined: Vec<(f64, f64)> = Vec::new();
        for (start, end) in speech {
            match joined.last_mut() {
                Some(last) if start <= last.1 => last.1 = last.1.max(end),
                _ => joined.push((start, end)),
            }
        }
        let start = joined.first()?.0 - MARGIN_SECONDS;
        let end = joined.last()?.1 + MARGIN_SECONDS;
        let beyond = |from, to| match self.seconds_within(from, to) >= MIN_SONG_SECONDS {
            true => Vec::from_iter(self.within(from, to)),
            false => Vec::new(),
        };
        self.0 = [beyond(0.0, start), joined, beyond(end, f64::MAX)].concat();
        Some(Span { start, end })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn within(&self, start: f64, end: f64) -> impl DoubleEndedIterator<Item = (f64, f64)> {
        let clip = move |run: &(f64, f64)| (run.0.max(start), run.1.min(end));
        self.0.iter().map(clip).filter(|(start, end)| start < end)
    }

    pub(crate) fn seconds_within(&self, start: f64, end: f64) -> f64 {
        self.within(start, end).map(|(from, to)| to - from).sum()
    }

    /// The first and last moment with a voice in a range.
    pub(crate) fn extent(&self, start: f64, end: f64) -> Option<(f64, f64)> {
        let (first, _) = self.within(start, end).next()?;
        Some((first, self.within(start, end).next_back()?.1))
    }

    /// The middle of a long silence in a range, with more than a click of voice on each side.
    pub(crate) fn long_pause_within(&self, start: f64, end: f64) -> Option<f64> {
        let mut pauses = self.pauses_within(start, end, LONG_PAUSE_SECONDS, PHRASE_SECONDS);
        pauses.next().map(|(from, to)| from.midpoint(to))
    }

    /// The middle of the longest pause in a range, if any is long enough to lie between words.
    pub(crate) fn longest_pause_within(&self, start: f64, end: f64) -> Option<f64> {
        self.pauses_within(start, end, MIN_PAUSE_SECONDS, PHRASE_SECONDS)
            .max_by(by_length)
            .map(|(from, to)| from.midpoint(to))
    }

    /// The voice in a range, with its margins, cut at pauses into parts of `most` seconds or less.
    pub(crate) fn utterances(&self, range: Span, most: f64) -> Vec<Span> {
        let Some(whole) = self.with_margins(range) else {
            return Vec::new();
        };
        let Span { start, end } = whole;
        let mut long_pauses = self.pauses_within(start, end, LONG_PAUSE_SECONDS, WORD_SECONDS);
        let cut = match long_pauses.next() {
            Some((from, to)) => from.midpoint(to),
            None if whole.length() <= most => return vec![whole],
            // Not near an end: a word alone is often misheard.
            None => (self.longest_pause_within(start + most / 8.0, end - most / 8.0))
                .unwrap_or(start.midpoint(end)),
        };
        let halves = [Span { start, end: cut }, Span { start: cut, end }];
        halves.map(|half| self.utterances(half, most)).concat()
    }

    /// The part of a range from just before its first voice to just after its last.
    pub(crate) fn with_margins(&self, range: Span) -> Option<Span> {
        let (first, last) = self.extent(range.start, range.end)?;
        Some(Span {
            start: (first - MARGIN_SECONDS).max(range.start),
            end: (last + MARGIN_SECONDS).min(range.end),
        })
    }

    /// The pauses of `least` seconds or more, with `min_voice` seconds of voice on each side.
    fn pauses_within(
        &self,
        start: f64,
        end: f64,
        least: f64,
        min_voice: f64,
    ) -> impl Iterator<Item = (f64, f64)> {
        let pairs = self.within(start, end).tuple_windows();
        let pauses = pairs.map(|(before, after)| (before.1, after.0));
        pauses.filter(move |&(from, to)| {
            to - from >= least
                && self.seconds_within(start, from) >= min_voice
                && self.seconds_within(to, end) >= min_voice
        })
    }

    /// Whisper starts a phrase where the one before it ended, give or take a few tenths of a
    /// second. So where a pause lies that near, the phrase starts after it.
    pub(crate) fn onset_near(&self, time: f64) -> Option<f64> {
        const REACH: f64 = 0.4;
        let ends = std::iter::once(f64::MIN).chain(self.0.iter().map(|run| run.1));
        let pauses = ends.zip(self.0.iter().map(|run| run.0));
        let near = pauses.filter(|(from, to)| {
            to - from >= MIN_PAUSE_SECONDS && (from - REACH..to + REACH).contains(&time)
        });
        near.max_by(by_length).map(|(_, to)| to)
    }
}

fn by_length(a: &(f64, f64), b: &(f64, f64)) -> std::cmp::Ordering {
    (a.1 - a.0).total_cmp(&(b.1 - b.0))
}

/// The best sample to cut at: the middle of the longest pause, or else the quietest moment.
pub(crate) fn pause(samples: &[f32]) -> usize {
    let peaks = peaks(samples);
    let loudest = peaks.iter().copied().fold(SILENT_PEAK, f32::max);
    // 0 at 40 dB below the loudest frame, 1 at that frame.
    let loudness = |peak: f32| (1.0 + (peak / loudest).log10() / 2.0).max(0.0);
    let frames = scores(samples).into_iter().zip(peaks);
    let activity = Vec::from_iter(frames.map(|(voice, peak)| voice + loudness(peak)));
    let mean_around = |frame, reach| mean(around(&activity, frame, reach));
    // What lies beyond either end is unknown, and may be a word.
    let frames = 8..activity.len().saturating_sub(8);
    let costs = frames.map(|frame| (frame, mean_around(frame, 5) + mean_around(frame, 20)));
    let best = costs.min_by(|a, b| a.1.total_cmp(&b.1));
    best.map_or(0, |(frame, _)| frame * FRAME + FRAME / 2)
}

/// Whether there is more than rounding noise.
pub(crate) fn is_audible(samples: &[f32]) -> bool {
    peak(samples) >= SILENT_PEAK
}

/// Brings a recording to the level that speech usually has.
pub(crate) fn normalised(samples: &[f32]) -> Vec<f32> {
    let gain = 0.7 / peaks(samples).into_iter().fold(SILENT_PEAK, f32::max);
    samples.iter().map(|sample| sample * gain).collect()
}

fn peaks(samples: &[f32]) -> Vec<f32> {
    samples.chunks_exact(FRAME).map(peak).collect()
}

fn peak(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |peak, x| x.abs().max(peak))
}

fn mean(values: &[f32]) -> f32 {
    values.iter().sum::<f32>() / values.len() as f32
}

/// The energy in the band of speech, averaged over a tenth of a second around each frame.
fn energies(samples: &[f32]) -> Vec<f32> {
    let energy = |frame: &[f32]| -> f32 {
        // Four samples less the next four: a filter whose peak is near 1.5 kHz.
        let filter = |s: &[f32; 8]| s[0] + s[1] + s[2] + s[3] - s[4] - s[5] - s[6] - s[7];
        let filtered = frame.as_chunks().0.iter().map(filter);
        filtered.map(|value| value * value).sum()
    };
    let frames: Vec<_> = samples.chunks_exact(FRAME).map(energy).collect();
    Vec::from_iter((0..frames.len()).map(|index| mean(around(&frames, index, 3))))
}

/// The probability of a voice in each frame. The detector misses quiet speech, so each frame is
/// first raised to the level of the loudest near it. It then takes hum and hiss for a voice, so
/// sound that does not rise and fall as syllables do is ruled out.
fn scores(samples: &[f32]) -> Vec<f32> {
    let (peaks, energies) = (peaks(samples), energies(samples));
    let mut detector = earshot::Detector::default_boxed();
    let score = |(index, frame): (usize, &[f32; FRAME])| {
        let peak = peak(around(&peaks, index, FRAMES_PER_SECOND));
        let energies = around(&energies, index, FRAMES_PER_SECOND).iter().copied();
        let (least, most) = energies.fold((f32::MAX, 0.0), |(least, most), energy| {
            (energy.min(least), energy.max(most))
        });
        match peak < SILENT_PEAK || most < least * MIN_ENERGY_SWING {
            true => 0.0,
            false => detector.predict_f32(&frame.map(|sample| sample * 0.5 / peak)),
        }
    };
    let frames = samples.as_chunks().0;
    frames.iter().enumerate().map(score).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_falls_in_the_longest_pause() {
        let is_pause =
            |seconds: f64| (1.0..1.15).contains(&seconds) || (4.0..4.5).contains(&seconds);
        let sample = |index: usize| match is_pause(pcm::seconds(index)) {
            true => 0.0,
            false => (index as f32 * 0.1).sin(),
        };
        let cut = pcm::seconds(pause(&(0..6 * RATE).map(sample).collect::<Vec<_>>()));
        assert!((4.05..4.45).contains(&cut), "{cut}");
    }

    #[test]
    fn a_phrase_starts_after_the_pause_near_it() {
        let voice = Voice(vec![(0.5, 3.0), (5.5, 8.0), (8.05, 9.0)]);
        let onsets = [0.0, 2.8, 4.0, 5.7, 8.0].map(|time| voice.onset_near(time));
        assert_eq!(onsets, [Some(0.5), Some(5.5), Some(5.5), Some(5.5), None]);
        assert_eq!(voice.long_pause_within(0.0, 9.0), Some(4.25));
        assert_eq!(voice.long_pause_within(2.8, 9.0), None);
    }
}
