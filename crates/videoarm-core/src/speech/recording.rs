//! Facts about a whole recording that one chunk cannot tell: who usually speaks, and in what
//! language.
//!
//! They come from a few windows at fixed places, not from the chunks transcribed so far, so they
//! do not depend on the order of the work. Each is found when first needed, and then cached.

use std::collections::BTreeSet;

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

    /// The first language that `detect` is sure of. `None` too where one chunk is all there is.
    pub(crate) fn language(
        &self,
        mut detect: impl FnMut(&SpeakerAudio) -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        if pcm::samples(self.driver.media.duration) <= WINDOW {
            return Ok(None);
        }
        self.chunks.words.fact(&self.driver.ctx, "language", || {
            let mut tries = 0;
            for speakers in self.windows() {
                for audio in speakers? {
                    let language = detect(&audio)?;
                    tries += 1;
                    if language.is_some() || tries == MAX_LANGUAGE_TRIES {
                        return Ok(language);
                    }
                }
            }
            Ok(None)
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
