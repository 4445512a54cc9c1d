//! Chooses the frames, and draws as many as one reply can hold.

use std::path::Path;

use videoarm_core::frames::grid::GridOptions;
use videoarm_core::message;
use videoarm_core::output::{self, Linking};
use videoarm_core::system::{Error, Result};
use videoarm_core::{FrameOptions, Video};

use super::page::{MAX_SPANS, Page};
use super::record::record;
use super::reply::Reply;
use crate::batch::acknowledge_first;
use crate::completion::{Completion, IncompleteReason, Outcome};
use crate::images::{Cell, Image};
use crate::requests::extract_frames::{Request, Sample};
use crate::session::Session;

/// Draws one page of the chosen frames, and records it in the task.
pub fn run(session: &Session, mut request: Request) -> Result<Outcome<Reply>> {
    let session = &session.with_budget(request.video.budget.seconds);
    if request.mark && request.sample != Some(Sample::Changes) {
        return Err(Error::usage(
            message!("<mark> outlines changes, and none were asked for"),
            message!("Add <sample> changes."),
        ));
    }
    let video = session.open(&request.video)?;
    let review_id = request.review_id.as_deref();
    request.review |= acknowledge_first(session, &mut request.viewed, &request.memory, review_id)?;
    let reply = extract(session, &request, &video);
    Outcome::of(session, reply, request)
}

fn extract(session: &Session, request: &Request, video: &Video) -> Result<Reply> {
    let options = FrameOptions {
        sampling: request.sampling(),
        skip: request.skipped_frames(),
        stitches: request.stitch,
        crop: request.crop,
        screen_language: (request.ocr || request.stitch)
            .then(|| request.ocr_options.ocr_language.clone().unwrap_or_default()),
        marks_changes: request.mark,
        grid: GridOptions {
            per_image: request.frames_per_image(),
            max_edge: request.max_edge,
            format: request.image_format.into(),
            ..GridOptions::default()
        },
    };
    let (ctx, source) = (&session.ctx, video.source());
    let frames = video.frames(&options, &|frames| {
        Page::new(session, request, source, frames).map_or(0, |page| page.frames_that_fit())
    })?;
    let page = Page::new(session, request, source, &frames)?;
    let numbered = (options.skip.div_ceil(options.grid.per_image)..).zip(&frames.grids);
    let mut images = Vec::from_iter(numbered.map(|(number, grid)| Image::of(number, grid.clone())));
    for (place, cell) in images
        .iter_mut()
        .flat_map(|image| &mut image.cells)
        .enumerate()
    {
        *cell = Cell {
            rect: cell.rect,
            ..page.cell(place)
        };
        if let Some(text) = &frames.texts[place] {
            let is_whole = cell.text.as_ref() == Some(&text.page);
            if !is_whole
                || cell
                    .lines
                    .as_ref()
                    .is_some_and(|all| all.len() < text.lines.len())
            {
                ctx.warn(message!(
                    "the {} of frame {} is cut short; read it in parts with <crop>",
                    if is_whole { "list of lines" } else { "text" },
                    cell.frame
                ));
            }
        }
        let state = frames.selection.states.get(&cell.frame);
        if state.is_some_and(|state| state.shown.len() > MAX_SPANS) {
            ctx.warn(message!(
                "a view shows more than {} times, and only the first are listed: <start> \
                 gives the later ones",
                MAX_SPANS
            ));
        }
    }
    if let Some(folder) = &request.output_dir {
        copy_into(folder, &mut images)?;
    }

    let mut unrecorded = page.reply(images);
    let next_line;
    (unrecorded.stitched, next_line) = page.stitched(&unrecorded);
    let (recorded, batch) = record(session, request, source, &frames, &unrecorded)?;
    let mut images = unrecorded.images;
    for (image, kept) in images.iter_mut().zip(&recorded.images) {
        image.index = kept.index;
        if request.output_dir.is_none() {
            image.path.clone_from(&kept.path);
        }
    }
    let mut reply = Reply {
        recorded,
        batch,
        stitched: unrecorded.stitched,
        ..page.reply(images)
    };
    if let Some(skip) = next_line {
        let next = Request {
            skip,
            ..request.clone()
        };
        reply.completion = Completion::partial(session, IncompleteReason::Page, next);
    } else if reply.num_frames_extracted < page.rest.len() && !request.stitch {
        let reason = match frames.is_out_of_time {
            true => IncompleteReason::Budget,
            false => IncompleteReason::Page,
        };
        let next = Request {
            skip: request.skip + reply.num_frames_extracted,
            ..request.clone()
        };
        reply.completion = Completion::partial(session, reason, next);
    }
    Ok(reply)
}

fn copy_into(folder: &Path, images: &mut [Image]) -> Result<()> {
    for image in images {
        let stem = image.path.file_stem().unwrap_or_default().to_string_lossy();
        image.path = output::copy_into(folder, &stem, &image.path, Linking::Never)?;
    }
    Ok(())
}
