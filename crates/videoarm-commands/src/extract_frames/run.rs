//! Chooses the frames, and draws as many as one reply can hold.

use std::path::Path;

use videoarm_core::frames::choose::max_gap_seconds;
use videoarm_core::frames::grid::GridOptions;
use videoarm_core::frames::layout::estimated_tokens;
use videoarm_core::media::time::round_millis;
use videoarm_core::message;
use videoarm_core::output::{self, Linking};
use videoarm_core::system::{Error, Result};
use videoarm_core::{Extracted, FrameOptions, Video};

use super::page::{Page, frames_after, ranges_of_page};
use super::record::record;
use super::reply::{Reply, ShownRange};
use super::states;
use crate::completion::{Completion, IncompleteReason, Outcome};
use crate::images::{Image, acknowledge_first};
use crate::requests::extract_frames::{Request, Sample};
use crate::session::Session;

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
        skip: request.skip,
        crop: request.crop,
        screen_language: (request.ocr)
            .then(|| request.ocr_options.ocr_language.clone().unwrap_or_default()),
        marks_changes: request.mark,
        grid: GridOptions {
            per_image: request.frames_per_image(),
            max_edge: request.max_edge,
            format: request.image_format.into(),
            ..GridOptions::default()
        },
    };
    let page_of = |frames: &Extracted| {
        let cache_chars = frames.media.cache.folder().as_os_str().len();
        Page::new(session, request, &frames.selection, cache_chars)
    };
    let frames = video.frames(&options, &|frames| {
        page_of(frames).frames_that_fit(&frames.texts)
    })?;
    let page = page_of(&frames);
    let Extracted {
        media,
        selection,
        crop,
        texts,
        grids,
        is_out_of_time,
    } = frames;
    let (media, source, index) = (&*media, video.source(), media.video()?.1);
    let rest = frames_after(&selection, request.skip)?;
    let scale = grids.first().map_or(1.0, |grid| grid.scale);
    let numbered = (request.skip.div_ceil(options.grid.per_image)..).zip(grids);
    let mut images: Vec<_> = numbered
        .map(|(number, grid)| Image::of(number, grid))
        .collect();
    for (cell, text) in images
        .iter_mut()
        .flat_map(|image| &mut image.cells)
        .zip(texts)
    {
        cell.text = text.as_ref().map(|text| page.cut_to_fit(text));
        if cell.text != text {
            session.ctx.warn(message!(
                "the text of frame {} is cut short; read it in parts with <crop>",
                cell.frame
            ));
        }
        cell.shown = states::shown(&session.ctx, &selection, cell.frame);
    }
    let count = images.iter().map(|image| image.cells.len()).sum();
    let ranges = ranges_of_page(&selection, request.skip, count);
    let frame_ranges: Vec<_> = ranges
        .iter()
        .map(|range| ShownRange::of(range, index))
        .collect();

    if let Some(folder) = &request.output_dir {
        copy_into(folder, &mut images)?;
    }
    let (recorded, batch) = record(session, request, source, media, &frame_ranges, &images)?;
    for (image, kept) in images.iter_mut().zip(&recorded.images) {
        image.index = kept.index;
        if request.output_dir.is_none() {
            image.path.clone_from(&kept.path);
        }
    }

    let next = Request {
        skip: request.skip + count,
        ..request.clone()
    };
    let completion = match (count < rest.len(), is_out_of_time) {
        (false, _) => Completion::whole(session),
        (true, false) => Completion::partial(session, IncompleteReason::Page, next),
        (true, true) => Completion::partial(session, IncompleteReason::Budget, next),
    };
    Ok(Reply {
        image_path: images
            .first()
            .map(|image| image.path.clone())
            .unwrap_or_default(),
        image_paths: images.iter().map(|image| image.path.clone()).collect(),
        frame_ranges,
        num_frames_extracted: count,
        omitted: selection.omitted,
        scale: (scale * 10_000.0).round() / 10_000.0,
        crop,
        max_gap_seconds: round_millis(max_gap_seconds(index, &ranges, &selection.frames)),
        estimated_tokens: images
            .iter()
            .map(|image| estimated_tokens((image.width, image.height)))
            .sum(),
        video: source.name(),
        meta: media.meta(),
        images,
        recorded,
        batch,
        completion,
    })
}

fn copy_into(folder: &Path, images: &mut [Image]) -> Result<()> {
    for image in images {
        let stem = image.path.file_stem().unwrap_or_default().to_string_lossy();
        image.path = output::copy_into(folder, &stem, &image.path, Linking::Never)?;
    }
    Ok(())
}
