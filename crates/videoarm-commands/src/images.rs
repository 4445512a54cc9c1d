//! Grids as replies give them, and as a task takes them in.

use std::path::{Path, PathBuf};

use serde::Serialize;
use videoarm_core::frames::grid::{self, Grid};
use videoarm_core::geometry::Rect;
use videoarm_core::media::time::round_millis;
use videoarm_core::ocr::TextLine;
use videoarm_task::evidence::{self, NewImage};

/// No image has a longer side, so a draft's numbers have as many digits as any can.
const MAX_SIDE: usize = 8192;
/// More than the cache's folders and the file's name add to the path of an image's folder.
const MAX_NAME_BYTES: usize = 110;

#[derive(Debug, Serialize)]
pub struct Image {
    pub(crate) index: u32,
    pub(crate) path: PathBuf,
    pub(crate) width: u32,
    pub(crate) height: u32,
    /// The part of the frame that a look's close-up shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) crop: Option<Rect>,
    /// The start and the end of the sound that it shows, in place of frames.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) sound: Option<[f64; 2]>,
    pub(crate) cells: Vec<Cell>,
}

#[derive(Debug, Clone, Serialize)]
pub(crate) struct Cell {
    pub(crate) frame: u64,
    pub(crate) time: f64,
    #[serde(flatten)]
    pub(crate) rect: Rect,
    /// In a look's close-up of lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) crop: Option<Rect>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) text: Option<String>,
    /// The lines of `text`, as many as fit in a reply beside it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) lines: Option<Vec<Line>>,
    /// When what it shows is on screen, as `[start, end]`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) shown: Vec<[f64; 2]>,
    /// In a grid of a search's hits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) video: Option<String>,
}

/// One line of the text in a frame.
#[derive(Debug, Clone, Serialize)]
pub(crate) struct Line {
    text: String,
    #[serde(rename = "box")]
    area: Rect,
    confidence: f64,
}

impl From<&TextLine> for Line {
    fn from(line: &TextLine) -> Self {
        Self {
            text: line.text.clone(),
            area: line.area,
            confidence: (f64::from(line.confidence) * 100.0).round() / 100.0,
        }
    }
}

impl Cell {
    /// Of a frame that is not drawn yet.
    pub(crate) fn draft(frame: u64, time: f64) -> Self {
        Self {
            frame,
            time: round_millis(time),
            rect: Rect::new(MAX_SIDE..2 * MAX_SIDE, MAX_SIDE..2 * MAX_SIDE),
            crop: None,
            text: None,
            lines: None,
            shown: Vec::new(),
            video: None,
        }
    }
}

/// Gives each image the index and the path that it has in the task.
pub(crate) fn adopt<'a>(
    images: impl IntoIterator<Item = &'a mut Image>,
    kept: impl IntoIterator<Item = &'a evidence::Image>,
) {
    for (image, kept) in images.into_iter().zip(kept) {
        (image.index, image.path) = (kept.index, kept.path.clone());
    }
}

impl Image {
    /// Takes no less of a reply than the image of these cells will, once it is drawn in `folder`.
    pub(crate) fn draft(folder: &Path, cells: Vec<Cell>) -> Self {
        Self {
            index: MAX_SIDE as u32,
            path: folder.join("x".repeat(MAX_NAME_BYTES)),
            width: MAX_SIDE as u32,
            height: MAX_SIDE as u32,
            crop: None,
            sound: None,
            cells,
        }
    }

    pub(crate) fn of(number: usize, grid: Grid) -> Self {
        let cell = |cell: &grid::Cell| Cell {
            rect: cell.area,
            crop: cell.crop,
            ..Cell::draft(cell.frame, cell.time)
        };
        Self {
            index: number as u32,
            cells: grid.cells.iter().map(cell).collect(),
            crop: None,
            sound: None,
            path: grid.path,
            width: grid.width,
            height: grid.height,
        }
    }

    pub(crate) fn for_task(&self) -> NewImage {
        self.with_cells(self.cells.iter())
    }

    /// As the evidence of one of the videos in it, unless it shows nothing of that one.
    pub(crate) fn part_for_task(&self, video: &str) -> Option<NewImage> {
        let own = (self.cells.iter()).filter(|cell| cell.video.as_deref() == Some(video));
        Some(self.with_cells(own)).filter(|part| !part.cells.is_empty())
    }

    fn with_cells<'a>(&self, cells: impl Iterator<Item = &'a Cell>) -> NewImage {
        let cell = |cell: &Cell| evidence::Cell {
            frame: cell.frame,
            time: cell.time,
        };
        let mut cells = Vec::from_iter(cells.map(cell));
        // Hits are drawn in order of rank.
        cells.sort_by_key(|cell| cell.frame);
        NewImage {
            path: self.path.clone(),
            crop: self.crop,
            shared: cells.len() < self.cells.len(),
            cells,
        }
    }
}
