//! The frame index: the only way between frame numbers and seconds.

use serde::{Deserialize, Serialize};

use super::Packet;
use super::container::Container;
use super::probe::VideoStream;
use super::time::ROUNDING_SECONDS;

const PACKET_BYTES: usize = 21;

/// The fastest way to a frame that is known to be right for this file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Access {
    /// Read just the packets that it needs.
    Packets(Container),
    /// Have ffmpeg seek, and know the frame by its timestamp.
    Seek,
    /// Timestamps prove nothing: decode from the start, and count.
    Count,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FrameIndex {
    pub access: Access,
    /// Whether a full decode confirmed it.
    pub is_decoded: bool,
    seconds_per_tick: f64,
    origin_seconds: f64,
    usual_step_ticks: i64,
    last_duration_ticks: i64,
    is_variable_rate: bool,
    fps: f64,
    /// In decoding order.
    #[serde(skip)]
    packets: Vec<Packet>,
    /// Each frame's place in `packets`. Never empty.
    #[serde(skip)]
    frames: Vec<u32>,
    #[serde(skip)]
    key_packets: Vec<u32>,
}

impl FrameIndex {
    /// `None` if no packet is shown.
    pub fn new(
        video: &VideoStream,
        origin_seconds: f64,
        packets: Vec<Packet>,
        last_duration_ticks: Option<i64>,
    ) -> Option<Self> {
        let places = 0..packets.len() as u32;
        let mut frames: Vec<_> = places.filter(|&at| packets[at as usize].is_shown).collect();
        sort_nearly_sorted(&mut frames, |at| packets[at as usize].pts);
        let pts = |frame: usize| packets[frames[frame] as usize].pts;
        let last = frames.len().checked_sub(1)?;
        let step = |frame: usize| pts(frame + 1).saturating_sub(pts(frame));

        let mut some_steps: Vec<_> = (0..last).step_by(last / 1000 + 1).map(step).collect();
        some_steps.sort_unstable();
        let stated_duration = last_duration_ticks.filter(|&ticks| ticks > 0);
        let usual_step_ticks = (some_steps.get(some_steps.len() / 2).copied())
            .or(stated_duration)
            .unwrap_or_else(|| nominal_step_ticks(video));
        // One tick of jitter is only rounding, as when 1/30 s is kept in milliseconds.
        let jitter = (usual_step_ticks / 20).max(i64::from(usual_step_ticks > 3)) as u64;
        let is_variable_rate =
            (0..last).any(|frame| step(frame).abs_diff(usual_step_ticks) > jitter);
        // Some muxers write a duration of one tick when they do not know it.
        let last_duration_ticks = stated_duration
            .filter(|&t| t > 1)
            .unwrap_or(usual_step_ticks);

        let ticks = pts(last)
            .saturating_sub(pts(0))
            .saturating_add(last_duration_ticks);
        let seconds = ticks.max(1) as f64 * video.seconds_per_tick;
        let count = frames.len() as f64;
        let header_is_right = |fps: &f64| (count / fps - seconds).abs() <= 0.002;
        Some(Self {
            access: Access::Seek,
            is_decoded: false,
            seconds_per_tick: video.seconds_per_tick,
            origin_seconds,
            usual_step_ticks,
            last_duration_ticks,
            is_variable_rate,
            fps: video
                .fps_from_header
                .filter(header_is_right)
                .unwrap_or(count / seconds),
            key_packets: key_packets(&packets),
            packets,
            frames,
        })
    }

    #[expect(clippy::len_without_is_empty, reason = "an index is never empty")]
    pub fn len(&self) -> u64 {
        self.frames.len() as u64
    }

    pub fn last_frame(&self) -> u64 {
        self.len() - 1
    }

    /// The average over the whole stream.
    pub fn fps(&self) -> f64 {
        self.fps
    }

    pub fn is_variable_rate(&self) -> bool {
        self.is_variable_rate
    }

    /// How long a frame usually lasts.
    pub fn usual_step_seconds(&self) -> f64 {
        self.usual_step_ticks as f64 * self.seconds_per_tick
    }

    /// When the frame appears. A frame past the end counts as the last.
    pub fn time_of(&self, frame: u64) -> f64 {
        self.time_of_pts(self.pts_of(frame))
    }

