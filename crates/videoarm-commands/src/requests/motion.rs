//! The arguments of `videoarm-motion`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use videoarm_core::frames::crop::Crop;

use super::shared::{GridArgs, MemoryArg, RangeArgs, VideoArgs};
use super::values;

const EXAMPLES: &str = "Examples:
  videoarm-motion bug.mp4
  videoarm-motion bug.mp4 --start 4 --end 9 --grid
  videoarm-motion line.mp4 --crop 0%,50%,100%,50%";

/// Measures every frame: what jumps, flickers, shifts, stalls, moves or spins, how far and how often
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Parser)]
#[command(name = "videoarm-motion", after_help = EXAMPLES)]
pub struct Request {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) video: VideoArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) range: RangeArgs,

    /// Measure only this part, in display pixels or percentages
    #[arg(long, value_name = "X,Y,W,H")]
    #[serde(default, with = "values::Text")]
    pub(crate) crop: Option<Crop>,

    /// Whether it draws the events.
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
