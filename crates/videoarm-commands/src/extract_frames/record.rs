//! Records a page of grids as evidence, and opens it for review on request.

use videoarm_core::media::time::clock;
use videoarm_core::system::Result;
use videoarm_core::{Extracted, Source};
use videoarm_task::evidence::{self, Recorded, Run, Tool};
use videoarm_task::identity::VideoIdentity;

use super::reply::{Reply, ShownRange};
use crate::batch::{OpenedBatch, record_for_review};
use crate::images::{Cell, Image};
use crate::recording;
use crate::requests::extract_frames::Request;
use crate::session::Session;

pub(super) fn record(
    session: &Session,
    request: &Request,
    source: &Source,
    frames: &Extracted,
    reply: &Reply,
) -> Result<(Recorded, Option<OpenedBatch>)> {
    let (media, images) = (&frames.media, &reply.images);
    let cells = || images.iter().flat_map(|image| &image.cells);
    let [first, last] =
        [cells().next(), cells().last()].map(|cell| clock(cell.map_or(0.0, |cell| cell.time)));
    let range = |range: &ShownRange| evidence::Range {
        start_time: range.start_sec,
        end_time: range.end_sec,
        frame_interval: Some([range.start_frame, range.end_frame]),
    };
    let line = |cell: &Cell| {
        let shown = evidence::Range {
            frame_interval: Some([cell.frame; 2]),
            ..recording::range(None, cell.time, cell.time)
        };
        let text = cell.text.as_ref().filter(|text| !text.is_empty());
        text.map(|text| recording::written(shown, text))
    };
    let whole = reply.frame_ranges.first().zip(reply.frame_ranges.last());
    let stitched = (whole.zip(reply.stitched.as_ref().filter(|text| !text.is_empty()))).map(
        |((first, last), text)| {
            recording::written(recording::range(None, first.start_sec, last.end_sec), text)
        },
    );
    let for_task = |image: &Image| evidence::NewImage {
        crop: frames.crop,
        ..image.for_task()
    };
    let run = Run {
        tool: Tool::ExtractFrames,
        transcribed: Vec::new(),
        video: VideoIdentity::of_run(
            &session.ctx,
            source,
            Some(&media.path),
            Some(media.duration),
        ),
        command: session.offer(request.clone()).request.words(),
        digest: match cells().count() {
            1 => format!("the frame at {first}"),
            count => format!("{count} frames from {first} to {last}"),
        },
        ranges: reply.frame_ranges.iter().map(range).collect(),
        text: cells().filter_map(line).chain(stitched).collect(),
        images: images.iter().map(for_task).collect(),
    };
    if !request.review {
        return Ok((session.record(&request.memory, run)?, None));
    }
    let review_id = request.review_id.as_deref();
    let (recorded, batch) = record_for_review(session, &request.memory, review_id, run)?;
    Ok((recorded, Some(batch)))
}
