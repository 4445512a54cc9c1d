//! Works out which packets have to be decoded to reach some frames.
//!
//! ```text
//! packets  K . . . . . K . . . . . K . . . . . K . . . . .
//! wanted       ^   ^               ^               ^
//! decoded  [-------]               |           [---]
//! ```

use std::ops::Range;

use crate::media::{FrameIndex, Packet};

/// A longer decode is cut at keyframes into passes of about this size, which bounds its memory.
pub(crate) const MAX_PASS_PACKETS: usize = 8192;
/// Keeps the filter that picks frames well inside Windows' limit on a command line.
pub(crate) const MAX_PASS_RUNS: usize = 300;

/// A run of packets that starts at a keyframe, and the wanted frames that it yields.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Stretch<'a> {
    pub(crate) packets: Range<usize>,
    /// Never empty.
    pub(crate) frames: &'a [u64],
    /// How many runs of consecutive numbers `frames` has.
    pub(crate) runs: usize,
}

impl Stretch<'_> {
    pub(crate) fn last_frame(&self) -> u64 {
        self.frames[self.frames.len() - 1]
    }
}

/// The stretch for the first of `frames`, which must increase. It takes in each later frame whose
/// keyframe is less than `bridge` packets past its end.
pub(crate) fn next_stretch<'a>(
    index: &FrameIndex,
    frames: &'a [u64],
    bridge: usize,
) -> Option<Stretch<'a>> {
    let first = *frames.first()?;
    let mut packets = index.entry_of(first)..index.packet_of(first) + 1;
    let (mut count, mut runs) = (1, 1);
    while let Some(&frame) = frames.get(count) {
        let (entry, previous) = (index.entry_of(frame), frames[count - 1]);
        let starts_run = frame > previous + 1;
        if entry >= packets.end + bridge
            || (packets.len() >= MAX_PASS_PACKETS && entry > index.entry_of(previous))
            || (starts_run && runs == MAX_PASS_RUNS)
        {
            break;
        }
        packets = packets.start.min(entry)..packets.end.max(index.packet_of(frame) + 1);
        (count, runs) = (count + 1, runs + usize::from(starts_run));
    }
    // The second field of the last frame may have a packet of its own.
    let is_second_field = |next: &Packet| !next.has_picture && !next.is_key;
    let next = index.packets().get(packets.end);
    packets.end += usize::from(next.is_some_and(is_second_field));
    Some(Stretch {
        packets,
        frames: &frames[..count],
        runs,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packets_for(index: &FrameIndex, mut frames: &[u64], bridge: usize) -> Vec<Range<usize>> {
        let next = || {
            let stretch = next_stretch(index, frames, bridge)?;
            frames = &frames[stretch.frames.len()..];
            Some(stretch.packets)
        };
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn decoding_runs_from_each_key_to_its_last_wanted_frame() {
        let index = FrameIndex::of_packets((0..24).map(|frame| (frame * 40, frame % 6 == 0)));
        let packets = |bridge| packets_for(&index, &[2, 4, 12, 20], bridge);
        assert_eq!(packets(0), [0..5, 12..13, 18..21]);
        assert_eq!(packets(6), [0..5, 12..21]);
    }

    #[test]
    fn a_long_run_is_cut_at_keyframes() {
        let index = FrameIndex::of_packets((0..20_000).map(|frame| (frame * 40, frame % 100 == 0)));
        let packets = packets_for(&index, &Vec::from_iter(0..20_000), 1);
        assert_eq!(packets, [0..8200, 8200..16_400, 16_400..20_000]);
    }
}
