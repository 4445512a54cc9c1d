//! The arguments of `videoarm-info`.

use serde::Serialize;

use super::shared::VideoArgs;

const EXAMPLES: &str = "Examples:
  videoarm-info talk.mp4
  videoarm-info https://example.com/talk.mp4";

/// Reports a video's true length, frame count, size, tracks and chapters
#[derive(Debug, Clone, Serialize, clap::Parser)]
#[command(name = "videoarm-info", after_help = EXAMPLES)]
pub struct Request {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) video: VideoArgs,

    /// Leave out this many chapters; `next` sets it when they do not fit in one reply
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub(crate) skip: usize,
}
