//! Cuts a clip's sound into a file of plain samples, whose time 0 is the clip's first picture.
//!
//! The samples keep their timestamps, so that the encoder can fill a late start or a gap with
//! silence. That cannot be done here: ffmpeg's filters start over when a track changes its format.

use std::path::{Path, PathBuf};

use super::codecs::file_url;
use super::destination::Destination;
use super::encode::check_written;
use super::options::Sound;
use crate::media::probe::AudioTrack;
use crate::media::time::Span;
use crate::media::{self, Media};
use crate::system::{Code, Context, Error, Result};

/// A seek may land a little late, and a decoder needs a moment to settle.
const SEEK_MARGIN_SECONDS: f64 = 4.0;
/// The one rate that Opus takes.
const SAMPLE_RATE: &str = "48000";
/// More than a file with no samples in it has.
const HEADER_BYTES: u64 = 1024;

pub(super) fn choose_track(media: &Media, sound: Sound) -> Result<Option<&AudioTrack>> {
    let tracks = &media.probe.audio_tracks;
    match sound {
        Sound::Muted => Ok(None),
        Sound::Default => Ok(tracks.iter().min_by_key(|track| !track.default)),
        Sound::Track(index) => tracks.get(index).map(Some).ok_or_else(|| {
            Error::new(
                Code::UnknownTrack,
                format!(
                    "there is no audio track {index}: the video has {}",
                    tracks.len()
                ),
                "Tracks count from 0, and videoarm-info lists them.",
            )
        }),
    }
}

/// `None`, with a warning, where the track has nothing in `span` that can be decoded.
pub(super) fn extract(
    ctx: &Context,
    media: &Media,
    track: &AudioTrack,
    span: Span,
    destination: &Destination,
) -> Result<Option<PathBuf>> {
    let path = destination.scratch_file("sound.nut");
    let (options, start) = way_to(media, track, span.start);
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
    match check_written(&exit, &destination.path) {
        Ok(()) if has_samples(&path) => return Ok(Some(path)),
        Ok(()) => ctx.warn("the video has no sound in this range, so the clip has none"),
        Err(error) if error.code == Code::ProgramFailed => ctx.warn(format!(
            "the clip has no sound, because ffmpeg cannot decode it: {}",
            exit.stderr_tail.lines().next().unwrap_or("no reason given")
        )),
        Err(error) => return Err(error),
    }
    Ok(None)
}

fn has_samples(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > HEADER_BYTES)
}

/// ffmpeg's input options, and the time that it then gives to the player's `seconds`.
fn way_to(media: &Media, track: &AudioTrack, seconds: f64) -> (Vec<String>, f64) {
    // ffmpeg mends a clock that jumps only on its own timeline, read from the track's start.
    if let Some(track_start) = media.spliced_sound.get(&track.stream_index) {
        return (Vec::new(), seconds - track_start);
    }
    let on_its_clock = media.probe.origin_seconds + seconds;
    let target = format!("{:.6}", on_its_clock - SEEK_MARGIN_SECONDS);
    let mut options = vec!["-copyts"];
    if seconds > SEEK_MARGIN_SECONDS {
        options.extend(["-noaccurate_seek", "-seek_timestamp", "1", "-ss", &target]);
    }
    (
        options.into_iter().map(String::from).collect(),
        on_its_clock,
    )
}
