//! The arguments of `videoarm-sound`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shared::{GridArgs, MemoryArg, RangeArgs, VideoArgs};

const EXAMPLES: &str = "Examples:
  videoarm-sound alarm.mp4
  videoarm-sound call.mp4 --start 1:10 --end 1:20 --grid";

/// Measures the sound: counts beeps and knocks, and finds dropouts, silences, clipping and levels
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Parser)]
#[command(name = "videoarm-sound", after_help = EXAMPLES)]
pub struct Request {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) video: VideoArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) range: RangeArgs,

    /// Measure only this audio track, from 0
    #[arg(long, value_name = "N")]
    pub(crate) audio_track: Option<usize>,

    /// Whether it draws the level and the spectrogram.
    #[command(flatten)]
    #[serde(flatten)]
    pub images: GridArgs,

    /// Leave out this many events; `next` sets it
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[serde(default)]
    pub(crate) skip: usize,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) memory: MemoryArg,
}
