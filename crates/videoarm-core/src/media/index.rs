//! The frame index: the only way between frame numbers and seconds.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

use super::container::Container;
use super::packet::{MAX_PACKETS, MAX_REORDERING, PACKET_BYTES, Packet, median_step};
use super::probe::VideoStream;
use super::time::ROUNDING_SECONDS;

/// The fastest way to a frame that is known to be right for this file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum FrameAccess {
    /// Read just the packets that it needs.
    Packets(Container),
    /// Have ffmpeg seek, and know the frame by its timestamp.
    Seek,
    /// Have ffmpeg seek to a keyframe with a reliable timestamp, or else start at the beginning,
    /// and count the pictures from there.
    Count,
}

/// Every frame of a video: when it is shown, and what it takes to decode it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct FrameIndex {
    pub(crate) access: FrameAccess,
    /// Whether a full decode confirmed it.
    pub(crate) is_decoded: bool,
    seconds_per_tick: f64,
    origin_seconds: f64,
    usual_step_ticks: i64,
    last_duration_ticks: i64,
    is_variable_rate: bool,
    fps: f64,
    /// All packets, in decoding order.
    #[serde(skip)]
    packets: Vec<Packet>,
    /// Each frame's place in `packets`, in display order. Never empty.
    #[serde(skip)]
    frames: Vec<u32>,
    #[serde(skip)]
    key_packets: Vec<u32>,
}

