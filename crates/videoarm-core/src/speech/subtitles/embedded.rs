//! Subtitle tracks inside the video's file.

use super::cached;
use super::convert::{self, Parsed};
use super::cue::Subtitles;
use crate::media::probe::SubtitleTrack;
use crate::media::{self, Media};
use crate::message;
use crate::speech::segment::Segment;
use crate::system::{Code, Context, Error, Result};

pub(crate) fn read(ctx: &Context, media: &Media, track: &SubtitleTrack) -> Result<Subtitles> {
    cached::get_or_read(&media.cache, &track.stream_index.to_string(), || {
        let mut subtitles =
            extract(ctx, media, track)?.map_err(|cause| unreadable(track, &cause))?;
        if subtitles.has_huge_cue {
            return Err(unreadable(track, "one of its cues is over the limit"));
        }
        let origin = media.probe.origin_seconds;
        subtitles.segments.retain(|segment| segment.end >= origin);
        for segment in &mut subtitles.segments {
            let moved = Segment::new(segment.start - origin, segment.end - origin, "");
            (segment.start, segment.end) = (moved.start, moved.end);
        }
        Ok(subtitles)
    })
}

fn extract(ctx: &Context, media: &Media, track: &SubtitleTrack) -> Result<Parsed> {
    // Copied where we can read the format: converting loses speakers, and refuses old encodings.
    let (codec, format) = match track.codec.as_str() {
        "ass" | "ssa" => ("copy", "ass"),
        "webvtt" => ("copy", "webvtt"),
        "subrip" => ("copy", "srt"),
        _ => ("srt", "srt"),
    };
    ctx.progress.update("reading subtitles", None);
    let ffmpeg = media::ffmpeg(&media.path, ["-copyts"])
        .built(|ffmpeg| {
            (ffmpeg.map(format!("0:{}", track.stream_index)))
                .codec_subtitle(codec)
                .args(["-avoid_negative_ts", "disabled"])
                .format(format)
                .pipe_stdout()
        })
        .spawn(ctx)?;
    convert::read_output(ffmpeg)
}

fn unreadable(track: &SubtitleTrack, cause: &str) -> Error {
    Error::new(
        Code::BadSubtitles,
        format!("subtitle track {} cannot be read: {cause}", track.index),
        message!("Choose another <subtitle_track>, or use <source> whisper."),
    )
}
