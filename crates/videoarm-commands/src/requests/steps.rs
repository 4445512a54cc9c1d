//! The arguments of `videoarm-steps`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shared::{GridArgs, MemoryArg, OcrArgs, RangeArgs, VideoArgs};

const EXAMPLES: &str = "Examples:
  videoarm-steps bug.mp4 --format text
  videoarm-steps bug.mp4 --start 0:20 --grid";

/// Writes the steps to reproduce: what was clicked, typed and run, and what followed
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Parser)]
#[command(name = "videoarm-steps", after_help = EXAMPLES)]
pub struct Request {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) video: VideoArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) range: RangeArgs,

    /// Whether it draws the steps.
    #[command(flatten)]
    #[serde(flatten)]
    pub images: GridArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) ocr_options: OcrArgs,

    /// Leave out this many steps; `next` sets it
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[serde(default)]
    pub(crate) skip: usize,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) memory: MemoryArg,
}
