//! Facts about a whole recording that one chunk cannot tell: who usually speaks, and in what
//! language.
//!
//! They come from a few windows at fixed places, not from the chunks transcribed so far, so they
//! do not depend on the order of the work. Each is found when first needed, and then cached.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::chunks::Chunks;
use super::sound::pcm::{self, RATE, Readers};
use super::speaker::SpeakerAudio;
use crate::media::probe::AudioTrack;
use crate::system::Result;
use crate::track::Driver;

const WINDOW: usize = 30 * RATE;
/// The sixths of the recording in which the windows start. Its opening is often music.
const SIXTHS: [usize; 6] = [3, 4, 1, 2, 0, 5];
/// Each try at detecting the language costs a run of the encoder.
const MAX_LANGUAGE_TRIES: usize = 3;

/// Some audio tracks of a file, and their chunks in the cache.
pub(crate) struct Recording<'a> {
    pub(crate) driver: &'a Driver<'a>,
    pub(crate) tracks: &'a [&'a AudioTrack],
    pub(crate) chunks: Chunks<'a>,
}

impl<'a> Recording<'a> {
    pub(crate) fn readers(&self) -> Readers<'a> {
        Readers::new(
            &self.driver.ctx,
            self.driver.media,
            self.tracks,
            pcm::SPEECH,
        )
    }

    /// The track or channel that has all the speech, if one seems to.
    pub(crate) fn sole_speaker(&self) -> Result<Option<String>> {
        self.chunks.sound.fact(&self.driver.ctx, "speaker", || {
            let mut speakers = BTreeSet::new();
            for window in self.windows() {
                speakers.extend(window?.into_iter().map(|audio| audio.speaker));
                if speakers.len() > 1 {
                    return Ok(None);
                }
            }
            Ok(speakers.pop_first().flatten())
        })
    }

    /// The language that has most of the probability in a few passages, if one has. `detect` gives a
    /// passage's languages, or none where nobody speaks. `None` too where one chunk is all there is.
    pub(crate) fn language(
        &self,
        mut detect: impl FnMut(&SpeakerAudio) -> Result<Vec<(&'static str, f32)>>,
    ) -> Result<Option<String>> {
        if pcm::samples(self.driver.media.duration) <= WINDOW {
            return Ok(None);
        }
        self.chunks.words.fact(&self.driver.ctx, "language", || {
            let (mut votes, mut voters) = (BTreeMap::new(), 0.0);
            let leader = |votes: &BTreeMap<&str, f32>, least: f32| {
                let mut languages = votes.iter();
                languages
                    .find(|(_, total)| **total > least)
                    .map(|(code, _)| code.to_string())
            };
            for audio in self.windows().flatten_ok().take(MAX_LANGUAGE_TRIES) {
                let languages = detect(&audio?)?;
                voters += f32::from(!languages.is_empty());
                for (code, probability) in languages {
                    *votes.entry(code).or_default() += probability;
                }
                if leader(&votes, MAX_LANGUAGE_TRIES as f32 / 2.0).is_some() {
                    break;
                }
            }
            Ok(leader(&votes, voters / 2.0))
        })
    }

    fn windows(&self) -> impl Iterator<Item = Result<Vec<SpeakerAudio>>> {
        let length = pcm::samples(self.driver.media.duration);
        // The start of a section is the cheapest place to read.
        let is_long = length >= SIXTHS.len() * pcm::SECTION;
        let step = if is_long { pcm::SECTION } else { WINDOW };
        let starts = SIXTHS.map(|sixth| length * sixth / SIXTHS.len() / step * step);
        starts.into_iter().unique().map(move |start| {
            let sounds = self.readers().window(start, length.min(start + WINDOW))?;
            Ok(SpeakerAudio::all_of(pcm::seconds(start), sounds))
        })
    }
}
