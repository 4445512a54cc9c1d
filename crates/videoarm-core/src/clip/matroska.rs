//! Wraps raw RGB pictures in just enough Matroska to tell ffmpeg when each appears.
//!
//! Raw video on a pipe can only have a constant rate.

use crate::media::container::ebml::{opening, wrap};

const EBML: u32 = 0x1a45_dfa3;
const DOC_TYPE: u32 = 0x4282;
/// A segment of unknown size.
const OPEN_SEGMENT: [u8; 5] = [0x18, 0x53, 0x80, 0x67, 0xff];
const INFO: u32 = 0x1549_a966;
const TIMESTAMP_SCALE: u32 = 0x2a_d7b1;
const TRACKS: u32 = 0x1654_ae6b;
const TRACK_ENTRY: u32 = 0xae;
const TRACK_NUMBER: u32 = 0xd7;
const TRACK_TYPE: u32 = 0x83;
const CODEC_ID: u32 = 0x86;
const DEFAULT_DURATION: u32 = 0x23_e383;
const VIDEO: u32 = 0xe0;
const PIXEL_WIDTH: u32 = 0xb0;
const PIXEL_HEIGHT: u32 = 0xba;
const FOURCC: u32 = 0x2e_b524;
const CLUSTER: u32 = 0x1f43_b675;
const TIMESTAMP: u32 = 0xe7;
const BLOCK_GROUP: u32 = 0xa0;
const BLOCK_DURATION: u32 = 0x9b;
const BLOCK: u32 = 0xa1;
/// Track 1, at its cluster's time, with no flags.
const BLOCK_HEADER: [u8; 4] = [0x81, 0, 0, 0];
const NANOS_PER_MICRO: u64 = 1000;

fn number(id: u32, value: u64) -> Vec<u8> {
    wrap(id, &value.to_be_bytes())
}

/// The start of the stream. ffmpeg takes its frame rate from `frame_micros`.
pub(super) fn header((width, height): (u32, u32), frame_micros: u64) -> Vec<u8> {
    let video = [
        number(PIXEL_WIDTH, width.into()),
        number(PIXEL_HEIGHT, height.into()),
        wrap(FOURCC, b"RGB\x18"),
    ];
    let track = [
        number(TRACK_NUMBER, 1),
        number(TRACK_TYPE, 1),
        wrap(CODEC_ID, b"V_UNCOMPRESSED"),
        number(DEFAULT_DURATION, frame_micros * NANOS_PER_MICRO),
        wrap(VIDEO, &video.concat()),
    ];
    [
        wrap(EBML, &wrap(DOC_TYPE, b"matroska")),
        OPEN_SEGMENT.to_vec(),
        wrap(INFO, &number(TIMESTAMP_SCALE, NANOS_PER_MICRO)),
        wrap(TRACKS, &wrap(TRACK_ENTRY, &track.concat())),
    ]
    .concat()
}

/// What goes before a picture of `bytes` bytes. Each picture has a cluster of its own.
pub(super) fn picture_header(start_micros: u64, end_micros: u64, bytes: usize) -> Vec<u8> {
    let open = |id, start: Vec<u8>| [opening(id, (start.len() + bytes) as u64), start].concat();
    let block = open(BLOCK, BLOCK_HEADER.to_vec());
    let duration = number(BLOCK_DURATION, end_micros - start_micros);
    let group = open(BLOCK_GROUP, [duration, block].concat());
    open(CLUSTER, [number(TIMESTAMP, start_micros), group].concat())
}
