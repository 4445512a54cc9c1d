//! `videoarm-info`: what a file holds.

use serde::Serialize;

use super::input::VideoArgs;
use super::outcome::{Completion, IncompleteReason, MAX_REPLY_CHARS, Outcome, fitting, json_chars};
use crate::download::Page;
use crate::media::probe::{AudioTrack, Chapter, Hdr, SubtitleTrack, VideoStream};
use crate::media::{FrameIndex, Media, Meta};
use crate::system::{Context, Result};

const EXAMPLES: &str = "Examples:
  videoarm-info talk.mp4
  videoarm-info https://example.com/talk.mp4";

/// Reports a video's true length, frame count, size, tracks and chapters
#[derive(Debug, clap::Parser)]
#[command(name = "videoarm-info", after_help = EXAMPLES)]
pub struct Request {
    #[command(flatten)]
    pub video: VideoArgs,

    /// Leave out this many chapters; `next` sets it when they do not fit in one reply
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub skip: usize,
}

#[derive(Debug, Serialize)]
pub struct Reply {
    #[serde(flatten)]
    pub meta: Meta,
    pub has_video: bool,
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub rotation: u32,
    pub mirrored: bool,
    pub video_stream: Option<usize>,
    pub video_codec: Option<String>,
    pub variable_frame_rate: bool,
    pub interlaced: bool,
    pub hdr: bool,
    pub hdr_transfer: Option<Hdr>,
    pub audio_tracks: Vec<AudioTrack>,
    pub subtitle_tracks: Vec<SubtitleTrack>,
    pub chapters: Vec<Chapter>,
    pub video: String,
    #[serde(flatten)]
    pub completion: Completion,
}

pub fn run(ctx: &Context, request: Request) -> Result<Outcome<Reply>> {
    let ctx = &ctx.with_budget(request.video.budget.seconds);
    let again = request.video.command_line("videoarm-info")?;
    Outcome::of(ctx, describe(ctx, &request), &again)
}

fn describe(ctx: &Context, request: &Request) -> Result<Reply> {
    let source = request.video.source()?;
    let media = Media::open(ctx, &source.fetch_video(ctx)?)?;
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
        chapters: Vec::new(),
        video: source.name(),
        completion: Completion::whole(ctx),
    };

    let next = request.video.command_line("videoarm-info")?;
    let page = source.page(ctx)?;
    let chapters = chapters(page.as_ref(), Some(&media));
    let chapters = chapters.get(request.skip..).unwrap_or_default();
    let room = MAX_REPLY_CHARS.saturating_sub(json_chars(&reply) + next.to_string().len() + 100);
    let count = fitting(chapters.iter().map(|chapter| json_chars(chapter) + 1), room);
    reply.chapters = chapters[..count].to_vec();
    if count < chapters.len() {
        let next = next.flag("--skip", request.skip + count);
        reply.completion = Completion::partial(ctx, IncompleteReason::Page, &next);
    }
    Ok(reply)
}

/// The site's chapters, which are known without the file, or else the file's own.
pub(super) fn chapters<'a>(page: Option<&'a Page>, media: Option<&'a Media>) -> &'a [Chapter] {
    match (page, media) {
        (Some(page), _) if !page.chapters.is_empty() => &page.chapters,
        (_, Some(media)) => &media.probe.chapters,
        _ => &[],
    }
}
