//! Decides what counts as a change among cells that changed gradually, outside any burst, and then
//! came to rest.

use super::blob::Blob;
use super::cells::{Cell, CellGrid};
use super::origin::unreported;
use super::tile::Texture;
use videoarm_geometry::regions::cells_in;

/// This many cells around a single glyph must be still.
const CALM_REACH: usize = 3;
/// A photograph is put on a slide where this fraction of its cells was flat.
const MIN_EMPTY_FRACTION: f64 = 0.8;
/// Such a photograph covers at least this fraction of the picture.
const MIN_PHOTOGRAPH_FRACTION: f64 = 0.03;
/// Any other new view covers at least this fraction of the picture.
const MIN_VIEW_FRACTION: f64 = 0.4;

/// Text that was typed or faded in.
pub(crate) fn drawn_blob(grid: &CellGrid, cluster: &[usize]) -> Option<Blob> {
    let blob = grid.unreported_blob(cluster);
    blob.filter(|blob| blob.is_notable() && unreported(grid, cluster, blob).is_drawn())
}

/// One digit or check mark that changed once, while nothing else did.
pub(crate) fn lone_glyph(grid: &CellGrid, cluster: &[usize]) -> Option<Blob> {
    let blob = grid.unreported_blob(cluster).filter(Blob::is_glyph)?;
    let when = grid.times_of(cluster).1;
    let is_calm = |cell: &Cell| match cell.moved.frame == when.frame {
        true => cell.moved_alone && cell.recent_moves == 1,
        false => !cell.is_active(when.seconds),
    };
    let mut around = cells_in(blob.bounds.grown(CALM_REACH, CALM_REACH), grid.size);
    let is_alone = around.all(|index| is_calm(&grid.cells[index]));
    is_alone.then_some(blob)
}

/// One digit or check mark that appeared and disappeared once, while nothing else changed. A caret
/// would keep blinking.
pub(crate) fn passing_glyph(grid: &CellGrid, cluster: &[usize]) -> Option<Blob> {
    let differences = cluster
        .iter()
        .map(|&i| (i, grid.cells[i].last_difference()));
    let blob = Blob::of(differences, grid.size).filter(Blob::is_glyph)?;
    let first = &grid.cells[cluster[0]];
    let is_calm = |cell: &Cell| match cell.moved == first.moved {
        true => cell.has_come_and_gone() && cell.active_since == first.active_since,
        false => !cell.is_active(first.active_since.seconds),
    };
    let mut around = cells_in(blob.bounds.grown(CALM_REACH, CALM_REACH), grid.size);
    around
        .all(|index| is_calm(&grid.cells[index]))
        .then_some(blob)
}

/// A photograph that faded in on a slide, or the view after a camera has come to rest.
pub(crate) fn new_photograph(grid: &CellGrid, cluster: &[usize]) -> Option<Blob> {
    let blob = grid.unreported_blob(cluster).filter(Blob::is_solid)?;
    let was_flat = |cell: &Cell| cell.reported_texture == Texture::Flat;
    let is_on_slide = grid.fraction(cluster, was_flat) >= MIN_EMPTY_FRACTION
        && unreported(grid, cluster, &blob).is_on_plain_background();
    let least_fraction = match is_on_slide {
        true => MIN_PHOTOGRAPH_FRACTION,
        false => MIN_VIEW_FRACTION,
    };
    (blob.cells as f64 >= least_fraction * grid.size.area() as f64).then_some(blob)
}
