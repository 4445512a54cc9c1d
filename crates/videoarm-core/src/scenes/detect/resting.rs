//! What counts as a change among cells that drifted, outside any burst, and then came to rest.

use super::blob::{Blob, cells_in};
use super::cells::{Cell, CellGrid};
use super::origin::unreported;
use super::tile::Texture;

/// Text that was typed or faded in.
pub fn drawn_blob(grid: &CellGrid, cluster: &[usize]) -> Option<Blob> {
    let blob = grid.unreported_blob(cluster);
    blob.filter(|blob| blob.is_notable() && unreported(grid, cluster, blob).is_drawn())
}

/// One digit or one tick that changed once, while nothing else did.
pub fn lone_glyph(grid: &CellGrid, cluster: &[usize]) -> Option<Blob> {
    let blob = grid.unreported_blob(cluster).filter(Blob::is_glyph)?;
    let when = grid.times_of(cluster).1;
    let is_calm = |cell: &Cell| match cell.moved.frame == when.frame {
        true => cell.moved_alone && cell.moves_in_spell == 1,
        false => !cell.is_active(when.seconds),
    };
    let mut around = cells_in(blob.bounds.grown(3, 3), grid.size);
    around
        .all(|index| is_calm(&grid.cells[index]))
        .then_some(blob)
}

/// A photograph that faded in on a slide, or the view after a camera has come to rest.
pub fn new_photograph(grid: &CellGrid, cluster: &[usize]) -> Option<Blob> {
    let blob = grid.unreported_blob(cluster).filter(Blob::is_solid)?;
    let was_flat = |cell: &Cell| cell.reported_texture == Texture::Flat;
    let is_on_slide = grid.share(cluster, was_flat) >= 0.8
        && unreported(grid, cluster, &blob).is_on_plain_ground();
    let least_share = match is_on_slide {
        true => 0.03,
        false => 0.4,
    };
    (blob.cells as f64 >= least_share * grid.size.area() as f64).then_some(blob)
}
