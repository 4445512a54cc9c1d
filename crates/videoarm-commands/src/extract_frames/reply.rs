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

/// One page of grids, and what they cover.
#[derive(Debug, Serialize)]
pub struct Reply {
    pub(crate) image_path: PathBuf,
    pub(crate) image_paths: Vec<PathBuf>,
    pub(crate) images: Vec<Image>,
    /// With `--stitch`: the page that scrolls through the ranges.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) stitched: Option<String>,
    pub(crate) frame_ranges: Vec<ShownRange>,
    pub(crate) num_frames_extracted: usize,
    /// With `--sample distinct`: how many views `--num-frames` left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) omitted: Option<usize>,
    pub(crate) scale: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) crop: Option<Rect>,
    pub(crate) max_gap_seconds: f64,
    pub(crate) estimated_tokens: u32,
    pub(crate) video: String,
    pub(crate) meta: Meta,
    #[serde(flatten)]
    pub(crate) recorded: Recorded,
    #[serde(flatten)]
    pub(crate) batch: Option<OpenedBatch>,
    #[serde(flatten)]
    pub(crate) completion: Completion,
}

#[derive(Debug, Serialize)]
pub(crate) struct ShownRange {
    pub(crate) start_frame: u64,
    pub(crate) end_frame: u64,
    pub(crate) start_sec: f64,
    pub(crate) end_sec: f64,
}

impl ShownRange {
    pub(crate) fn of(range: &FrameRange, index: &FrameIndex) -> Self {
        Self {
            start_frame: range.first,
            end_frame: range.last,
            start_sec: round_millis(index.time_of(range.first)),
            end_sec: round_millis(index.time_of(range.last)),
        }
    }
}
