//! Draws the frames before, within and after an event.

use itertools::Itertools;
use videoarm_geometry::Rect;

use super::list::MotionEvent;
use crate::frames::annotation::{Annotation, Annotations};
use crate::frames::grid::{self, Grid, GridOptions};
use crate::media::Media;
use crate::system::{Context, Error, Result};

/// What is around an event shows whether it moved.
const MARGIN: usize = 32;
/// The most frames from within a glitch and their patches, and the same for a movement, in any part of
/// which something may be amiss.
const OF_A_GLITCH: (u64, u32) = (4, 450);
const OF_A_MOVEMENT: (u64, u32) = (10, 800);
/// A movement is shown from rest to rest, since a jump just before it or a pop just after it is
/// often the fault.
const REST_SECONDS: f64 = 0.5;

/// The grid, and the part of each frame that it shows. The event's box is outlined in each cell, as
/// a fixed line against which a move of two pixels can be seen.
pub(crate) fn draw(ctx: &Context, media: &Media, event: &MotionEvent) -> Result<(Grid, Rect)> {
    let (video, index) = media.video()?;
    let (width, height) = video.display_size();
    let crop = event
        .area
        .grown(MARGIN, MARGIN)
        .intersection(Rect::of_size(width as usize, height as usize));
    let (first, last) = (*event.frames.start(), *event.frames.end());
    let (max_within, max_patches) = match event.is_a_movement() {
        true => OF_A_MOVEMENT,
        false => OF_A_GLITCH,
    };
    let count = event.frame_count().min(max_within);
    let within = (0..count).map(|step| first + (last - first) * step / (count - 1).max(1));
    let (mut before, mut after) = (first.saturating_sub(1), last + 1);
    if event.is_a_movement() {
        before = before.min(index.frame_at((event.span.start - REST_SECONDS).max(0.0)));
        after = after.max(index.frame_at(event.span.end + REST_SECONDS));
    }
    let frames = [before]
        .into_iter()
        .chain(within)
        .chain([after.min(index.last_frame())]);
    let frames = frames.dedup().collect_vec();
    let outline = Annotation {
        area: Some(event.area),
        ..Annotation::default()
    };
    let annotations = Annotations::from_iter(frames.iter().map(|&frame| (frame, outline)));
    let options = GridOptions {
        crop: Some(crop),
        max_patches: Some(max_patches),
        ..GridOptions::default()
    };
    let grid = grid::make(ctx, media, &frames, &options, &annotations)?.pop();
    Ok((grid.ok_or(Error::internal("an event has no frames"))?, crop))
}
