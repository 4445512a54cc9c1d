//! Finds what appeared and disappeared outside any burst, and so left no difference to report
//! afterwards.

use super::blob::{Blob, clusters};
use super::cells::{Cell, CellGrid};
use super::mark::{Mark, MarkKind, Moment};
use super::resting;

/// What is undone within this time was a glimpse. Anything that stays longer is a burst of its own.
const MAX_GLIMPSE_SECONDS: f64 = 0.4;
/// If less than this fraction of a step undoes the last one, the rest draws the same thing
/// elsewhere, so it only moved.
const MIN_TAKEN_BACK_FRACTION: f64 = 0.75;

/// A mark for something that one frame drew and that the newest frame, which changes the cells
/// `stepped`, undoes. It counts even during a burst. `shown` is the frame before the newest.
pub(crate) fn glimpse(
    grid: &CellGrid,
    stepped: &[usize],
    shown: Moment,
    now: Moment,
) -> Option<Mark> {
    let drawn = grid.times_of(stepped).1;
    let is_taken_back = |&index: &usize| {
        let cell = &grid.cells[index];
        // A cell with more moves than that is blinking.
        cell.moved == drawn && cell.recent_moves <= 2 && grid.is_moving_back(index)
    };
    let cells: Vec<usize> = stepped.iter().copied().filter(is_taken_back).collect();
    let differences = cells.iter().map(|&i| (i, grid.moves[i].difference));
    let blob = Blob::of(differences, grid.size)?;
    let is_glimpse = blob.is_notable()
        && now.seconds - drawn.seconds < MAX_GLIMPSE_SECONDS
        && cells.len() as f64 >= MIN_TAKEN_BACK_FRACTION * stepped.len() as f64;
    is_glimpse.then(|| Mark {
        until: shown.frame,
        ..Mark::at(MarkKind::Change, drawn.frame, blob.area, blob.strength())
    })
}

/// Reports, once, the coming and going of each single glyph that has been at rest since.
pub(crate) fn report_glyphs(grid: &mut CellGrid, seconds: f64, marks: &mut Vec<Mark>) {
    let has_rested = |cell: &Cell| cell.has_come_and_gone() && !cell.is_active(seconds);
    let cells = Vec::from_iter((0..grid.cells.len()).filter(|&i| has_rested(&grid.cells[i])));
    for cluster in clusters(&cells, grid.size) {
        let cell = &grid.cells[cluster[0]];
        if let Some(blob) = resting::passing_glyph(grid, &cluster) {
            let mark = |kind, at: Moment| Mark::at(kind, at.frame, blob.area, blob.strength());
            marks.push(mark(MarkKind::Change, cell.active_since));
            marks.push(mark(MarkKind::Revert, cell.moved));
        }
    }
    for index in cells {
        grid.cells[index].moved_alone = false;
    }
}
