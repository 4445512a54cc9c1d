//! Writes the smallest Matroska file that ffmpeg will read from a pipe.

use super::ebml::id::*;
use super::ebml::{self, opening, wrap};
use super::sample::Sample;

pub const NANOSECONDS_PER_MILLISECOND: u64 = 1_000_000;
/// A kind of track.
pub const VIDEO_TRACK: u64 = 1;
/// The number of the track in [`track_entry`].
pub const OWN_TRACK: u8 = 1;

/// Matroska's name for a codec of MPEG streams, from ffmpeg's.
pub fn codec_id(codec: &str) -> Option<&'static str> {
    match codec {
        "h264" => Some("V_MPEG4/ISO/AVC"),
        "hevc" => Some("V_MPEGH/ISO/HEVC"),
        "mpeg1video" => Some("V_MPEG1"),
        "mpeg2video" => Some("V_MPEG2"),
        _ => None,
    }
}

/// Describes a stream that has no description of its own. ffmpeg's decoders see from the parameter
/// sets that the packets have start codes.
pub fn track_entry(codec_id: &str, parameter_sets: &[u8], (width, height): (u32, u32)) -> Vec<u8> {
    let size = [
        wrap(PIXEL_WIDTH, &width.to_be_bytes()),
        wrap(PIXEL_HEIGHT, &height.to_be_bytes()),
    ];
    [
        wrap(TRACK_NUMBER, &[OWN_TRACK]),
        wrap(TRACK_TYPE, &VIDEO_TRACK.to_be_bytes()),
        wrap(CODEC_ID, codec_id.as_bytes()),
        wrap(CODEC_PRIVATE, parameter_sets),
        wrap(VIDEO, &size.concat()),
    ]
    .concat()
}

pub fn header(track_entry: &[u8]) -> Vec<u8> {
    const UNKNOWN_SIZE: u64 = (1 << 56) - 1;
    let scale = wrap(TIMESTAMP_SCALE, &NANOSECONDS_PER_MILLISECOND.to_be_bytes());
    [
        wrap(EBML, &wrap(DOC_TYPE, b"matroska")),
        opening(SEGMENT, UNKNOWN_SIZE),
        wrap(INFO, &scale),
        wrap(TRACKS, &wrap(TRACK_ENTRY, track_entry)),
    ]
    .concat()
}

/// Each sample gets a cluster of its own. `additions` is the element that goes with its block.
pub fn sample_header(track_number: u64, sample: &Sample, additions: Option<&[u8]>) -> Vec<u8> {
    let flags = if sample.is_key && additions.is_none() {
        0x80
    } else {
        0
    };
    let block = [
        &ebml::write_variable_number(track_number)[..],
        &[0, 0, flags],
    ]
    .concat();
    let size = u64::from(sample.size);
    let block_bytes = block.len() as u64 + size;
    let openings = match additions {
        None => opening(SIMPLE_BLOCK, block_bytes),
        Some(additions) => {
            let group = [additions, &opening(BLOCK, block_bytes)].concat();
            [
                opening(BLOCK_GROUP, group.len() as u64 + block_bytes),
                group,
            ]
            .concat()
        }
    };
    let cluster = [wrap(TIMESTAMP, &sample.pts.to_be_bytes()), openings, block].concat();
    [opening(CLUSTER, cluster.len() as u64 + size), cluster].concat()
}
