//! One packet of the video stream, as the index keeps it.
//!
//! A packet's *place* is its index in decoding order, and its *position* is where the file has it.

use std::cmp::Ordering;
use std::ops::Range;

use crate::system::{Code, Error};

/// This is over 46 hours at 60 frames a second.
pub(super) const MAX_PACKETS: usize = 10_000_000;
/// No codec holds a picture back for more packets than this.
pub(super) const MAX_REORDERING: usize = 64;
/// Stands for a missing timestamp, as in ffmpeg.
pub(super) const NO_PTS: i64 = i64::MIN;
/// The length of [`Packet::to_bytes`].
pub(super) const PACKET_BYTES: usize = 21;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Packet {
    /// When its picture is shown, in the stream's ticks.
    pub(crate) pts: i64,
    /// Where its container finds it: outside MPEG streams, the offset of its first byte.
    pub(crate) position: u64,
    pub(crate) size: u32,
    pub(crate) is_key: bool,
    /// Whether a decoder makes a picture of it.
    pub(crate) has_picture: bool,
    /// Whether that picture is a frame. An edit list keeps some only so that others can be decoded.
    pub(crate) is_shown: bool,
    /// Bytes of it, or of its group of pictures, are lost or overwritten.
    pub(crate) is_damaged: bool,
}

impl Packet {
    pub(super) fn new(pts: i64, position: u64, size: u32, is_key: bool) -> Self {
        Self {
            pts,
            position,
            size,
            is_key,
            has_picture: true,
            is_shown: true,
            is_damaged: false,
        }
    }

    pub(super) fn from_ffprobe(pts: Option<i64>, position: u64, size: u32, flags: &str) -> Self {
        Self {
            is_shown: !flags.contains('D'),
            ..Self::new(pts.unwrap_or(NO_PTS), position, size, flags.contains('K'))
        }
    }

    pub(super) fn drop_picture(&mut self) {
        (self.has_picture, self.is_shown) = (false, false);
    }

    pub(super) fn to_bytes(self) -> [u8; PACKET_BYTES] {
        let flags = [
            self.is_damaged,
            self.has_picture,
            self.is_shown,
            self.is_key,
        ];
        let mut bytes = [0; PACKET_BYTES];
        bytes[..8].copy_from_slice(&self.pts.to_le_bytes());
        bytes[8..16].copy_from_slice(&self.position.to_le_bytes());
        bytes[16..20].copy_from_slice(&self.size.to_le_bytes());
        bytes[20] = (flags.iter()).fold(0, |bits, &flag| bits << 1 | u8::from(flag));
        bytes
    }

    pub(super) fn from_bytes(bytes: &[u8; PACKET_BYTES]) -> Self {
        Self {
            pts: i64::from_le_bytes(std::array::from_fn(|at| bytes[at])),
            position: u64::from_le_bytes(std::array::from_fn(|at| bytes[8 + at])),
            size: u32::from_le_bytes(std::array::from_fn(|at| bytes[16 + at])),
            is_key: bytes[20] & 1 != 0,
            is_shown: bytes[20] & 2 != 0,
            has_picture: bytes[20] & 4 != 0,
            is_damaged: bytes[20] & 8 != 0,
        }
    }
}

/// The places of each group of pictures: a key packet and all up to the next. The first group
/// lacks its key if the stream starts without one.
pub(super) fn groups(packets: &[Packet]) -> Vec<Range<usize>> {
    let mut end = 0;
    let place = |group: &[Packet]| {
        end += group.len();
        end - group.len()..end
    };
    packets
        .chunk_by(|_, next| !next.is_key)
        .map(place)
        .collect()
}

/// Whether the stream starts with a keyframe, and no frame is shown before that one.
pub(super) fn starts_cleanly(packets: &[Packet]) -> bool {
    let mut early = packets.iter().take(MAX_REORDERING);
    packets[0].is_key && early.all(|one| !one.is_shown || one.pts >= packets[0].pts)
}

/// The median of `step_at` over about a thousand of `frames`, evenly spread.
pub(super) fn median_step<T: Copy + PartialOrd>(
    frames: Range<usize>,
    step_at: impl Fn(usize) -> Option<T>,
) -> Option<T> {
    let stride = frames.end / 1000 + 1;
    let mut steps = Vec::from_iter(frames.step_by(stride).filter_map(step_at));
    steps.sort_by(|a, b| a.partial_cmp(b).unwrap_or(Ordering::Equal));
    steps.get(steps.len() / 2).copied()
}

pub(super) fn too_many_frames() -> Error {
    Error::new(
        Code::LimitExceeded,
        format!("the video has over {MAX_PACKETS} frames, which is the limit"),
        "Split it with `ffmpeg -i VIDEO -c copy -f segment -segment_time 36000 part%d.mkv`.",
    )
}
