//! Grids as replies give them, and as a task takes them in.

use std::path::PathBuf;

use serde::Serialize;
use videoarm_core::frames::grid::{self, Grid};
use videoarm_core::geometry::Rect;
use videoarm_core::media::time::round_millis;
use videoarm_core::system::Result;
use videoarm_task::evidence::{self, NewImage, Recorded, Run};
use videoarm_task::review::PendingBatch;

use crate::requests::shared::{MemoryArg, ViewedFirstArg};
use crate::session::{Next, Session};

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
    /// The part of the frame that a look's close-up shows.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub crop: Option<Rect>,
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
    /// When what it shows is on screen, as `[start, end]`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub shown: Vec<[f64; 2]>,
    /// In a grid of a search's hits.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub video: Option<String>,
}

impl Image {
    pub(crate) fn of(number: usize, grid: Grid) -> Self {
        let cell = |cell: &grid::Cell| Cell {
            frame: cell.frame,
            time: round_millis(cell.time),
            rect: cell.area,
            text: None,
            shown: Vec::new(),
            video: None,
        };
        Self {
            index: number as u32,
            cells: grid.cells.iter().map(cell).collect(),
            crop: None,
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

/// Acknowledges the images that `--viewed` lists, and says whether it was given. The flag is taken
/// out of the request, as a `next` that repeated it would close the batch that follows.
pub(crate) fn acknowledge_first(
    session: &Session,
    viewed: &mut ViewedFirstArg,
    memory: &MemoryArg,
    review_id: Option<&str>,
) -> Result<bool> {
    let Some(indices) = viewed.viewed.take() else {
        return Ok(false);
    };
    evidence::acknowledge(
        &session.ctx,
        &session.task_paths(memory)?,
        review_id,
        &indices.0,
    )?;
    Ok(true)
}

/// Appends the run to its task, and opens its images as the review's pending batch.
pub(crate) fn record_for_review(
    session: &Session,
    memory: &MemoryArg,
    review_id: Option<&str>,
    run: Run,
) -> Result<(Recorded, OpenedBatch)> {
    let (mut recorded, batch) = record_all_for_review(session, memory, review_id, vec![run])?;
    Ok((recorded.remove(0), batch))
}

/// Like [`record_for_review`], for runs that share an image.
pub(crate) fn record_all_for_review(
    session: &Session,
    memory: &MemoryArg,
    review_id: Option<&str>,
    runs: Vec<Run>,
) -> Result<(Vec<Recorded>, OpenedBatch)> {
    let destination = session.destination(memory)?;
    let (recorded, opened) =
        evidence::record_for_review(&session.ctx, destination, review_id, runs)?;
    let memory = recorded.iter().find_map(|one| one.memory_path.as_ref());
    let step = opened.next_step.zip(memory);
    let batch = OpenedBatch {
        pending_batch: opened.pending_batch,
        next_action: step.map(|(step, memory)| session.offer_step(memory, &opened.review_id, step)),
    };
    Ok((recorded, batch))
}