impl FrameIndex {
    /// `None` if no packet is shown.
    pub(super) fn new(
        video: &VideoStream,
        origin_seconds: f64,
        packets: Vec<Packet>,
        last_duration_ticks: Option<i64>,
    ) -> Option<Self> {
        let places = 0..packets.len() as u32;
        let mut frames = Vec::with_capacity(packets.len());
        frames.extend(places.filter(|&at| packets[at as usize].is_shown));
        sort_nearly_sorted(&mut frames, |at| packets[at as usize].pts);
        let pts = |frame: usize| packets[frames[frame] as usize].pts;
        let last = frames.len().checked_sub(1)?;
        let step = |frame: usize| pts(frame + 1).saturating_sub(pts(frame));

        let stated_duration = last_duration_ticks.filter(|&ticks| ticks > 0);
        let usual_step_ticks = median_step(0..last, |frame| Some(step(frame)))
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
            access: FrameAccess::Seek,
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

    /// The number of frames, which is at least 1.
    pub(crate) fn len(&self) -> u64 {
        self.frames.len() as u64
    }

    /// The number of the last frame. The first is 0.
    pub fn last_frame(&self) -> u64 {
        self.len() - 1
    }

    /// The average frame rate of the whole stream.
    pub(crate) fn fps(&self) -> f64 {
        self.fps
    }

    /// Whether some frame's length differs from the usual one by more than rounding explains.
    pub fn is_variable_rate(&self) -> bool {
        self.is_variable_rate
    }

    /// How long a frame usually lasts.
    pub(crate) fn usual_step_seconds(&self) -> f64 {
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

    pub(crate) fn time_of_pts(&self, pts: i64) -> f64 {
        (pts as f64 * self.seconds_per_tick - self.origin_seconds).max(0.0)
    }

    pub(crate) fn pts_of(&self, frame: u64) -> i64 {
        self.packets[self.packet_of(frame)].pts
    }

    /// All packets in decoding order, including those that give no frame.
    pub(crate) fn packets(&self) -> &[Packet] {
        &self.packets
    }

    /// The frame's place in [`Self::packets`].
    pub(crate) fn packet_of(&self, frame: u64) -> usize {
        self.frames[frame.min(self.last_frame()) as usize] as usize
    }

    /// Whether a decoder can start at this frame.
    pub(crate) fn is_keyframe(&self, frame: u64) -> bool {
        self.packets[self.packet_of(frame)].is_key
    }

    /// The place of the key packet from which the frame can be decoded. A picture that follows a
    /// keyframe in the file but is shown before it (open GOP) needs the key before that one.
    pub(crate) fn entry_of(&self, frame: u64) -> usize {
        let (place, pts) = (self.packet_of(frame), self.pts_of(frame));
        let keys = self.keys_before(place + 1);
        keys.rev()
            .find(|&key| self.packets[key].pts <= pts)
            .unwrap_or(0)
    }

    /// The places of the key packets before `place`.
    pub(crate) fn keys_before(&self, place: usize) -> impl DoubleEndedIterator<Item = usize> {
        let count = self
            .key_packets
            .partition_point(|&key| (key as usize) < place);
        self.key_packets[..count].iter().map(|&key| key as usize)
    }

    /// Whether the timestamps tell the frames apart, and the clock never jumps back.
    pub(super) fn has_orderly_timestamps(&self) -> bool {
        let pts = |place: u32| self.packets[place as usize].pts;
        self.frames.windows(2).all(|pair| {
            (pair[0] as usize) < pair[1] as usize + MAX_REORDERING && pts(pair[0]) < pts(pair[1])
        })
    }

    pub(super) fn into_packets(self) -> Vec<Packet> {
        self.packets
    }

    /// Writes the tables that serde skips, which are too long to keep as JSON.
    pub(super) fn write_tables(&self, to: &mut dyn Write) -> io::Result<()> {
        for count in [self.packets.len(), self.frames.len()] {
            to.write_all(&(count as u32).to_le_bytes())?;
        }
        write_rows(to, &self.packets, Packet::to_bytes)?;
        write_rows(to, &self.frames, u32::to_le_bytes)
    }

    pub(super) fn read_tables(&mut self, from: &mut dyn Read) -> Option<()> {
        let counts = read_rows(from, 2, |bytes| u32::from_le_bytes(*bytes) as usize)?;
        self.packets = read_rows::<_, PACKET_BYTES>(from, counts[0], Packet::from_bytes)?;
        self.frames = read_rows(from, counts[1], |bytes| u32::from_le_bytes(*bytes))?;
        self.key_packets = key_packets(&self.packets);
        ((*self.frames.iter().max()? as usize) < counts[0]).then_some(())
    }
}

/// Tables pass through memory in batches of this many rows.
const BATCH_ROWS: usize = 4096;

fn write_rows<T: Copy, const N: usize>(
    to: &mut dyn Write,
    rows: &[T],
    to_bytes: impl Fn(T) -> [u8; N],
) -> io::Result<()> {
    rows.chunks(BATCH_ROWS).try_for_each(|batch| {
        let bytes: Vec<_> = batch.iter().map(|&row| to_bytes(row)).collect();
        to.write_all(bytes.as_flattened())
    })
}

fn read_rows<T, const N: usize>(
    from: &mut dyn Read,
    count: usize,
    from_bytes: impl Fn(&[u8; N]) -> T,
) -> Option<Vec<T>> {
    let mut rows = Vec::with_capacity(count.min(MAX_PACKETS));
    let mut batch = Vec::new();
    while rows.len() < count {
        batch.resize(BATCH_ROWS.min(count - rows.len()), [0; N]);
        from.read_exact(batch.as_flattened_mut()).ok()?;
        rows.extend(batch.iter().map(&from_bytes));
    }
    Some(rows)
}

/// A frame's length where the file has no usable timestamps: the header's rate, else 25 a second.
pub(super) fn nominal_step_ticks(video: &VideoStream) -> i64 {
    let seconds = 1.0 / video.fps_from_header.unwrap_or(25.0);
    ((seconds / video.seconds_per_tick).round() as i64).max(1)
}

/// An insertion sort, which takes linear time because packets are nearly in order already. It falls
/// back to the standard sort where they are not.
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

#[cfg(test)]
impl FrameIndex {
    /// An index of `(milliseconds, is_key)` packets, in decoding order.
    pub(crate) fn of_packets(packets: impl IntoIterator<Item = (i64, bool)>) -> Self {
        let packet = |(pts, is_key)| Packet::new(pts, 0, 0, is_key);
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
        let times = [0, 40, 160, 80, 120, 200];
        let index = FrameIndex::of_packets(times.map(|pts| (pts, pts == 0 || pts == 160)));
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
            index.write_tables(&mut tables).unwrap();
            let mut read: FrameIndex = serde_json::from_value(serde_json::json!(index)).unwrap();
            read.read_tables(&mut &tables[..]).unwrap();
            prop_assert_eq!(read.packets(), index.packets());
            for frame in 0..index.len() {
                prop_assert!(read.time_of(frame) < read.end_of(frame));
                prop_assert_eq!(read.frame_at(round_millis(index.time_of(frame))), frame);
            }
        }
    }
}
