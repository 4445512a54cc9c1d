//! The arguments of `videoarm-find`.

use serde::Serialize;
use videoarm_core::media::time::{Time, TimeRange};
use videoarm_core::search::{self, Search};

use super::choices::choices;
use super::shared::{MemoryArg, OcrArgs, VideoArgs};
use super::speech::SpeechArgs;
use super::values;

const EXAMPLES: &str = "Examples:
  videoarm-find talk.mp4 'rate limit'
  videoarm-find bug.webm 'connection refused' --in screen
  videoarm-find lecture.mp4 'public key' --in screen --quick
  videoarm-find demo.mp4 接続に失敗 --in speech,screen --start 10:00";

const DEFAULT_LIMIT: u32 = 10;

/// Finds where words are said, shown on screen or named in a chapter
#[derive(Debug, Clone, Serialize, clap::Parser)]
#[command(
    name = "videoarm-find",
    after_help = EXAMPLES,
    override_usage = "videoarm-find [OPTIONS] <VIDEO> <QUERY>"
)]
// With `--video`, the one positional is the query.
#[command(mut_arg("video", |video| video.conflicts_with(clap::builder::Resettable::Reset)))]
pub struct Request {
    #[command(flatten)]
    #[serde(flatten)]
    pub video: VideoArgs,

    /// The words to find; case, accents and punctuation do not count
    pub query: Vec<String>,

    /// Where to look [default: speech and chapters, and the screen if nothing is said]
    #[arg(long = "in", value_name = "SOURCES", value_delimiter = ',')]
    pub channels: Vec<Channel>,

    /// Where to begin: 90, 1m30s or 1:30
    #[arg(long, value_name = "TIME")]
    #[serde(serialize_with = "values::optional_text")]
    pub start: Option<Time>,

    /// Where to stop
    #[arg(long, value_name = "TIME")]
    #[serde(serialize_with = "values::optional_text")]
    pub end: Option<Time>,

    /// Only a first sweep: read a frame every few seconds, and start no transcription
    #[arg(long)]
    pub quick: bool,

    /// How many hits to give, the best first
    #[arg(long, value_name = "N", default_value_t = DEFAULT_LIMIT, value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: u32,

    /// Leave out this many hits; `next` sets it
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub skip: usize,

    #[command(flatten)]
    #[serde(flatten)]
    pub ocr: OcrArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub speech: SpeechArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub memory: MemoryArg,
}

choices! {
    Channel for search::Channel {
        Speech,
        Screen,
        Chapters,
    }
}

impl Request {
    /// With the video as the positional, and the whole query as one word.
    pub(crate) fn normalised(mut self) -> Self {
        if let Some(video) = self.video.video.take() {
            self.query.splice(..0, self.video.positional.replace(video));
        }
        // Punctuation does not count, and in front it would be read as a flag.
        self.query = vec![
            self.query
                .join(" ")
                .trim_start_matches(['-', ' '])
                .to_owned(),
        ];
        self
    }

    /// Of a [normalised](Self::normalised) request.
    pub(crate) fn search(&self) -> Search {
        Search {
            words: self.query.join(" "),
            channels: self
                .channels
                .iter()
                .map(|&channel| channel.into())
                .collect(),
            range: TimeRange {
                start: self.start,
                end: self.end,
            },
            speech: self.speech.options(),
            screen_language: self.ocr.ocr_language.clone(),
            quick: self.quick,
        }
    }
}
