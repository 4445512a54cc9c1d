//! A recording's chunks, and what the cache knows of them.
//!
//! Each cut is the best pause within a slot on a fixed grid. So the chunks are the same whatever
//! range is asked for, and finding one takes no audio but its own.
//!
//! ```text
//! seconds  0                 24   30           48   54
//!          |-----------------[--x--]-----------[-x---]---  …
//!          |      chunk 0       |     chunk 1    |
//! ```

use serde::{Deserialize, Serialize};

use super::segment::Segment;
use super::sound::pcm::{self, RATE, Reader};
use super::sound::separate::TrackSound;
use super::sound::voice;
use crate::media::probe::AudioTrack;
use crate::media::time::Span;
use crate::system::cache::{Entry, WorkLock};
use crate::system::{Result, files};

const SLOT: usize = 6 * RATE;
/// Raised when the same settings would give other chunks or other words.
const VERSION: u32 = 3;

/// All in samples.
#[derive(Debug, Clone, Copy)]
pub struct Grid {
    period: usize,
    length: usize,
}

impl Grid {
    pub fn new(max_chunk_seconds: usize, duration: f64) -> Self {
        Self {
            period: max_chunk_seconds * RATE - SLOT,
            length: pcm::samples(duration),
        }
    }

    fn count(&self) -> usize {
        self.length
            .saturating_sub(SLOT)
            .div_ceil(self.period)
            .max(1)
    }

    /// The samples that a chunk lies within, wherever its cuts fall.
    fn window(&self, chunk: usize) -> (usize, usize) {
        let end = (chunk + 1) * self.period + SLOT;
        (chunk * self.period, end.min(self.length))
    }

    /// The chunks that may hold some of a span.
    pub fn candidates(&self, span: Span) -> std::ops::Range<usize> {
        let last = self.count() - 1;
        let first = pcm::samples(span.start).saturating_sub(SLOT) / self.period;
        first.min(last)..(pcm::samples(span.end) / self.period).min(last) + 1
    }
}

/// What was heard in one chunk.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Chunk {
    pub segments: Vec<Segment>,
    /// False where the segments' language is only the model's guess.
    pub is_language_sure: bool,
    /// Voice that gave no words.
    pub wordless: Vec<Span>,
    /// Warnings, repeated whenever the chunk is used.
    pub doubts: Vec<String>,
}

/// Some tracks, as heard by one model with one prompt.
pub struct Store<'a> {
    entry: &'a Entry,
    pub grid: Grid,
    /// How the names of the cuts start. All models share them.
    sound: String,
    listener: String,
    asked_language: Option<&'a str>,
}

impl<'a> Store<'a> {
    pub fn new(
        entry: &'a Entry,
        grid: Grid,
        tracks: &[&AudioTrack],
        settings: &str,
        asked_language: Option<&'a str>,
    ) -> Self {
        let streams = Vec::from_iter(tracks.iter().map(|track| track.stream_index.to_string()));
        let sound = format!(
            "speech{VERSION}-{}-{}",
            streams.join("+"),
            grid.period / RATE
        );
        Self {
            listener: format!("{sound}-{}", files::short_hash(settings)),
            entry,
            grid,
            sound,
            asked_language,
        }
    }

    /// The time at which a chunk starts, if that has been decided.
    pub fn cut(&self, chunk: usize) -> Option<f64> {
        match chunk {
            0 => Some(0.0),
            _ if chunk >= self.grid.count() => Some(pcm::seconds(self.grid.length)),
            _ => self.entry.read_json(&self.name_of_cut(chunk)),
        }
    }

    /// Whether a chunk is known to hold none of a span.
    pub fn is_outside(&self, chunk: usize, span: Span) -> bool {
        self.cut(chunk + 1).is_some_and(|end| end <= span.start)
            || self
                .cut(chunk)
                .is_some_and(|start| start >= span.end && start > span.start)
    }

