//! The parts of a video that can be searched, and how much of each was.

use serde::{Serialize, Serializer};

use crate::media::time::{Span, round_millis};
use crate::registry::REGISTERED;
use crate::speech::{Backend, Origin, Transcript};
use crate::track::Coverage;

/// A part of a video that can be searched. Replies list them in this order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Channel {
    /// What is said.
    Speech,
    /// The text on screen.
    Screen,
    /// The chapters' titles.
    Chapters,
    /// What the frames show.
    Picture,
    /// The items of the registered track with this name.
    Track(&'static str),
}

impl Channel {
    /// Every channel, those of the registered tracks included.
    pub fn all() -> impl Iterator<Item = Self> {
        let tracks = REGISTERED.iter().map(|track| Self::Track(track.name()));
        let own = [Self::Speech, Self::Screen, Self::Chapters, Self::Picture];
        own.into_iter().chain(tracks)
    }

    /// As requests and replies spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Speech => "speech",
            Self::Screen => "screen",
            Self::Chapters => "chapters",
            Self::Picture => "picture",
            Self::Track(name) => name,
        }
    }
}

impl Serialize for Channel {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.name())
    }
}

/// What was covered of one source, so that no hits is not mistaken for absence.
#[derive(Debug, Clone, Serialize)]
pub struct Searched {
    /// What was searched.
    pub source: Channel,
    /// In seconds.
    pub start_time: f64,
    /// In seconds.
    pub end_time: f64,
    /// Whether that is all of the range asked for.
    pub complete: bool,
    /// How many segments, screens, chapters or items there were, or frames that a model saw.
    pub count: usize,
    /// The longest stretch in it that was not examined; 0 where all was.
    pub max_gap_seconds: f64,
    /// The stretches that were examined without a gap.
    #[serde(skip)]
    pub examined: Vec<Span>,
    /// For speech, what made the transcript.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<Backend>,
    /// The language in which speech was transcribed or the screen was read.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
}

impl Searched {
    pub(crate) fn new(source: Channel, span: Span, count: usize, coverage: Coverage) -> Self {
        let within_span = |examined: Span| Span {
            start: examined.start.max(span.start),
            end: examined.end.min(span.end),
        };
        Self {
            source,
            start_time: round_millis(span.start),
            end_time: round_millis(span.end),
            complete: coverage.is_complete,
            count,
            max_gap_seconds: coverage.max_gap_seconds,
            examined: coverage.examined.into_iter().map(within_span).collect(),
            backend: None,
            language: None,
        }
    }

    pub(crate) fn of_speech(speech: &Transcript, span: Span) -> Self {
        let coverage = Coverage {
            examined: vec![speech.covered()],
            max_gap_seconds: round_millis(speech.longest_unheard_seconds),
            is_complete: speech.stopped_at.is_none(),
        };
        Self {
            backend: speech.origin.as_ref().map(Origin::backend),
            language: speech.language.clone(),
            ..Self::new(Channel::Speech, span, speech.segments.len(), coverage)
        }
    }
}
