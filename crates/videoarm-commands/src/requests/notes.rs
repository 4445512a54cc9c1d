//! The arguments of `videoarm-notes`.

use std::path::PathBuf;

use serde::Serialize;
use videoarm_core::media::time::{Time, TimeRange};

use super::shared::{OcrArgs, VideoArgs};
use super::speech::SpeechArgs;
use super::values;

const EXAMPLES: &str = "Examples:
  videoarm-notes talk.mp4 --output talk.md
  videoarm-notes lecture.mp4 --output part1.md --end 45:00 --budget 0";

/// Turns a talk into Markdown: each slide's picture and text, with what was said over it
#[derive(Debug, Clone, Serialize, clap::Parser)]
#[command(name = "videoarm-notes", after_help = EXAMPLES)]
pub struct Request {
    #[command(flatten)]
    #[serde(flatten)]
    pub video: VideoArgs,

    /// The file to write; its pictures go in the folder NAME.views beside it
    #[arg(long, value_name = "FILE.md", required = true)]
    #[serde(serialize_with = "values::absolute_path")]
    pub output: Option<PathBuf>,

    /// Replace the file if it exists
    #[arg(long)]
    pub force: bool,

    /// Where to begin: 90, 1m30s or 1:30
    #[arg(long, value_name = "TIME")]
    #[serde(with = "values::Text")]
    pub start: Option<Time>,

    /// Where to stop
    #[arg(long, value_name = "TIME")]
    #[serde(with = "values::Text")]
    pub end: Option<Time>,

    #[command(flatten)]
    #[serde(flatten)]
    pub ocr: OcrArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub speech: SpeechArgs,
}

impl Request {
    pub(crate) fn range(&self) -> TimeRange {
        TimeRange {
            start: self.start,
            end: self.end,
        }
    }
}
