//! The input of a speech model, on this machine or behind an endpoint.

use videoarm_voices::Run;

use super::segment::Segment;
use super::sound::pcm::{self, TrackSound};
use super::sound::separate;
use super::sound::voice::{self, Voice};
use crate::media::time::Span;

/// What the caller says about the speech.
#[derive(Clone, Copy, Default)]
pub(crate) struct Hints<'a> {
    /// Only a language that was asked for. Given a detected one, the model would translate
    /// whatever is said in another.
    pub(crate) language: Option<&'a str>,
    pub(crate) prompt: &'a str,
}

impl<'a> Hints<'a> {
    pub(crate) fn new(language: &'a Option<String>, prompt: &'a Option<String>) -> Self {
        let (language, prompt) = (language.as_deref(), prompt.as_deref().unwrap_or_default());
        Self { language, prompt }
    }
}

/// One speaker's sound in one chunk.
pub(crate) struct SpeakerAudio {
    /// The chunk's start, in seconds on the player's clock.
    pub(crate) start: f64,
    pub(crate) samples: Vec<f32>,
    pub(crate) voice: Voice,
    /// Who has the floor, from some seconds before the chunk on. `None` without the segmenter.
    pub(crate) floor: Option<Vec<Run>>,
    /// The part with the speech that the segmenter found.
    pub(crate) spoken: Option<Span>,
    /// The track's place among the file's audio tracks, from 0.
    pub(crate) track: usize,
    /// The track or channel, where there are several.
    pub(crate) speaker: Option<String>,
}

impl SpeakerAudio {
    /// Separates a chunk's sound by speaker, and keeps those that may hold a voice.
    pub(crate) fn all_of(start: f64, sounds: Vec<TrackSound>) -> Vec<Self> {
        let speakers = Self::audible(start, sounds).into_iter();
        speakers.filter(|audio| !audio.voice.is_empty()).collect()
    }

    /// Separates a chunk's sound by speaker, and keeps all that are not silent.
    pub(crate) fn audible(start: f64, sounds: Vec<TrackSound>) -> Vec<Self> {
        let feeds = separate::feeds(sounds).into_iter();
        let speakers = feeds
            .filter(|feed| voice::is_audible(&feed.samples))
            .map(|feed| Self {
                start,
                voice: Voice::of(&feed.samples),
                floor: None,
                spoken: None,
                samples: feed.samples,
                track: feed.track,
                speaker: feed.name,
            });
        speakers.collect()
    }

    pub(crate) fn seconds(&self) -> f64 {
        pcm::seconds(self.samples.len())
    }

    /// The samples between two times, counted from the chunk's start, at the usual level of speech.
    pub(crate) fn normalised(&self, start: f64, end: f64) -> Vec<f32> {
        let end = pcm::samples(end).min(self.samples.len());
        voice::normalised(&self.samples[pcm::samples(start).min(end)..end])
    }

    /// A segment from times within the chunk. It never reaches into another chunk, so that a run
    /// that resumes from a cut neither loses nor repeats it.
    pub(crate) fn segment(&self, start: f64, end: f64, text: &str) -> Segment {
        let start = start.min(self.seconds() - 0.01).max(0.0);
        let end = end.max(start + 0.01).min(self.seconds());
        Segment::new(self.start + start, self.start + end, text)
    }
}
