//! Subtitle tracks inside the video's file.

use std::io::Read;

use anyhow::Context as _;

use super::cue::Subtitles;
use super::file::{MAX_BYTES, parse};
use crate::media::probe::SubtitleTrack;
use crate::media::{self, Media};
use crate::speech::segment::Segment;
use crate::system::{Code, Context, Error, Result};

pub fn read(ctx: &Context, media: &Media, track: &SubtitleTrack) -> Result<Subtitles> {
    let name = format!("subtitles1-{}", track.stream_index);
    if let Some(subtitles) = media.cache.read_json(&name) {
        return Ok(subtitles);
    }
    let bytes = extract(ctx, media, track)?;
    let mut subtitles = match parse(&bytes) {
        Ok(subtitles) => subtitles,
        Err(cause) => return Err(unreadable(track, cause)),
    };
    let origin = media.probe.origin_seconds;
    subtitles.segments.retain(|segment| segment.end >= origin);
    for segment in &mut subtitles.segments {
        let moved = Segment::new(segment.start - origin, segment.end - origin, "");
        (segment.start, segment.end) = (moved.start, moved.end);
    }
    media.cache.write_json(&name, &subtitles)?;
    Ok(subtitles)
}

fn extract(ctx: &Context, media: &Media, track: &SubtitleTrack) -> Result<Vec<u8>> {
    // Copied where we can read the format: converting loses speakers, and refuses old encodings.
    let (codec, format) = match track.codec.as_str() {
        "ass" | "ssa" => ("copy", "ass"),
        "webvtt" => ("copy", "webvtt"),
        "subrip" => ("copy", "srt"),
        _ => ("srt", "srt"),
    };
    ctx.progress.update("reading subtitles", None);
    let mut ffmpeg = media::ffmpeg(&media.path, ["-copyts"])
        .built(|ffmpeg| {
            (ffmpeg.map(format!("0:{}", track.stream_index)))
                .codec_subtitle(codec)
                .args(["-avoid_negative_ts", "disabled"])
                .format(format)
                .pipe_stdout()
        })
        .spawn(ctx)?;
    let mut bytes = Vec::new();
    (&mut ffmpeg)
        .take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .context("cannot read the subtitles from ffmpeg")?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(unreadable(
            track,
            &format!("it is over {} MiB", MAX_BYTES >> 20),
        ));
    }
    let exit = ffmpeg.wait()?;
    match exit.status.success() {
        true => Ok(bytes),
        false => Err(unreadable(track, &exit.stderr_tail)),
    }
}

fn unreadable(track: &SubtitleTrack, cause: &str) -> Error {
    Error::new(
        Code::BadSubtitles,
        format!("subtitle track {} cannot be read: {cause}", track.index),
        "Choose another --subtitle-track, or use --source whisper.",
    )
}