    /// When the frame gives way to the next, or the video ends.
    pub fn end_of(&self, frame: u64) -> f64 {
        if frame < self.last_frame() {
            return self.time_of(frame + 1);
        }
        self.time_of_pts(self.pts_of(frame).saturating_add(self.last_duration_ticks))
    }

    /// The frame on screen at that time: the first one before it appears, the last one after.
    pub fn frame_at(&self, seconds: f64) -> u64 {
        let has_appeared = |&at: &u32| {
            self.time_of_pts(self.packets[at as usize].pts) <= seconds + ROUNDING_SECONDS
        };
        self.frames.partition_point(has_appeared).saturating_sub(1) as u64
    }

    pub fn time_of_pts(&self, pts: i64) -> f64 {
        (pts as f64 * self.seconds_per_tick - self.origin_seconds).max(0.0)
    }

    pub fn pts_of(&self, frame: u64) -> i64 {
        self.packets[self.packet_of(frame)].pts
    }

    /// In decoding order.
    pub fn packets(&self) -> &[Packet] {
        &self.packets
    }

    /// The frame's place in [`Self::packets`].
    pub fn packet_of(&self, frame: u64) -> usize {
        self.frames[frame.min(self.last_frame()) as usize] as usize
    }

    pub fn is_keyframe(&self, frame: u64) -> bool {
        self.packets[self.packet_of(frame)].is_key
    }

    /// The place of the key packet from which the frame can be decoded. A picture that follows a
    /// keyframe in the file but is shown before it (open GOP) needs the key before that one.
    pub fn entry_of(&self, frame: u64) -> usize {
        let (place, pts) = (self.packet_of(frame), self.pts_of(frame));
        let keys = self.keys_before(place + 1);
        keys.rev()
            .find(|&key| self.packets[key].pts <= pts)
            .unwrap_or(0)
    }

    /// The places of the key packets ahead of `place`.
    pub fn keys_before(&self, place: usize) -> impl DoubleEndedIterator<Item = usize> {
        let count = self
            .key_packets
            .partition_point(|&key| (key as usize) < place);
        self.key_packets[..count].iter().map(|&key| key as usize)
    }

    /// Frames that have the timestamp of the frame before them.
    pub fn repeated_timestamps(&self) -> usize {
        let pts = |at: u32| self.packets[at as usize].pts;
        self.frames
            .windows(2)
            .filter(|pair| pts(pair[0]) == pts(pair[1]))
            .count()
    }

    /// Whether the timestamps give the frames' order, and the clock never jumps back.
    ///
    /// Recorders do stamp two frames alike now and then. That is no doubt where the frames are
    /// stored in display order, and can be fetched by position.
    pub(super) fn has_orderly_timestamps(&self, has_positions: bool) -> bool {
        let allowed_repeats = match has_positions && self.frames.is_sorted() {
            true => self.frames.len() / 10,
            false => 0,
        };
        let is_near = |pair: &[u32]| (pair[0] as usize) < pair[1] as usize + MAX_REORDERING;
        self.frames.windows(2).all(is_near) && self.repeated_timestamps() <= allowed_repeats
    }

    pub(super) fn write_tables(&self, bytes: &mut Vec<u8>) {
        bytes.reserve(8 + self.packets.len() * PACKET_BYTES + self.frames.len() * 4);
        bytes.extend((self.packets.len() as u32).to_le_bytes());
        for packet in &self.packets {
            bytes.extend(packet.pts.to_le_bytes());
            bytes.extend(packet.position.to_le_bytes());
            bytes.extend(packet.size.to_le_bytes());
            bytes.push(u8::from(packet.is_key) | u8::from(packet.is_shown) << 1);
        }
        bytes.extend(self.frames.iter().flat_map(|place| place.to_le_bytes()));
    }

    pub(super) fn read_tables(&mut self, bytes: &[u8]) -> Option<()> {
        let (count, bytes) = bytes.split_first_chunk()?;
        let count = u32::from_le_bytes(*count);
        let (packets, frames) = bytes.split_at_checked(count as usize * PACKET_BYTES)?;
        let (packets, _) = packets.as_chunks::<PACKET_BYTES>();
        self.packets = packets.iter().map(read_packet).collect();
        self.frames = frames
            .as_chunks()
            .0
            .iter()
            .map(|&at| u32::from_le_bytes(at))
            .collect();
        self.key_packets = key_packets(&self.packets);
        (self.frames.iter().max()? < &count).then_some(())
    }
}

