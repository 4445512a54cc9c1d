//! Works out which packets have to be decoded to reach some frames.
//!
//! ```text
//! packets  K . . . . . K . . . . . K . . . . . K . . . . .
//! wanted       ^   ^               ^               ^
//! decoded  [-------]               |           [---]
//! ```

use std::ops::RangeInclusive;

use crate::media::FrameIndex;

/// A run of packets that starts at a keyframe, and the wanted frames that it yields.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Stretch<'a> {
    pub packets: RangeInclusive<usize>,
    pub frames: &'a [u64],
}

/// `frames` must increase. Stretches no more than `bridge` packets apart are joined.
pub fn stretches<'a>(index: &FrameIndex, frames: &'a [u64], bridge: usize) -> Vec<Stretch<'a>> {
    let mut stretches = Vec::new();
    let mut rest = frames;
    while let Some(&first) = rest.first() {
        let (mut start, mut end) = (index.entry_of(first), index.packet_of(first));
        let mut count = 1;
        while let Some(&frame) = rest.get(count)
            && index.entry_of(frame) <= end + bridge
        {
            start = start.min(index.entry_of(frame));
            end = end.max(index.packet_of(frame));
            count += 1;
        }
        let (frames, later) = rest.split_at(count);
        let packets = start..=end;
        stretches.push(Stretch { packets, frames });
        rest = later;
    }
    stretches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decoding_runs_from_each_key_to_its_last_wanted_frame() {
        let index = FrameIndex::of_packets((0..24).map(|frame| (frame * 40, frame % 6 == 0)));
        let packets = |bridge| {
            let found = stretches(&index, &[2, 4, 12, 20], bridge);
            found
                .into_iter()
                .map(|stretch| stretch.packets)
                .collect::<Vec<_>>()
        };
        assert_eq!(packets(0), [0..=4, 12..=12, 18..=20]);
        assert_eq!(packets(6), [0..=4, 12..=20]);
    }
}
