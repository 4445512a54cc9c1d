//! The input of a speech model, on this machine or behind an endpoint.

use super::segment::Segment;
use super::sound::pcm::{self, TrackSound};
use super::sound::separate;
use super::sound::voice::{self, Voice};

/// What the caller says about the speech.
#[derive(Clone, Copy, Default)]
pub struct Hints<'a> {
    /// Only a language that was asked for. Given a detected one, the model would translate
    /// whatever is said in another.
    pub language: Option<&'a str>,
    pub prompt: &'a str,
}

impl<'a> Hints<'a> {
    pub fn new(language: &'a Option<String>, prompt: &'a Option<String>) -> Self {
        let (language, prompt) = (language.as_deref(), prompt.as_deref().unwrap_or_default());
        Self { language, prompt }
    }
}

/// One speaker's sound in one chunk.
pub struct SpeakerAudio {
    /// The chunk's start, in seconds on the player's clock.
    pub start: f64,
    pub samples: Vec<f32>,
    pub voice: Voice,
    /// The track's place among the file's audio tracks, from 0.
    pub track: usize,
    /// The track or channel, where there are several.
    pub speaker: Option<String>,
}

impl SpeakerAudio {
    /// Separates a chunk's sound by speaker, and keeps those that may hold a voice.
    pub fn all_of(start: f64, sounds: Vec<TrackSound>) -> Vec<Self> {
        let speakers = separate::feeds(sounds).into_iter().map(|feed| Self {
            start,
            voice: Voice::of(&feed.samples),
            samples: feed.samples,
            track: feed.track,
            speaker: feed.name,
        });
        speakers.filter(|audio| !audio.voice.is_empty()).collect()
    }

    pub fn seconds(&self) -> f64 {
        pcm::seconds(self.samples.len())
    }

    /// The samples between two times, counted from the chunk's start, at the usual level of speech.
    pub fn normalised(&self, start: f64, end: f64) -> Vec<f32> {
        let end = pcm::samples(end).min(self.samples.len());
        voice::normalised(&self.samples[pcm::samples(start).min(end)..end])
    }

    /// A segment from times within the chunk. It never reaches into another chunk, so that a run
    /// that resumes from a cut neither loses nor repeats it.
    pub fn segment(&self, start: f64, end: f64, text: &str) -> Segment {
        let start = start.min(self.seconds() - 0.01).max(0.0);
        let end = end.max(start + 0.01).min(self.seconds());
        Segment::new(self.start + start, self.start + end, text)
    }
}
