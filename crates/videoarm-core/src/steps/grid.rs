//! Draws the frame of each step, with a ring where it was done.

use super::step::{Action, Step};
use crate::frames::annotation::{Annotation, Annotations};
use crate::frames::grid::{self, Grid, GridOptions};
use crate::media::Media;
use crate::system::{Context, Result};

const STEPS_PER_IMAGE: usize = 12;

/// A click is shown just before its effect, and any other step once it is over. The last cell has
/// what the last step led to.
pub(crate) fn draw(ctx: &Context, media: &Media, steps: &[Step]) -> Result<Vec<Grid>> {
    let Some(last) = steps.last() else {
        return Ok(Vec::new());
    };
    let cell = |step: &Step| match step.action {
        Action::Click | Action::Drag => (
            step.frame.saturating_sub(1),
            Annotation {
                pointer: step.place,
                ..Annotation::default()
            },
        ),
        _ => (step.last_frame, Annotation::default()),
    };
    let mut annotations = Annotations::from_iter(steps.iter().map(cell));
    annotations.entry(last.last_frame).or_default();
    let frames = Vec::from_iter(annotations.keys().copied());
    let options = GridOptions {
        per_image: frames
            .len()
            .div_ceil(frames.len().div_ceil(STEPS_PER_IMAGE)),
        ..GridOptions::default()
    };
    grid::make(ctx, media, &frames, &options, &annotations)
}
