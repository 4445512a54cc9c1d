//! What a listener, on this machine or behind an endpoint, is given to hear.

use super::segment::Segment;
use super::sound::pcm;
use super::sound::separate::{self, TrackSound};
use super::sound::voice::Voice;

/// What the caller says about the speech.
#[derive(Clone, Copy)]
pub struct Hints<'a> {
    /// Never a detected one: the model would translate whatever is said in another.
    pub language: Option<&'a str>,
    pub prompt: &'a str,
}

/// One person's sound in one chunk.
pub struct Piece {
    /// On the player's clock.
    pub start: f64,
    pub samples: Vec<f32>,
    pub voice: Voice,
    /// As `--audio-track` counts.
    pub track: usize,
    /// The track or channel, where there are several.
    pub speaker: Option<String>,
}

impl Piece {
    /// The pieces of a chunk that may hold a voice.
    pub fn all_of(start: f64, sounds: Vec<TrackSound>) -> Vec<Self> {
        let pieces = separate::feeds(sounds).into_iter().map(|feed| Self {
            start,
            voice: Voice::of(&feed.samples),
            samples: feed.samples,
            track: feed.track,
            speaker: feed.name,
        });
        pieces.filter(|piece| !piece.voice.is_empty()).collect()
    }

    pub fn seconds(&self) -> f64 {
        pcm::seconds(self.samples.len())
    }

    /// The samples between two times within the piece, at the level that speech usually has.
    pub fn normalised(&self, start: f64, end: f64) -> Vec<f32> {
        let end = pcm::samples(end).min(self.samples.len());
        super::sound::voice::normalised(&self.samples[pcm::samples(start).min(end)..end])
    }

    /// A segment from times within the piece. It never reaches into a neighbour, so that a run
    /// that goes on from a cut neither loses nor repeats it.
    pub fn segment(&self, start: f64, end: f64, text: &str) -> Segment {
        let start = start.min(self.seconds() - 0.01).max(0.0);
        let end = end.max(start + 0.01).min(self.seconds());
        Segment::new(self.start + start, self.start + end, text)
    }
}
