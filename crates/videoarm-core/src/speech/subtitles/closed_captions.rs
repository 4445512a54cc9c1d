//! CEA-608 captions inside the picture stream, as television and some live encoders send them.
//!
//! Each picture carries a pair of caption bytes in its user data (ATSC A/53). ffmpeg hands those
//! over only from its video decoder, and decoding a film costs more than transcribing it. So ffmpeg
//! copies out just the user data and the packets' times, the pairs are put in display order here,
//! and ffmpeg's caption decoder gets them as an SCC file. Only the first field is read, which has
//! the main language.

use std::ffi::OsString;
use std::fmt::Write;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::Context as _;
use memchr::memmem;

use super::cue::Subtitles;
use super::{cached, convert};
use crate::media::{self, Media};
use crate::message;
use crate::system::files::{self, PARTIAL_PREFIX};
use crate::system::{Code, Context, Error, IoContext, Result};

/// Caption data follows this: a count, a reserved byte, and three bytes for each pair.
const MARK: &[u8] = b"GA94\x03";
/// Streams with captions mark every picture, so a few looks into the file find them.
const SAMPLES: u64 = 4;
const SAMPLE_BYTES: u64 = 2 << 20;
/// The limit on a stream's user data. A day of television has about half as much.
const MAX_USER_DATA_BYTES: u64 = 512 << 20;
const PADDING: [u8; 2] = [0x80, 0x80];
/// ffmpeg gives a caption only once it leaves the screen.
const ERASE_SCREEN: [u8; 2] = [0x94, 0x2c];
/// ffmpeg reads the last field of an SCC time as a count of frames of this length.
const SCC_FRAME_SECONDS: f64 = 0.033;

/// A pair of caption bytes, and when its picture is shown.
type Pair = (f64, [u8; 2]);

/// Has no segments where the stream has no captions.
pub(crate) fn read(ctx: &Context, media: &Media) -> Result<Subtitles> {
    let Some((video, index)) = media.probe.video.as_ref().zip(media.index.as_ref()) else {
        return Ok(Subtitles::default());
    };
    let user_data_type = match video.codec.as_str() {
        "h264" => 6,
        "hevc" => 39,
        "mpeg2video" => 178,
        _ => return Ok(Subtitles::default()),
    };
    cached::get_or_read(&media.cache, "cea608", || {
        if !has_mark(&media.path).cannot("read", &media.path)? {
            return Ok(Subtitles::default());
        }
        ctx.progress.update("reading closed captions", None);
        let (data, packets) = user_data(ctx, media, video.stream_index, user_data_type)?;
        let mut pairs = pairs_of(&data, &packets)
            .ok_or_else(|| unreadable("ffmpeg's list of packets does not fit them"))?;
        if pairs.is_empty() {
            return Ok(Subtitles::default());
        }
        // In an MPEG stream, ffmpeg counts from the first picture rather than from the first sound.
        if media.probe.is_mpeg_stream() {
            (pairs.iter_mut()).for_each(|(time, _)| *time += index.time_of(0));
        }
        pairs.push((media.duration, ERASE_SCREEN));
        convert::read(ctx, "scc", scc(&pairs))?.map_err(|cause| unreadable(&cause))
    })
}

fn has_mark(path: &Path) -> io::Result<bool> {
    let file = File::open(path)?;
    let length = file.metadata()?.len();
    for start in (0..length).step_by((length / SAMPLES).max(SAMPLE_BYTES) as usize) {
        if memmem::find(&files::read_at(&file, start, SAMPLE_BYTES)?, MARK).is_some() {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Every packet's user data in one run of bytes, and ffmpeg's `framecrc` list of those packets.
fn user_data(
    ctx: &Context,
    media: &Media,
    stream: usize,
    unit_type: u8,
) -> Result<(Vec<u8>, String)> {
    let folder = media.cache.folder();
    let list = tempfile::NamedTempFile::with_prefix_in(PARTIAL_PREFIX, folder);
    let list = list.cannot("write in", folder)?.into_temp_path();
    let list_url = OsString::from_iter(["file:".as_ref(), list.as_os_str()]);
    let mut ffmpeg = media::ffmpeg(&media.path, ["-y"])
        .built(|ffmpeg| {
            for (format, output) in [("framecrc", list_url), ("data", "pipe:1".into())] {
                (ffmpeg.map(format!("0:{stream}")).codec_video("copy"))
                    .bitstream_filter_video(format!("filter_units=pass_types={unit_type}"))
                    .format(format)
                    .output(output);
            }
            ffmpeg
        })
        .spawn(ctx)?;
    let data = files::read_up_to(&mut ffmpeg, MAX_USER_DATA_BYTES);
    let data = data.context("cannot read the closed captions from ffmpeg")?;
    if data.len() as u64 == MAX_USER_DATA_BYTES {
        let cause = format!("they are over {} MiB", MAX_USER_DATA_BYTES >> 20);
        return Err(unreadable(&cause));
    }
    let exit = ffmpeg.wait()?;
    match exit.status.success() {
        true => Ok((data, fs::read_to_string(&list).cannot("read", &list)?)),
        false => Err(unreadable(&exit.stderr_tail)),
    }
}

/// The first field's pairs in display order, without padding. A row of the list is
/// `stream, dts, pts, duration, size, checksum`.
fn pairs_of(mut data: &[u8], list: &str) -> Option<Vec<Pair>> {
    let time_base = list.lines().find_map(|line| line.strip_prefix("#tb 0: "))?;
    let (above, below) = time_base.split_once('/')?;
    let tick_seconds = above.parse::<f64>().ok()? / below.parse::<f64>().ok()?;
    let mut pairs = Vec::new();
    for row in list.lines().filter(|line| !line.starts_with('#')) {
        let field = |place| row.split(',').nth(place)?.trim().parse::<i64>().ok();
        let ticks = field(2).filter(|&pts| pts != i64::MIN).or(field(1))?;
        let packet;
        (packet, data) = data.split_at_checked(usize::try_from(field(4)?).ok()?)?;
        for at in memmem::find_iter(packet, MARK) {
            let [count, _, triples @ ..] = &packet[at + MARK.len()..] else {
                continue;
            };
            let triples = triples.as_chunks().0.iter().take(usize::from(count & 0x1f));
            // The low bits say that the pair is valid, and of the first field.
            let first_field = triples.filter(|[kind, _, _]| kind & 0b111 == 0b100);
            let filled = (first_field.map(|&[_, a, b]| [a, b])).filter(|&pair| pair != PADDING);
            pairs.extend(filled.map(|pair| (ticks as f64 * tick_seconds, pair)));
        }
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some(pairs)
}

fn scc(pairs: &[Pair]) -> String {
    let mut text = String::from("Scenarist_SCC V1.0\n");
    for &(time, [a, b]) in pairs {
        let (whole, frames) = (time as u64, (time.fract() / SCC_FRAME_SECONDS) as u8);
        let (hours, minutes, seconds) = (whole / 3600, whole / 60 % 60, whole % 60);
        let _cannot_fail = writeln!(
            text,
            "{hours:02}:{minutes:02}:{seconds:02}:{frames:02}\t{a:02x}{b:02x}"
        );
    }
    text
}

fn unreadable(cause: &str) -> Error {
    Error::new(
        Code::BadSubtitles,
        format!("the closed captions cannot be read: {cause}"),
        message!("Use <source> whisper."),
    )
}
