//! The arguments of `videoarm-audio`.

use std::path::PathBuf;

use clap::builder::ArgPredicate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use videoarm_core::system::Result;

use super::shared::{MemoryArg, RangeArgs, VideoArgs};
use super::speech::SpeechArgs;
use super::values;

const EXAMPLES: &str = "\
Examples:
  videoarm-audio talk.mp4 --format text
  videoarm-audio talk.mp4 --start 12:30 --end 14:00
  videoarm-audio talk.mp4 --source whisper --model small --prompt 'Kubernetes, etcd'
  videoarm-audio talk.mp4 --format srt --output talk.srt";

/// Read what is said in a video: from its captions if it has any, else with Whisper
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Parser)]
#[command(name = "videoarm-audio", after_help = EXAMPLES)]
#[command(mut_arg("budget", |budget| budget.default_value_if("output", ArgPredicate::IsPresent, "0")))]
pub struct Request {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) video: VideoArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) range: RangeArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) speech: SpeechArgs,

    /// text is the cheapest to read; srt and vtt run to the end [default: json, or as the name of
    /// --output says]
    #[arg(long, value_enum)]
    pub(crate) format: Option<Format>,

    /// Run to the end, with no pages and no budget
    #[arg(long)]
    #[serde(default)]
    pub(crate) all: bool,

    /// Write the whole transcript to this file, and print only a summary; runs to the end unless
    /// --budget is given
    #[arg(long, value_name = "FILE")]
    #[serde(serialize_with = "values::absolute_path")]
    pub(crate) output: Option<PathBuf>,

    /// Replace the file of --output if it exists
    #[arg(long)]
    #[serde(default)]
    pub(crate) force: bool,

    /// Leave out the first N segments; `next` uses it where captions overlap
    #[arg(long, value_name = "N", default_value_t = 0, hide_short_help = true)]
    #[serde(default)]
    pub(crate) skip: usize,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) memory: MemoryArg,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Format {
    Json,
    Text,
    Srt,
    Vtt,
}

impl Request {
    pub(super) fn check(&self) -> Result<()> {
        self.speech.check()?;
        self.video.budget.check()
    }

    pub(crate) fn format(&self) -> Format {
        let extension = self
            .output
            .as_ref()
            .and_then(|path| Some(path.extension()?.to_str()?.to_lowercase()));
        self.format.unwrap_or(match extension.as_deref() {
            Some("srt") => Format::Srt,
            Some("vtt") => Format::Vtt,
            Some("txt") => Format::Text,
            _ => Format::Json,
        })
    }

    pub(crate) fn runs_to_the_end(&self) -> bool {
        self.all || self.output.is_some() || matches!(self.format(), Format::Srt | Format::Vtt)
    }
}
