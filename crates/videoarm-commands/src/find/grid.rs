//! Draws the frames of a page's hits as one image, the best first.

use videoarm_core::frames::mosaic::{self, Pick};
use videoarm_core::system::{Context, Result};

use super::gather::Examined;
use super::reply::Hit;
use crate::images::Image;

/// With more, a cell would be too small to check.
pub(super) const MAX_CELLS: usize = 30;

/// Numbers the hits that get a cell. `videos` has the video of each.
pub(super) fn draw(ctx: &Context, hits: &mut [Hit], videos: &[&Examined]) -> Result<Option<Image>> {
    let (mut picks, mut names) = (Vec::new(), Vec::new());
    for (hit, Examined { findings, name, .. }) in hits.iter_mut().zip(videos) {
        let (Some(frame), Some(file), Some(display_size)) =
            (hit.frame, findings.file.clone(), findings.display_size)
        else {
            continue;
        };
        picks.push(Pick {
            file,
            frame,
            display_size,
            name: name.short.clone(),
        });
        names.push(name.full.clone());
        hit.cell = Some(picks.len());
    }
    if let missing @ 1.. = hits.len() - picks.len() {
        ctx.warn(format!(
            "hits with no cell in the grid, as they have only sound or captions at hand: {missing}"
        ));
    }
    if picks.is_empty() {
        return Ok(None);
    }
    let mut image = Image::of(0, mosaic::make(ctx, &picks, None)?);
    for (cell, name) in image.cells.iter_mut().zip(names) {
        cell.video = Some(name);
    }
    Ok(Some(image))
}