    /// A chunk's start and the sound of each track. This decides its cuts.
    pub fn read<'t>(
        &self,
        readers: &mut [Reader<'t>],
        chunk: usize,
    ) -> Result<(f64, Vec<TrackSound<'t>>)> {
        let (first, end) = self.grid.window(chunk);
        let mut sounds = Vec::new();
        for reader in readers {
            let (track, channels) = (reader.track, reader.window(first, end)?);
            if std::mem::take(&mut reader.is_damaged) {
                self.entry.write(&self.name_for_sound("damaged"), &[])?;
            }
            sounds.push(TrackSound { track, channels });
        }
        let mut places = [0; 2];
        for (slot, place) in places.iter_mut().enumerate() {
            let offset = slot * self.grid.period;
            let cut = match self.cut(chunk + slot) {
                Some(cut) => cut,
                None => {
                    let channels = sounds.iter().flat_map(|sound| &sound.channels);
                    let slots = channels.map(|channel| &channel[offset..][..SLOT]);
                    let cut = pcm::seconds(first + offset + voice::pause(&added(slots)));
                    self.entry
                        .write_json(&self.name_of_cut(chunk + slot), &cut)?;
                    cut
                }
            };
            *place = pcm::samples(cut) - first;
        }
        for channel in sounds.iter_mut().flat_map(|sound| &mut sound.channels) {
            channel.truncate(places[1]);
            channel.drain(..places[0]);
        }
        Ok((pcm::seconds(first + places[0]), sounds))
    }

    /// Whether any run has met sound that could not be decoded.
    pub fn is_damaged(&self) -> bool {
        self.entry.read(&self.name_for_sound("damaged")).is_some()
    }

    /// For a fact about these tracks, in the cache.
    pub fn name_for_sound(&self, fact: &str) -> String {
        format!("{}-{fact}", self.sound)
    }

    /// For a fact that depends on the model too.
    pub fn name_for_listener(&self, fact: &str) -> String {
        format!("{}-{fact}", self.listener)
    }

    fn name_of_cut(&self, chunk: usize) -> String {
        self.name_for_sound(&format!("cut-{chunk}"))
    }

    /// Naming the language that was detected finds the same work.
    pub fn load(&self, chunk: usize) -> Option<Chunk> {
        let load =
            |language: Option<&str>| self.entry.read_json::<Chunk>(&self.name(chunk, language));
        load(self.asked_language).or_else(|| {
            let asked = Some(self.asked_language?);
            let is_in_it = |segment: &Segment| segment.language.as_deref() == asked;
            // With the language named, voice that gave no words may give some.
            load(None)
                .filter(|heard| heard.wordless.is_empty() && heard.segments.iter().all(is_in_it))
        })
    }

    pub fn save(&self, chunk: usize, heard: &Chunk) -> Result<()> {
        self.entry
            .write_json(&self.name(chunk, self.asked_language), heard)
    }

    /// `None` while another thread or command is hearing the chunk.
    pub fn claim(&self, chunk: usize) -> Result<Option<WorkLock>> {
        self.entry.try_lock(&self.name(chunk, None))
    }

    fn name(&self, chunk: usize, language: Option<&str>) -> String {
        format!("{}-{chunk}-{}", self.listener, language.unwrap_or("auto"))
    }
}

/// The sum of some channels, each turned over where it would cancel those before it.
fn added<'a>(channels: impl Iterator<Item = &'a [f32]>) -> Vec<f32> {
    let mut sum = vec![0.0; SLOT];
    for channel in channels {
        let product: f32 = sum.iter().zip(channel).map(|(a, b)| a * b).sum();
        for (total, sample) in sum.iter_mut().zip(channel) {
            *total += if product < 0.0 { -sample } else { *sample };
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_clip_that_fits_is_not_cut() {
        let counts = [0.0, 30.0, 30.1, 54.0, 54.1].map(|duration| Grid::new(30, duration).count());
        assert_eq!(counts, [1, 1, 2, 2, 3]);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn every_chunk_that_may_touch_a_span_is_a_candidate(
            duration in 0.0..500.0_f64, from in 0.0..=1.0_f64, to in 0.0..=1.0_f64,
        ) {
            let grid = Grid::new(30, duration);
            let span = Span { start: duration * from.min(to), end: duration * from.max(to) };
            prop_assert_eq!(grid.window(grid.count() - 1).1, grid.length);
            for chunk in 0..grid.count() {
                let (start, end) = grid.window(chunk);
                prop_assert!(end - start <= 30 * RATE && (chunk == 0 || end - start > SLOT));
                let touches = pcm::seconds(start) < span.end && pcm::seconds(end) > span.start;
                prop_assert!(!touches || grid.candidates(span).contains(&chunk));
            }
        }
    }
}
