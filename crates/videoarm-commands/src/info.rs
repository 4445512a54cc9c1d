//! `videoarm-info`: what a file holds.

use serde::Serialize;
use videoarm_core::media::probe::{AudioTrack, Chapter, Hdr, SubtitleTrack, VideoStream};
use videoarm_core::media::{FrameIndex, Meta};
use videoarm_core::system::Result;

use crate::completion::{Completion, IncompleteReason, Outcome};

use crate::requests::info::Request;
use crate::session::Session;

/// A file's measures and tracks, with one page of its chapters.
#[derive(Debug, Serialize)]
pub struct Reply {
    #[serde(flatten)]
    pub(crate) meta: Meta,
    pub(crate) has_video: bool,
    pub(crate) width: Option<u32>,
    pub(crate) height: Option<u32>,
    pub(crate) rotation: u32,
    pub(crate) mirrored: bool,
    pub(crate) video_stream: Option<usize>,
    pub(crate) video_codec: Option<String>,
    pub(crate) variable_frame_rate: bool,
    pub(crate) interlaced: bool,
    pub(crate) hdr: bool,
    pub(crate) hdr_transfer: Option<Hdr>,
    pub(crate) audio_tracks: Vec<AudioTrack>,
    pub(crate) subtitle_tracks: Vec<SubtitleTrack>,
    pub(crate) chapters: Vec<Chapter>,
    pub(crate) video: String,
    #[serde(flatten)]
    pub(crate) completion: Completion,
}

/// Pauses if the budget ends while the file is being fetched or its frames counted.
pub fn run(session: &Session, request: Request) -> Result<Outcome<Reply>> {
    let session = &session.with_budget(request.video.budget.seconds);
    Outcome::of(session, describe(session, &request), request)
}

fn describe(session: &Session, request: &Request) -> Result<Reply> {
    let opened = session.open(&request.video)?;
    let (media, chapters) = (opened.media()?, opened.chapters()?);
    let video = media.probe.video.as_ref();
    let size = video.map(VideoStream::display_size);
    let orientation = video.map(|video| video.orientation).unwrap_or_default();
    let hdr_transfer = video.and_then(|video| video.hdr);
    let mut reply = Reply {
        meta: media.meta(),
        has_video: video.is_some(),
        width: size.map(|(width, _)| width),
        height: size.map(|(_, height)| height),
        rotation: orientation.rotation(),
        mirrored: orientation.is_mirrored(),
        video_stream: video.map(|video| video.stream_index),
        video_codec: video.map(|video| video.codec.clone()),
        variable_frame_rate: media
            .index
            .as_ref()
            .is_some_and(FrameIndex::is_variable_rate),
        interlaced: video.is_some_and(|video| video.top_field_first.is_some()),
        hdr: hdr_transfer.is_some(),
        hdr_transfer,
        audio_tracks: media.probe.audio_tracks.clone(),
        subtitle_tracks: media.probe.subtitle_tracks.clone(),
        chapters: chapters.get(request.skip..).unwrap_or_default().to_vec(),
        video: opened.source().name(),
        completion: Completion::whole(session),
    };
    let pager = session.pager(request.clone());
    if pager.trim(&mut reply, |reply| &mut reply.chapters) > 0 {
        let next = Request {
            skip: request.skip + reply.chapters.len(),
            ..request.clone()
        };
        reply.completion = Completion::partial(session, IncompleteReason::Page, next);
    }
    Ok(reply)
}
