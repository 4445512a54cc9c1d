//! `videoarm-extract-frames`: labelled grids of frames.

mod page;
mod reply;
mod request;
mod screen_text;
mod selection;

use std::path::Path;

pub use reply::Reply;
pub use request::Request;

use self::page::Page;
use self::reply::{Image, ShownRange};
use self::selection::Selection;
use super::input::Source;
use super::memory::task_video;
use super::outcome::{Completion, IncompleteReason, Outcome, json_chars, without_budget};
use crate::frames::choose::max_gap_seconds;
use crate::frames::grid::{self, Design};
use crate::frames::layout::estimated_tokens;
use crate::media::Media;
use crate::media::time::{clock, round_millis};
use crate::system::files::{self, Access};
use crate::system::{Context, IoContext, Result};
use crate::task::evidence::{self, OpenedBatch, Recorded, Run, Tool};

pub fn run(ctx: &Context, request: Request) -> Result<Outcome<Reply>> {
    let ctx = &ctx.with_budget(request.video.budget.seconds);
    let source = request.video.source()?;
    let reply = source.fetch_video(ctx).and_then(|path| {
        Media::open_for(ctx, &path, |media| extract(ctx, &request, &source, media))
    });
    Outcome::of(ctx, reply, &request.command_line(request.skip)?)
}

fn extract(ctx: &Context, request: &Request, source: &Source, media: &Media) -> Result<Reply> {
    let (video, index) = media.video()?;
    let crop = request
        .crop
        .map(|crop| crop.within(video.display_size()))
        .transpose()?;
    let selection = Selection::of(ctx, request, media)?;
    let rest = selection.after(request.skip)?;
    let page = Page::new(
        request,
        selection.ranges.len(),
        media.cache.folder().as_os_str().len(),
    )?;
    let texts = match request.ocr {
        true => screen_text::read(ctx, request, media, rest, crop, &page)?,
        false => vec![None; rest.len()],
    };
    let planned = &rest[..page.frames_that_fit(texts.iter().map(json_chars))];
    // Drawing takes little time beside reading, and the text is no use without its cell.
    let drawing = &if request.ocr {
        ctx.with_budget(0.0)
    } else {
        ctx.clone()
    };

    let per_image = request.frames_per_image();
    let design = Design::new(
        media,
        planned,
        per_image,
        crop,
        request.max_edge,
        request.image_format,
    )?;
    let grids = grid::make(drawing, media, planned, &design)?;
    let numbered = (request.skip.div_ceil(per_image)..).zip(grids);
    let mut images: Vec<_> = numbered
        .map(|(number, grid)| Image::of(number, grid, &design, index))
        .collect();
    for (cell, text) in images
        .iter_mut()
        .flat_map(|image| &mut image.cells)
        .zip(texts)
    {
        cell.text = text;
    }
    let count = images.iter().map(|image| image.cells.len()).sum();
    let ranges = selection.ranges_of_page(request.skip, count);
    let frame_ranges: Vec<_> = ranges
        .iter()
        .map(|range| ShownRange::of(range, index))
        .collect();

    if let Some(folder) = &request.output_dir {
        copy_into(folder, &mut images)?;
    }
    let (recorded, batch) = record(ctx, request, source, media, &frame_ranges, &images)?;
    for (image, kept) in images.iter_mut().zip(&recorded.images) {
        image.index = kept.index;
        if request.output_dir.is_none() {
            image.path.clone_from(&kept.path);
        }
    }

    let next = request.command_line(request.skip + count)?;
    let completion = match rest.get(count) {
        None => Completion::whole(ctx),
        Some(_) if !ctx.budget.is_spent() => {
            Completion::partial(ctx, IncompleteReason::Page, &next)
        }
        // From the same keyframe, the next run would spend its budget on getting back here.
        Some(&frame)
            if count < planned.len() && index.entry_of(frame) == index.entry_of(rest[0]) =>
        {
            Completion::partial(ctx, IncompleteReason::Budget, &without_budget(ctx, next))
        }
        Some(_) => Completion::partial(ctx, IncompleteReason::Budget, &next),
    };
    Ok(Reply {
        image_path: images
            .first()
            .map(|image| image.path.clone())
            .unwrap_or_default(),
        image_paths: images.iter().map(|image| image.path.clone()).collect(),
        frame_ranges,
        num_frames_extracted: count,
        scale: (design.scale * 10_000.0).round() / 10_000.0,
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

/// The names hold a hash of the request, so nothing else in the folder is overwritten.
fn copy_into(folder: &Path, images: &mut [Image]) -> Result<()> {
    let folder = files::absolute(folder)?;
    std::fs::create_dir_all(&folder).cannot("create", &folder)?;
    for image in images {
        let bytes = std::fs::read(&image.path).cannot("read", &image.path)?;
        image.path = folder.join(image.path.file_name().unwrap_or_default());
        files::write_atomically(&image.path, &bytes, Access::Usual)?;
    }
    Ok(())
}

fn record(
    ctx: &Context,
    request: &Request,
    source: &Source,
    media: &Media,
    ranges: &[ShownRange],
    images: &[Image],
) -> Result<(Recorded, Option<OpenedBatch>)> {
    let cells = || images.iter().flat_map(|image| &image.cells);
    let [first, last] =
        [cells().next(), cells().last()].map(|cell| clock(cell.map_or(0.0, |cell| cell.time)));
    let range = |range: &ShownRange| evidence::Range {
        start_time: range.start_sec,
        end_time: range.end_sec,
        frame_interval: Some([range.start_frame, range.end_frame]),
    };
    let line = |cell: &reply::Cell| {
        Some(evidence::Line {
            start_time: cell.time,
            end_time: cell.time,
            frame_interval: Some([cell.frame; 2]),
            text: cell.text.clone().filter(|text| !text.is_empty())?,
            spoken: false,
        })
    };
    let new_image = |image: &Image| evidence::NewImage {
        path: image.path.clone(),
        cells: (image.cells.iter())
            .map(|cell| evidence::Cell {
                frame: cell.frame,
                time: cell.time,
            })
            .collect(),
    };
    let run = Run {
        tool: Tool::ExtractFrames,
        video: task_video(ctx, source, Some(&media.path), Some(media.duration)),
        command: request.command_line(request.skip)?,
        digest: match cells().count() {
            1 => format!("the frame at {first}"),
            count => format!("{count} frames from {first} to {last}"),
        },
        ranges: ranges.iter().map(range).collect(),
        text: cells().filter_map(line).collect(),
        images: images.iter().map(new_image).collect(),
    };
    if !request.review {
        return Ok((evidence::record(ctx, &request.memory, run)?, None));
    }
    let review_id = request.review_id.as_deref();
    let (recorded, batch) = evidence::record_for_review(ctx, &request.memory, review_id, run)?;
    Ok((recorded, Some(batch)))
}
