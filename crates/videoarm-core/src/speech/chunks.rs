//! A recording's chunks, and what the cache knows of them.
//!
//! Each cut is the best pause within a slot on a fixed grid. So the chunks are the same whatever
//! range is asked for, and finding one takes no audio but its own. A few seconds before it are read
//! too, which show who spoke last.
//!
//! ```text
//! seconds  0                 24   30           48   54
//!          |-----------------[--x--]-----------[-x---]---  …
//!          |      chunk 0       |     chunk 1    |
//! ```

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::segment::Segment;
use super::sound::pcm::{self, RATE, Readers, TrackSound};
use super::sound::voice;
use crate::media::probe::AudioTrack;
use crate::media::time::Span;
use crate::system::cache::WorkLock;
use crate::system::{Message, Result, files};
use crate::track::{Driver, Store};

const SLOT: usize = 6 * RATE;
/// This much of the sound before a chunk shows who spoke last.
const LEAD_IN: usize = 6 * RATE;
/// Clear speech has a mean negative log-probability below this.
const MAX_SURE_SURPRISE: f32 = 0.3;
/// Raised when the same settings would give other chunks or other words.
const VERSION: u32 = 6;

/// Where the slots for the cuts lie. Its lengths are in samples.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Grid {
    period: usize,
    length: usize,
}

impl Grid {
    pub(crate) fn new(max_chunk_seconds: usize, duration: f64) -> Self {
        Self {
            period: max_chunk_seconds * RATE - SLOT,
            length: pcm::samples(duration),
        }
    }

    fn count(&self) -> usize {
        let before_last_slot = self.length.saturating_sub(SLOT);
        before_last_slot.div_ceil(self.period).max(1)
    }

    /// The samples that a chunk lies within, wherever its cuts fall.
    fn window(&self, chunk: usize) -> (usize, usize) {
        let end = (chunk + 1) * self.period + SLOT;
        (chunk * self.period, end.min(self.length))
    }

    /// The chunks that may hold some of a span.
    pub(crate) fn candidates(&self, span: Span) -> std::ops::Range<usize> {
        let last = self.count() - 1;
        let first = pcm::samples(span.start).saturating_sub(SLOT) / self.period;
        first.min(last)..(pcm::samples(span.end) / self.period).min(last) + 1
    }
}

/// The transcript of one chunk, as it is cached.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Chunk {
    pub(crate) segments: Vec<Segment>,
    /// False where the segments' language is only the model's guess.
    pub(crate) is_language_sure: bool,
    /// Voice that gave no words.
    pub(crate) wordless: Vec<Span>,
    /// Whether the segmenter was run. Without it there are no turns, and music passes for a voice.
    pub(crate) is_segmented: bool,
    /// Whether the model was sure that someone speaks, whatever it made of the words.
    #[serde(skip)]
    pub(crate) is_surely_speech: bool,
    /// The sum over the phrases of their length in bytes times their negative log-probability.
    pub(crate) surprise: f32,
    /// Warnings, repeated whenever the chunk is used.
    pub(crate) doubts: Vec<Message>,
    /// When something went wrong, and the words for it that follow "the speech near that time".
    pub(crate) troubles: Vec<(f64, String)>,
    /// The language that some of it sounded like, and was written as English.
    pub(crate) accent: Option<String>,
}

impl Chunk {
    /// Whether a better model would likely write other words.
    pub(crate) fn is_doubtful(&self) -> bool {
        let bytes: usize = self.segments.iter().map(|one| one.text.len()).sum();
        self.surprise > MAX_SURE_SURPRISE * bytes as f32 || self.seconds_in_doubt() > 0.0
    }

    /// Whether most of its speech gave doubtful words, or none.
    pub(crate) fn is_unclear(&self) -> bool {
        let sure = self.segments.iter().filter(|one| !one.is_doubtful);
        self.seconds_in_doubt() > sure.map(|one| one.end - one.start).sum()
    }

    fn seconds_in_doubt(&self) -> f64 {
        let doubtful = self.segments.iter().filter(|one| one.is_doubtful);
        let wordless = self.wordless.iter().map(|stretch| stretch.length());
        doubtful
            .map(|one| one.end - one.start)
            .chain(wordless)
            .sum()
    }
}

/// The sound of one chunk.
pub(crate) struct ChunkSound<'a> {
    /// In seconds on the player's clock.
    pub(crate) start: f64,
    pub(crate) tracks: Vec<TrackSound<'a>>,
    /// The last seconds before it, of all channels together.
    pub(crate) lead_in: Vec<f32>,
}

/// The chunks of some audio tracks, as transcribed by one model with one prompt.
pub(crate) struct Chunks<'a> {
    pub(crate) grid: Grid,
    /// Facts about the sound, such as its cuts. All models share them.
    pub(crate) sound: Store<'a>,
    /// The chunks' transcripts, and the facts that depend on the model too.
    pub(crate) words: Store<'a>,
    asked_language: Option<&'a str>,
}

