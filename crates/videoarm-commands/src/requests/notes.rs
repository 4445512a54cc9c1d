//! The arguments of `videoarm-notes`.

use std::path::PathBuf;

use serde::Serialize;

use super::shared::{OcrArgs, RangeArgs, VideoArgs};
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
    pub(crate) video: VideoArgs,

    /// The file to write; its pictures go in the folder NAME.views beside it
    #[arg(long, value_name = "FILE.md", required = true)]
    #[serde(serialize_with = "values::absolute_path")]
    pub(crate) output: Option<PathBuf>,

    /// Replace the file if it exists
    #[arg(long)]
    pub(crate) force: bool,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) range: RangeArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) ocr: OcrArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) speech: SpeechArgs,
}
