//! What is to be transcribed, and what comes of it.

use super::api::Endpoint;
use super::doubts::Doubts;
use super::model::ModelName;
use super::segment::Segment;
use super::speaker::Hints;
use crate::media::Media;
use crate::media::probe::AudioTrack;
use crate::media::time::Span;

/// Whether the voices on one channel are told apart.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Speakers {
    /// Where that is sure.
    #[default]
    Auto,
    /// Only turns are marked.
    Off,
    /// As this many people.
    Count(usize),
}

/// What a better model hears again, if one has been fetched.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SecondHearing {
    /// All of a short range, and the doubtful passages of a longer one.
    #[default]
    AsNeeded,
    /// Nothing new. What it has heard before is used.
    Cached,
}

pub(crate) enum Engine {
    Whisper(ModelName),
    /// The model, and the better one that hears again, if any has been fetched.
    Auto(ModelName, Option<ModelName>),
    Api(Endpoint),
}

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) media: &'a Media,
    /// The tracks to transcribe, the main one first.
    pub(crate) tracks: &'a [&'a AudioTrack],
    pub(crate) engine: &'a Engine,
    pub(crate) hints: Hints<'a>,
    pub(crate) span: Span,
    pub(crate) speakers: Speakers,
    pub(crate) second_hearing: SecondHearing,
    /// Takes what the cache has, with or without gaps, and transcribes nothing.
    pub(crate) only_cached: bool,
    /// It is called as the segments grow, and ends the job early by returning true.
    pub(crate) is_enough: &'a (dyn Fn(&[Segment]) -> bool + Sync),
}

/// What was transcribed of a range.
#[derive(Debug, Default)]
pub(crate) struct Transcribed {
    pub(crate) segments: Vec<Segment>,
    /// Where the work stopped short of the range's end, for the budget or because it had enough.
    pub(crate) stopped_at: Option<f64>,
    /// The longest stretch that may hold speech and was not transcribed.
    pub(crate) longest_unheard_seconds: f64,
    /// The language that most of the segments are in.
    pub(crate) language: Option<String>,
    /// False where the language is only the model's guess.
    pub(crate) is_language_sure: bool,
    pub(crate) doubts: Doubts,
}

impl Transcribed {
    /// Notes a stretch that may hold speech and was not transcribed.
    pub(crate) fn leave_out(&mut self, stretch: Span) {
        self.longest_unheard_seconds = self.longest_unheard_seconds.max(stretch.length());
    }
}
