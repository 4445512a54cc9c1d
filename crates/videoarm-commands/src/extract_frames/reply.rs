//! What `videoarm-extract-frames` answers.

use std::path::PathBuf;

use serde::Serialize;
use videoarm_core::frames::ranges::FrameRange;
use videoarm_core::geometry::Rect;
use videoarm_core::media::time::round_millis;
use videoarm_core::media::{FrameIndex, Meta};
use videoarm_task::evidence::Recorded;

use crate::batch::OpenedBatch;
use crate::completion::Completion;
use crate::images::Image;

#[derive(Debug, Serialize)]
pub struct Reply {
    pub image_path: PathBuf,
    pub image_paths: Vec<PathBuf>,
    pub images: Vec<Image>,
    pub frame_ranges: Vec<ShownRange>,
    pub num_frames_extracted: usize,
    /// With `--sample distinct`: how many views `--num-frames` left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub omitted: Option<usize>,
    pub scale: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crop: Option<Rect>,
    pub max_gap_seconds: f64,
    pub estimated_tokens: u32,
    pub video: String,
    pub meta: Meta,
    #[serde(flatten)]
    pub recorded: Recorded,
    #[serde(flatten)]
    pub batch: Option<OpenedBatch>,
    #[serde(flatten)]
    pub completion: Completion,
}

#[derive(Debug, Serialize)]
pub struct ShownRange {
    pub start_frame: u64,
    pub end_frame: u64,
    pub start_sec: f64,
    pub end_sec: f64,
}

impl ShownRange {
    pub fn of(range: &FrameRange, index: &FrameIndex) -> Self {
        Self {
            start_frame: range.first,
            end_frame: range.last,
            start_sec: round_millis(index.time_of(range.first)),
            end_sec: round_millis(index.time_of(range.last)),
        }
    }
}