impl<'a> Chunks<'a> {
    pub(crate) fn new(
        driver: &Driver<'a>,
        grid: Grid,
        tracks: &[&AudioTrack],
        settings: &str,
        asked_language: Option<&'a str>,
    ) -> Self {
        let streams = tracks.iter().map(|track| track.stream_index).join("+");
        let sound = format!("speech{VERSION}-{streams}-{}", grid.period / RATE);
        Self {
            words: driver.store(format!("{sound}-{}", files::short_hash(settings))),
            sound: driver.store(sound),
            grid,
            asked_language,
        }
    }

    /// The time at which a chunk starts, if that has been decided.
    pub(crate) fn cut(&self, chunk: usize) -> Option<f64> {
        match chunk {
            0 => Some(0.0),
            _ if chunk >= self.grid.count() => Some(pcm::seconds(self.grid.length)),
            _ => self.sound.get(name_of_cut(chunk)),
        }
    }

    /// Whether a chunk is known to hold none of a span.
    pub(crate) fn is_outside(&self, chunk: usize, span: Span) -> bool {
        self.cut(chunk + 1).is_some_and(|end| end <= span.start)
            || (self.cut(chunk)).is_some_and(|start| start >= span.end && start > span.start)
    }

    /// This decides the chunk's cuts.
    pub(crate) fn read<'t>(
        &self,
        readers: &mut Readers<'t>,
        chunk: usize,
    ) -> Result<ChunkSound<'t>> {
        let (slot_start, end) = self.grid.window(chunk);
        let first = slot_start.saturating_sub(LEAD_IN);
        let mut sounds = readers.window(first, end)?;
        if readers.is_damaged() && !self.is_damaged() {
            self.sound.put_fact("damaged", &true)?;
        }
        let mut places = [0; 2];
        for (slot, place) in places.iter_mut().enumerate() {
            let offset = slot_start - first + slot * self.grid.period;
            let cut = match self.cut(chunk + slot) {
                Some(cut) => cut,
                None => {
                    let channels = sounds.iter().flat_map(|sound| &sound.channels);
                    let slots = channels.map(|channel| &channel[offset..][..SLOT]);
                    let cut = pcm::seconds(first + offset + voice::pause(&added(slots)));
                    self.sound.put_fact(name_of_cut(chunk + slot), &cut)?;
                    cut
                }
            };
            *place = pcm::samples(cut) - first;
        }
        let channels = sounds.iter().flat_map(|sound| &sound.channels);
        let lead_in = added(channels.map(|one| &one[places[0].saturating_sub(LEAD_IN)..places[0]]));
        for channel in sounds.iter_mut().flat_map(|sound| &mut sound.channels) {
            channel.truncate(places[1]);
            channel.drain(..places[0]);
        }
        Ok(ChunkSound {
            start: pcm::seconds(first + places[0]),
            tracks: sounds,
            lead_in,
        })
    }

    /// Whether any run has met sound that could not be decoded.
    pub(crate) fn is_damaged(&self) -> bool {
        self.sound.get_bytes("damaged").is_some()
    }

    /// The chunk's cached transcript. One that was made with language detection also serves a
    /// request for the language that it turned out to be in.
    pub(crate) fn load(&self, chunk: usize) -> Option<Chunk> {
        let load = |language: Option<&str>| self.words.get::<Chunk>(name_of(chunk, language));
        load(self.asked_language).or_else(|| {
            let asked = Some(self.asked_language?);
            let is_in_it = |segment: &Segment| segment.language.as_deref() == asked;
            // With the language named, voice that gave no words may give some.
            load(None).filter(|auto| auto.wordless.is_empty() && auto.segments.iter().all(is_in_it))
        })
    }

    pub(crate) fn save(&self, chunk: usize, value: &Chunk) -> Result<()> {
        self.words.put(name_of(chunk, self.asked_language), value)
    }

    /// Locks a chunk. `None` while another thread or process is transcribing it.
    pub(crate) fn claim(&self, chunk: usize) -> Result<Option<WorkLock>> {
        self.words.claim(name_of(chunk, None))
    }
}

fn name_of(chunk: usize, language: Option<&str>) -> String {
    format!("{chunk}-{}", language.unwrap_or("auto"))
}

fn name_of_cut(chunk: usize) -> String {
    format!("cut-{chunk}")
}

/// The sum of some channels, each inverted where it would cancel those before it.
fn added<'a>(channels: impl Iterator<Item = &'a [f32]>) -> Vec<f32> {
    let mut sum = Vec::new();
    for channel in channels {
        sum.resize(channel.len(), 0.0);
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