/// No codec holds a picture back for more packets than this.
pub const MAX_REORDERING: usize = 64;

/// A frame's length where the file has no usable timestamps: the header's rate, else 25 a second.
pub(super) fn nominal_step_ticks(video: &VideoStream) -> i64 {
    let seconds = 1.0 / video.fps_from_header.unwrap_or(25.0);
    ((seconds / video.seconds_per_tick).round() as i64).max(1)
}

/// Insertion sort: packets are nearly in order already, which makes it linear.
fn sort_nearly_sorted(places: &mut [u32], key: impl Fn(u32) -> i64) {
    for next in 1..places.len() {
        let mut at = next;
        while at > 0 && key(places[at - 1]) > key(places[at]) {
            if next - at > MAX_REORDERING {
                return places.sort_by_key(|&place| key(place));
            }
            places.swap(at - 1, at);
            at -= 1;
        }
    }
}

fn key_packets(packets: &[Packet]) -> Vec<u32> {
    let places = 0..packets.len() as u32;
    places.filter(|&at| packets[at as usize].is_key).collect()
}

fn read_packet(bytes: &[u8; PACKET_BYTES]) -> Packet {
    Packet {
        pts: i64::from_le_bytes(std::array::from_fn(|at| bytes[at])),
        position: u64::from_le_bytes(std::array::from_fn(|at| bytes[8 + at])),
        size: u32::from_le_bytes(std::array::from_fn(|at| bytes[16 + at])),
        is_key: bytes[20] & 1 != 0,
        is_shown: bytes[20] & 2 != 0,
    }
}

#[cfg(test)]
impl FrameIndex {
    /// An index of `(milliseconds, is_key)` packets, in decoding order.
    pub fn of_packets(packets: impl IntoIterator<Item = (i64, bool)>) -> Self {
        let packet = |(pts, is_key)| Packet {
            pts,
            position: 0,
            size: 0,
            is_key,
            is_shown: true,
        };
        let packets = packets.into_iter().map(packet).collect();
        Self::new(&VideoStream::of_size(1280, 720), 0.0, packets, None).unwrap()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::media::time::round_millis;
    use proptest::prelude::*;

    #[test]
    fn a_leading_picture_is_entered_from_the_earlier_key() {
        // Decoding order I P | I B B P, where the B pictures are shown before the second I.
        let packets = [
            (0, true),
            (40, false),
            (160, true),
            (80, false),
            (120, false),
            (200, false),
        ];
        let index = FrameIndex::of_packets(packets);
        let entries: Vec<_> = (0..6).map(|frame| index.entry_of(frame)).collect();
        assert_eq!(entries, [0, 0, 0, 0, 2, 2]);
        assert_eq!((index.fps(), index.is_variable_rate()), (25.0, false));
    }

    #[test]
    fn the_frame_at_a_time_is_the_one_on_screen() {
        let index = FrameIndex::of_packets([(1000, true), (1040, false), (9000, false)]);
        let frames = [0.0, 1.039, 1.04, 8.9, 9.0, 99.0].map(|time| index.frame_at(time));
        assert_eq!(frames, [0, 0, 1, 1, 2, 2]);
        assert!(index.is_variable_rate());
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(128))]

        #[test]
        fn frames_are_in_time_order_and_survive_the_cache(
            times in prop::collection::hash_set(0..100_000i64, 1..200),
        ) {
            let index = FrameIndex::of_packets(times.iter().map(|&pts| (pts, pts % 7 == 0)));
            let mut tables = Vec::new();
            index.write_tables(&mut tables);
            let mut read: FrameIndex = serde_json::from_value(serde_json::json!(index)).unwrap();
            read.read_tables(&tables).unwrap();
            prop_assert_eq!(read.packets(), index.packets());
            for frame in 0..index.len() {
                prop_assert!(read.time_of(frame) < read.end_of(frame));
                prop_assert_eq!(read.frame_at(round_millis(index.time_of(frame))), frame);
            }
        }
    }
}
