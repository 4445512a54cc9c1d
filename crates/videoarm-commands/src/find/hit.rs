//! A hit as a reply gives it, with the request that shows more of it.

use videoarm_core::Source;
use videoarm_core::frames::crop::Crop;
use videoarm_core::geometry::Rect;
use videoarm_core::library::Placed;
use videoarm_core::media::time::round_millis;
use videoarm_core::search::{self, Channel};

use super::gather::Examined;
use super::reply::Hit;
use crate::requests::find::Request;
use crate::requests::shared::{RangeArgs, VideoArgs};
use crate::requests::{audio, extract_frames};
use crate::session::{Next, Session};

/// How much is worth hearing on either side of a spoken hit.
const CONTEXT_SECONDS: f64 = 20.0;
/// A moment is shown in this many frames, with a little of what comes before and after.
const MOMENT_FRAMES: usize = 12;
const MOMENT_MARGIN_SECONDS: f64 = 1.0;

pub(super) fn shown(
    session: &Session,
    request: &Request,
    video: &Examined,
    placed: &Placed,
) -> Hit {
    let hit = &placed.hit;
    let is_a_picture = hit.channel == Channel::Picture;
    Hit {
        source: hit.channel,
        start_time: round_millis(hit.span.start),
        end_time: round_millis(hit.span.end),
        frame: placed.frame,
        text: hit.text.clone(),
        speaker: hit.speaker.clone(),
        score: hit.score,
        closeness: hit.closeness(),
        weak: is_a_picture.then(|| hit.is_weak()),
        area: hit.seen.filter(|_| !is_a_picture).map(|(_, area)| area),
        look: closer_look(session, request, video, hit),
        video: video.name.clone(),
        cell: None,
    }
}

/// The surroundings of a hit on screen, the frames of a moment or a chapter, or the speech around a hit.
fn closer_look(session: &Session, request: &Request, video: &Examined, hit: &search::Hit) -> Next {
    let (source, display_size) = (&video.source, video.findings.display_size);
    let has_no_pictures = matches!(source, Source::File(_)) && display_size.is_none();
    let (start, end) = (round_millis(hit.span.start), round_millis(hit.span.end));
    let frames = extract_frames::Request {
        video: VideoArgs::of(source),
        // An answer may cite only images that were acknowledged.
        review: session.named_memory(&request.memory).is_some(),
        memory: request.memory.clone(),
        ..Default::default()
    };
    match hit.seen {
        Some(_) if hit.channel == Channel::Picture => session.offer(extract_frames::Request {
            range: RangeArgs::between(
                round_millis(start - MOMENT_MARGIN_SECONDS),
                round_millis(end + MOMENT_MARGIN_SECONDS),
            ),
            num_frames: Some(MOMENT_FRAMES),
            ..frames
        }),
        Some((frame, area)) => {
            let (width, height) = display_size.unwrap_or_default();
            let around = area.grown(area.height.min(40) * 8, area.height.min(40) * 5);
            let around = around.intersection(Rect::of_size(width as usize, height as usize));
            session.offer(extract_frames::Request {
                frames: Some(extract_frames::List(vec![frame])),
                crop: Some(Crop::from(around)),
                ..frames
            })
        }
        None if hit.channel == Channel::Chapters && !has_no_pictures => {
            session.offer(extract_frames::Request {
                range: RangeArgs::between(start, end),
                ..frames
            })
        }
        None => session.offer(audio::Request {
            video: frames.video,
            range: RangeArgs::between(
                (start - CONTEXT_SECONDS).floor(),
                (end + CONTEXT_SECONDS).ceil(),
            ),
            speech: request.speech.clone(),
            format: Some(audio::Format::Text),
            memory: frames.memory,
            ..Default::default()
        }),
    }
}
