//! The arguments of `videoarm-scenes`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use videoarm_core::scenes::SceneOptions;
use videoarm_core::system::Result;

use super::rules::positive;
use super::shared::{MemoryArg, RangeArgs, VideoArgs};

const EXAMPLES: &str = "Examples:
  videoarm-scenes bug.mp4
  videoarm-scenes talk.mp4 --max 40
  videoarm-scenes lecture.mp4 --quick
  videoarm-scenes film.mkv --start 10:00 --end 15:00

To see a scene: videoarm-extract-frames VIDEO --frames FRAME --crop X,Y,WIDTH,HEIGHT
To see them all: videoarm-extract-frames VIDEO --sample changes";

/// Lists a video's cuts and on-screen changes, however brief, with the box that changed
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Parser)]
#[command(name = "videoarm-scenes", after_help = EXAMPLES)]
pub struct Request {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) video: VideoArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) range: RangeArgs,

    /// Only a first sweep: compare a frame every few seconds, and miss what is brief
    #[arg(long)]
    #[serde(default)]
    pub(crate) quick: bool,

    /// Keep only this many: the strongest, spread over the whole range
    #[arg(long, value_name = "N")]
    pub(crate) max: Option<u32>,

    /// Leave out this many scenes; `next` sets it
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[serde(default)]
    pub(crate) skip: usize,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) memory: MemoryArg,
}

impl Request {
    pub(super) fn check(&self) -> Result<()> {
        positive("max", self.max)?;
        self.video.budget.check()
    }

    pub(crate) fn options(&self) -> SceneOptions {
        SceneOptions {
            range: self.range.into(),
            max: self.max.map(|max| max as usize),
            quick: self.quick,
        }
    }
}
