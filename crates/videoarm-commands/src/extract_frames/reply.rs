//! What `videoarm-extract-frames` answers.

use std::path::PathBuf;

use serde::Serialize;
use videoarm_core::frames::grid::{self, Grid};
use videoarm_core::frames::ranges::FrameRange;
use videoarm_core::geometry::Rect;
use videoarm_core::media::time::round_millis;
use videoarm_core::media::{FrameIndex, Meta};
use videoarm_task::evidence::Recorded;
use videoarm_task::review::PendingBatch;

use crate::completion::Completion;
use crate::session::Next;

#[derive(Debug, Serialize)]
pub struct Reply {
    pub image_path: PathBuf,
    pub image_paths: Vec<PathBuf>,
    pub images: Vec<Image>,
    pub frame_ranges: Vec<ShownRange>,
    pub num_frames_extracted: usize,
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

/// The further keys of a reply to `--review`.
#[derive(Debug, Serialize)]
pub struct OpenedBatch {
    pub pending_batch: Option<PendingBatch>,
    pub next_action: Option<Next>,
}

#[derive(Debug, Serialize)]
pub struct Image {
    pub index: u32,
    pub path: PathBuf,
    pub width: u32,
    pub height: u32,
    pub cells: Vec<Cell>,
}

#[derive(Debug, Serialize)]
pub struct Cell {
    pub frame: u64,
    pub time: f64,
    #[serde(flatten)]
    pub rect: Rect,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct ShownRange {
    pub start_frame: u64,
    pub end_frame: u64,
    pub start_sec: f64,
    pub end_sec: f64,
}

impl Image {
    pub fn of(number: usize, grid: Grid) -> Self {
        let cell = |cell: &grid::Cell| Cell {
            frame: cell.frame,
            time: round_millis(cell.time),
            rect: cell.area,
            text: None,
        };
        Self {
            index: number as u32,
            cells: grid.cells.iter().map(cell).collect(),
            path: grid.path,
            width: grid.width,
            height: grid.height,
        }
    }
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
