//! A track's chunks, and what the cache knows of them.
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

use super::pcm::{self, RATE, Reader};
use super::{Segment, voice};
use crate::media::time::Span;
use crate::system::cache::{Entry, WorkLock};
use crate::system::{Context, Result, files};

const SLOT: usize = 6 * RATE;
/// Raised when the same settings would give other chunks or other words.
const VERSION: u32 = 1;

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
    /// The language that the segments were written in.
    pub language: Option<String>,
    /// Warnings, repeated whenever the chunk is used.
    pub doubts: Vec<String>,
}

/// One track, as heard by one model with one prompt.
pub struct Store<'a> {
    entry: &'a Entry,
    pub grid: Grid,
    /// How the names of the cuts start. All models share them.
    track: String,
    listener: String,
    asked_language: Option<&'a str>,
}

impl<'a> Store<'a> {
    pub fn new(
        entry: &'a Entry,
        grid: Grid,
        stream_index: usize,
        settings: &str,
        asked_language: Option<&'a str>,
    ) -> Self {
        let track = format!("speech{VERSION}-{stream_index}-{}", grid.period / RATE);
        Self {
            listener: format!("{track}-{}", files::short_hash(settings)),
            entry,
            grid,
            track,
            asked_language,
        }
    }

    /// The time at which a chunk starts, if that has been decided.
    pub fn cut(&self, chunk: usize) -> Option<f64> {
        match chunk {
            0 => Some(0.0),
            _ if chunk >= self.grid.count() => Some(pcm::seconds(self.grid.length)),
            _ => self.entry.read_json(&format!("{}-cut-{chunk}", self.track)),
        }
    }

    /// Whether a chunk is known to hold none of a span.
    pub fn is_outside(&self, chunk: usize, span: Span) -> bool {
        self.cut(chunk + 1).is_some_and(|end| end <= span.start)
            || self
                .cut(chunk)
                .is_some_and(|start| start >= span.end && start > span.start)
    }

    /// A chunk's start and its samples. This decides its cuts.
    pub fn read(
        &self,
        ctx: &Context,
        reader: &mut Reader,
        chunk: usize,
    ) -> Result<(f64, Vec<f32>)> {
        let (first, end) = self.grid.window(chunk);
        let window = reader.window(first, end)?;
        let mut places = [0; 2];
        for (slot, place) in places.iter_mut().enumerate() {
            let offset = slot * self.grid.period;
            let cut = match self.cut(chunk + slot) {
                Some(cut) => cut,
                None => {
                    let pause = first + offset + voice::pause(&window[offset..][..SLOT]);
                    // After a seek the samples may differ slightly, so the first choice stands.
                    let name = format!("{}-cut-{}", self.track, chunk + slot);
                    self.settle(ctx, &name, pcm::seconds(pause))?
                }
            };
            *place = pcm::samples(cut) - first;
        }
        Ok((
            pcm::seconds(first + places[0]),
            window[places[0]..places[1]].to_vec(),
        ))
    }

    /// The language asked for, or else the one that the track was found to be in.
    pub fn language(&self) -> Option<String> {
        self.asked_language
            .map(String::from)
            .or_else(|| self.detected_language())
    }

    fn detected_language(&self) -> Option<String> {
        self.entry.read_json(&format!("{}-language", self.listener))
    }

    /// Makes `language` the track's, unless it has one. Gives the one that stands.
    pub fn settle_language(&self, ctx: &Context, language: &str) -> Result<String> {
        self.settle(
            ctx,
            &format!("{}-language", self.listener),
            language.to_owned(),
        )
    }

    fn settle<T>(&self, ctx: &Context, name: &str, value: T) -> Result<T>
    where
        T: Serialize + serde::de::DeserializeOwned,
    {
        // Held only for a moment, so worth waiting for even past the budget.
        let _sole_writer = ctx
            .with_budget(0.0)
            .wait_for_lock(self.entry, &self.track)?;
        match self.entry.read_json(name) {
            Some(earlier) => Ok(earlier),
            None => self.entry.write_json(name, &value).map(|()| value),
        }
    }

    /// Naming the language that was detected, or the reverse, finds the same work.
    pub fn load(&self, chunk: usize) -> Option<Chunk> {
        let load =
            |language: Option<&str>| self.entry.read_json::<Chunk>(&self.name(chunk, language));
        load(self.asked_language).or_else(|| match self.asked_language {
            Some(asked) => load(None).filter(|heard| heard.language.as_deref() == Some(asked)),
            None => load(Some(&self.detected_language()?)),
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
