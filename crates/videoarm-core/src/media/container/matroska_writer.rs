//! Writes the smallest Matroska stream that ffmpeg will read from a pipe.
//!
//! It carries the packets of an excerpt to a decoder. It also carries a clip's RGB pictures to an
//! encoder, because raw video on a pipe can only have a constant frame rate.

use super::ebml::id::*;
use super::ebml::{self, opening, wrap};

pub(crate) const NANOSECONDS_PER_MILLISECOND: u64 = 1_000_000;
const NANOSECONDS_PER_MICROSECOND: u64 = 1000;
/// The value of `TRACK_TYPE` for video.
pub(crate) const VIDEO_TRACK: u64 = 1;
/// The track number in the entries that we write ourselves.
pub(crate) const OWN_TRACK: u8 = 1;

/// Matroska's name for a codec of MPEG streams, from ffmpeg's.
pub(crate) fn codec_id(codec: &str) -> Option<&'static str> {
    match codec {
        "h264" => Some("V_MPEG4/ISO/AVC"),
        "hevc" => Some("V_MPEGH/ISO/HEVC"),
        "mpeg1video" => Some("V_MPEG1"),
        "mpeg2video" => Some("V_MPEG2"),
        _ => None,
    }
}

/// Describes the video of an MPEG stream, which has no description of its own. ffmpeg's decoders
/// see from the parameter sets that the packets have start codes.
pub(crate) fn mpeg_track_entry(codec_id: &str, parameter_sets: &[u8], size: (u32, u32)) -> Vec<u8> {
    track_entry(
        codec_id,
        wrap(CODEC_PRIVATE, parameter_sets),
        size,
        Vec::new(),
    )
}

/// `track_field` and `video_field` are whole elements to add to the entry and to its `VIDEO`.
fn track_entry(
    codec_id: &str,
    track_field: Vec<u8>,
    (width, height): (u32, u32),
    video_field: Vec<u8>,
) -> Vec<u8> {
    let video = [
        wrap(PIXEL_WIDTH, &width.to_be_bytes()),
        wrap(PIXEL_HEIGHT, &height.to_be_bytes()),
        video_field,
    ];
    [
        wrap(TRACK_NUMBER, &[OWN_TRACK]),
        number(TRACK_TYPE, VIDEO_TRACK),
        wrap(CODEC_ID, codec_id.as_bytes()),
        track_field,
        wrap(VIDEO, &video.concat()),
    ]
    .concat()
}

/// Everything that comes before the first block of a stream with one track.
pub(crate) fn header(track_entry: &[u8], nanoseconds_per_tick: u64) -> Vec<u8> {
    const UNKNOWN_SIZE: u64 = (1 << 56) - 1;
    [
        wrap(EBML, &wrap(DOC_TYPE, b"matroska")),
        opening(SEGMENT, UNKNOWN_SIZE),
        wrap(INFO, &number(TIMESTAMP_SCALE, nanoseconds_per_tick)),
        wrap(TRACKS, &wrap(TRACK_ENTRY, track_entry)),
    ]
    .concat()
}

/// What comes before a packet of `size` bytes, which gets a cluster of its own. With `companion`,
/// a whole element, the two are written as a block group, which has no key flag.
pub(crate) fn block_header(
    track: u64,
    ticks: u64,
    size: usize,
    is_key: bool,
    companion: Option<Vec<u8>>,
) -> Vec<u8> {
    // The packet's bytes end each of these elements.
    let open = |id, start: Vec<u8>| [opening(id, (start.len() + size) as u64), start].concat();
    let fields = |flags| [&ebml::write_variable_number(track)[..], &[0, 0, flags]].concat();
    let block = match companion {
        None => open(SIMPLE_BLOCK, fields(u8::from(is_key) << 7)),
        Some(companion) => open(BLOCK_GROUP, [companion, open(BLOCK, fields(0))].concat()),
    };
    open(CLUSTER, [number(TIMESTAMP, ticks), block].concat())
}

/// The start of a stream of RGB pictures. ffmpeg takes its frame rate from `frame_micros`.
pub(crate) fn rgb_header(size: (u32, u32), frame_micros: u64) -> Vec<u8> {
    let duration = number(DEFAULT_DURATION, frame_micros * NANOSECONDS_PER_MICROSECOND);
    let entry = track_entry("V_UNCOMPRESSED", duration, size, wrap(FOURCC, b"RGB\x18"));
    header(&entry, NANOSECONDS_PER_MICROSECOND)
}

/// What comes before an RGB picture of `size` bytes.
pub(crate) fn rgb_picture_header(start_micros: u64, end_micros: u64, size: usize) -> Vec<u8> {
    let duration = number(BLOCK_DURATION, end_micros - start_micros);
    block_header(OWN_TRACK.into(), start_micros, size, true, Some(duration))
}

fn number(id: u32, value: u64) -> Vec<u8> {
    wrap(id, &value.to_be_bytes())
}
