//! What `videoarm-extract-frames` answers.

use std::path::PathBuf;

use serde::Serialize;

use crate::commands::outcome::Completion;
use crate::frames::crop::Rect;
use crate::frames::grid::{Design, Grid};
use crate::frames::ranges::FrameRange;
use crate::media::time::round_millis;
use crate::media::{FrameIndex, Meta};
use crate::task::evidence::{OpenedBatch, Recorded};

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
    pub fn of(number: usize, grid: Grid, design: &Design, index: &FrameIndex) -> Self {
        let (width, height) = design.layout.image_size(grid.frames.len());
        let cell = |(place, &frame)| Cell {
            frame,
            time: round_millis(index.time_of(frame)),
            rect: design.layout.picture_rect(place),
            text: None,
        };
        Self {
            index: number as u32,
            cells: grid.frames.iter().enumerate().map(cell).collect(),
            path: grid.path,
            width,
            height,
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
