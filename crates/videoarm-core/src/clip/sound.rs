//! Cuts a clip's sound into a file of plain samples, whose time 0 is the clip's first picture.
//!
//! The samples keep their timestamps, so that the encoder can fill a late start or a gap with
//! silence. That cannot be done here: ffmpeg's filters start over when a track changes its format.

use std::path::PathBuf;

use super::codecs::{SYNC_TO_TIMESTAMPS, writing_ffmpeg};
use super::destination::Destination;
use super::encode::check_written;
use super::options::Sound;
use crate::media::probe::AudioTrack;
use crate::media::time::Span;
use crate::media::{self, Media, file_url};
use crate::message;
use crate::speech::sound::mix::tracks_to_mix;
use crate::system::{Code, Context, Error, Result};

/// Opus encodes only at this rate.
const SAMPLE_RATE: &str = "48000";
/// A NUT file with no samples in it is smaller than this.
const HEADER_BYTES: u64 = 1024;

/// The tracks that the clip carries.
fn choose_tracks<'a>(
    ctx: &'a Context,
    media: &'a Media,
    sound: Sound,
    span: Span,
) -> Result<Vec<&'a AudioTrack>> {
    let tracks = &media.probe.audio_tracks;
    match sound {
        Sound::Muted => Ok(Vec::new()),
        Sound::Default => tracks_to_mix(ctx, media, span),
        Sound::Track(index) => tracks.get(index).map(|track| vec![track]).ok_or_else(|| {
            Error::new(
                Code::UnknownTrack,
                format!(
                    "there is no audio track {index}: the video has {}",
                    tracks.len()
                ),
                message!("Tracks count from 0, and <@info> lists them."),
            )
        }),
    }
}

/// Writes the mix of the chosen tracks. `None` if there are none, or, with a warning, if they have
/// no sound in `span`.
pub(super) fn extract(
    ctx: &Context,
    media: &Media,
    sound: Sound,
    span: Span,
    destination: &Destination,
) -> Result<Option<PathBuf>> {
    let (tracks, mut parts) = (choose_tracks(ctx, media, sound, span)?, Vec::new());
    for track in &tracks {
        parts.extend(extract_track(ctx, media, track, span, destination)?);
    }
    if parts.is_empty() && !tracks.is_empty() {
        ctx.warn("the video has no sound in this range that can be decoded, so the clip has none");
    }
    match parts.len() {
        0 | 1 => Ok(parts.pop()),
        _ => mix(ctx, &parts, destination).map(Some),
    }
}

/// Each part keeps its level, and a limiter keeps their sum from clipping.
fn mix(ctx: &Context, parts: &[PathBuf], destination: &Destination) -> Result<PathBuf> {
    let path = destination.scratch_file("mix.nut");
    let (mut filters, mut labels) = (String::new(), String::new());
    for number in 0..parts.len() {
        filters +=
            &format!("[{number}]{SYNC_TO_TIMESTAMPS},aformat=channel_layouts=stereo[{number}a];");
        labels += &format!("[{number}a]");
    }
    filters += &format!("{labels}amix={}:normalize=0,alimiter=level=0", parts.len());
    let ffmpeg = writing_ffmpeg().built(|ffmpeg| {
        for part in parts {
            ffmpeg.format("nut").input(file_url(part));
        }
        ffmpeg.filter_complex(&filters).codec_audio("pcm_s16le");
        ffmpeg.format("nut").arg(file_url(&path))
    });
    check_written(&ffmpeg.spawn(ctx)?.wait()?, &destination.path).map(|()| path)
}

fn extract_track(
    ctx: &Context,
    media: &Media,
    track: &AudioTrack,
    span: Span,
    destination: &Destination,
) -> Result<Option<PathBuf>> {
    let path = destination.scratch_file(&format!("sound-{}.nut", track.index));
    let (options, start) = media.seek_in_sound(track, span.start);
    let filters = format!(
        "asetpts=PTS-({start:.6})/TB,atrim=start=0:end={:.6}",
        span.length()
    );
    let channels = track.channels.clamp(1, 2).to_string();
    let exit = media::ffmpeg(&media.path, options)
        .built(|ffmpeg| {
            ffmpeg.args(["-progress", "pipe:1"]).overwrite();
            ffmpeg.map(format!("0:{}", track.stream_index));
            ffmpeg.args(["-map_metadata", "-1", "-map_chapters", "-1"]);
            ffmpeg.args(["-af", &filters, "-ar", SAMPLE_RATE, "-ac", &channels]);
            ffmpeg
                .codec_audio("pcm_s16le")
                .format("nut")
                .arg(file_url(&path))
        })
        .spawn(ctx)?
        .wait()?;
    let has_samples = |file: std::fs::Metadata| file.len() > HEADER_BYTES;
    match check_written(&exit, &destination.path) {
        Ok(()) if path.metadata().is_ok_and(has_samples) => return Ok(Some(path)),
        Ok(()) => {}
        Err(error) if error.code == Code::ProgramFailed => ctx.warn(format!(
            "audio track {} is left out, because ffmpeg cannot decode it: {}",
            track.index,
            exit.stderr_tail.lines().next().unwrap_or("no reason given")
        )),
        Err(error) => return Err(error),
    }
    Ok(None)
}
