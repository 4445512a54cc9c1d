//! Samples frames evenly from some ranges.

use std::collections::BTreeSet;

use super::ranges::FrameRange;
use crate::media::FrameIndex;

/// A range's first and last frame stay put if they take less decoding than this (some 20 ms).
const NEGLIGIBLE_PIXELS: u64 = 20_000_000;

/// How closely the sampled frames must keep to even spacing.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Picks {
    /// Each pick is the frame at its even position.
    Exact,
    /// A pick may move by a quarter of the spacing, to a frame that is cheaper to decode.
    Movable {
        /// The size of a stored frame, from which the cost of decoding is estimated.
        pixels_per_frame: u64,
    },
}

/// About `count` frames in increasing order: at least one from each range, and none twice.
pub(crate) fn evenly(
    index: &FrameIndex,
    ranges: &[FrameRange],
    count: usize,
    picks: Picks,
) -> Vec<u64> {
    let mut shares: Vec<_> = ranges.iter().zip(share(index, ranges, count)).collect();
    // Where ranges overlap, the short one has fewer frames to spare.
    shares.sort_by_key(|(range, _)| range.frame_count());
    let mut chosen = BTreeSet::new();
    for (range, count) in shares {
        let ruler = Ruler {
            index,
            range: *range,
            count,
        };
        let mut frames: Vec<_> = (0..count).map(|tick| ruler.frame_at_tick(tick)).collect();
        if let Picks::Movable { pixels_per_frame } = picks {
            ruler.make_cheaper(&mut frames, pixels_per_frame);
        }
        // At a variable rate, several ticks can fall on one long frame.
        frames.retain(|&frame| !chosen.insert(frame));
        for taken in frames {
            let free = outward_from(taken, *range).find(|frame| !chosen.contains(frame));
            chosen.extend(free);
        }
    }
    chosen.into_iter().collect()
}

/// Divides `count` among the ranges in proportion to their length. Each gets at least one, and no
/// more than it has frames.
fn share(index: &FrameIndex, ranges: &[FrameRange], count: usize) -> Vec<usize> {
    let counts_frames = ranges.iter().all(|range| range.counts_frames);
    let length = |range: &FrameRange| match counts_frames {
        true => range.frame_count() as f64,
        false => index.end_of(range.last) - index.time_of(range.first),
    };
    let lengths: Vec<_> = ranges.iter().map(length).collect();
    let mut shares = vec![1; ranges.len()];
    for _ in ranges.len()..count {
        let priority = |place: usize| lengths[place] / (shares[place] as f64 + 0.5);
        let with_room =
            (0..ranges.len()).filter(|&at| (shares[at] as u64) < ranges[at].frame_count());
        match with_room.min_by(|&a, &b| priority(b).total_cmp(&priority(a))) {
            Some(next) => shares[next] += 1,
            None => break,
        }
    }
    shares
}

/// The range's frames, nearest to `centre` first.
fn outward_from(centre: u64, range: FrameRange) -> impl Iterator<Item = u64> {
    let reach = (centre - range.first).max(range.last - centre);
    let pairs = (0..=reach).flat_map(move |step| [centre.checked_sub(step), Some(centre + step)]);
    pairs
        .flatten()
        .filter(move |frame| (range.first..=range.last).contains(frame))
}

/// `count` even ticks along a range, measured in frames or in seconds.
struct Ruler<'a> {
    index: &'a FrameIndex,
    range: FrameRange,
    count: usize,
}

impl Ruler<'_> {
    fn position(&self, frame: u64) -> f64 {
        match self.range.counts_frames {
            true => frame as f64,
            false => self.index.time_of(frame),
        }
    }

    fn spacing(&self) -> f64 {
        let length = self.position(self.range.last) - self.position(self.range.first);
        // A single tick is in the middle.
        let gaps = if self.count == 1 { 2 } else { self.count - 1 };
        length / gaps as f64
    }

    fn tick(&self, tick: usize) -> f64 {
        let steps = if self.count == 1 { 1 } else { tick };
        self.position(self.range.first) + steps as f64 * self.spacing()
    }

    fn frame_at_tick(&self, tick: usize) -> u64 {
        let frame = match self.range.counts_frames {
            _ if self.count > 1 && tick == 0 => self.range.first,
            true => self.tick(tick).round() as u64,
            false => self
                .index
                .frame_at(self.tick(tick) + self.index.usual_step_seconds() / 2.0),
        };
        frame.clamp(self.range.first, self.range.last)
    }

    /// Decoding runs from a keyframe to the last pick that depends on it. So a pick moves to a
    /// keyframe if it can, and otherwise the last pick after each keyframe moves earlier.
    fn make_cheaper(&self, frames: &mut [u64], pixels_per_frame: u64) {
        let index = self.index;
        let reach = self.spacing() / 4.0;
        for tick in (0..frames.len()).rev() {
            let frame = frames[tick];
            let is_near = |other: &u64| (self.position(*other) - self.tick(tick)).abs() <= reach;
            let packets = (index.packet_of(frame) - index.entry_of(frame)) as u64;
            let is_end = frames.len() > 1 && (tick == 0 || tick + 1 == frames.len());
            // A frame that appeared long before its tick stays, because its neighbours show
            // something else.
            if !is_near(&frame) || (is_end && packets * pixels_per_frame < NEGLIGIBLE_PIXELS) {
                continue;
            }
            let earlier = || (self.range.first..=frame).rev().take_while(is_near);
            let mut later = (frame..=self.range.last).take_while(is_near);
            let is_key = |other: &u64| index.is_keyframe(*other);
            let keys = earlier().find(is_key).into_iter().chain(later.find(is_key));
            let is_last_of_its_key = frames
                .get(tick + 1)
                .is_none_or(|&next| index.entry_of(next) != index.entry_of(frame));
            frames[tick] = match keys.min_by_key(|key| key.abs_diff(frame)) {
                Some(key) => key,
                None if is_last_of_its_key && !is_end => earlier().last().unwrap_or(frame),
                None => frame,
            };
        }
    }
}

/// The longest time inside a range between two shown frames, or between one and the range's end.
/// Neighbouring frames have no gap between them.
pub fn max_gap_seconds(index: &FrameIndex, ranges: &[FrameRange], shown: &[u64]) -> f64 {
    let mut longest = 0.0f64;
    for range in ranges {
        let inside = &shown[shown.partition_point(|&frame| frame < range.first)..];
        let inside = &inside[..inside.partition_point(|&frame| frame <= range.last)];
        let mut gap_start = index.time_of(range.first);
        let mut first_unseen = range.first;
        for &frame in inside {
            if frame > first_unseen {
                longest = longest.max(index.time_of(frame) - gap_start);
            }
            (gap_start, first_unseen) = (index.time_of(frame), frame + 1);
        }
        if first_unseen <= range.last {
            longest = longest.max(index.end_of(range.last) - gap_start);
        }
    }
    longest
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const MOVABLE: Picks = Picks::Movable {
        pixels_per_frame: 1280 * 720,
    };

    /// 25 frames a second.
    fn steady(frames: i64, key_interval: i64) -> FrameIndex {
        FrameIndex::of_packets((0..frames).map(|frame| (frame * 40, frame % key_interval == 0)))
    }

    fn range(first: u64, last: u64, counts_frames: bool) -> FrameRange {
        FrameRange {
            first,
            last,
            counts_frames,
        }
    }

    #[test]
    fn picks_are_even_with_both_ends_and_a_single_one_is_the_middle() {
        let index = steady(1000, 50);
        for counts_frames in [true, false] {
            let ranges = [range(100, 200, counts_frames)];
            let picks = |count| evenly(&index, &ranges, count, Picks::Exact);
            assert_eq!(picks(4), [100, 133, 167, 200]);
            assert_eq!(picks(1), [150]);
        }
    }

    #[test]
    fn ranges_share_by_length_and_each_gets_a_frame() {
        let ranges = [(0, 599), (700, 899), (950, 951)].map(|(a, b)| range(a, b, true));
        assert_eq!(share(&steady(1000, 50), &ranges, 21), [15, 5, 1]);
        assert_eq!(share(&steady(1000, 50), &ranges, 2), [1, 1, 1]);
    }

    #[test]
    fn an_overview_takes_only_keyframes() {
        let (index, whole) = (steady(67_500, 125), [range(0, 67_499, false)]);
        let frames = evenly(&index, &whole, 30, MOVABLE);
        assert_eq!(frames.len(), 30);
        assert!(frames.iter().all(|frame| frame % 125 == 0), "{frames:?}");
    }

    #[test]
    fn a_screen_that_stands_still_for_long_is_shown() {
        let busy = |from: i64| (0..500).map(move |frame| (from + frame * 10, frame == 0));
        let index = FrameIndex::of_packets(busy(0).chain(busy(60_000)));
        let frames = evenly(&index, &[range(0, 999, false)], 6, MOVABLE);
        assert_eq!(frames.len(), 6);
        assert!(frames.contains(&499), "{frames:?}");
    }

    #[test]
    fn a_gap_is_time_with_unseen_frames_in_it() {
        let index = steady(100, 50);
        let gap = |a, b, shown: &[u64]| max_gap_seconds(&index, &[range(a, b, true)], shown);
        assert_eq!(gap(0, 99, &[0, 25, 75, 99]), 2.0);
        assert_eq!(gap(0, 99, &[0, 25]), 3.0);
        assert_eq!(gap(4, 6, &[4, 5, 6]), 0.0);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn every_range_is_shown_and_no_frame_twice(
            steps in prop::collection::vec(prop_oneof![9 => 30..40i64, 1 => 1..5000i64], 300),
            ends in prop::collection::vec((0..300u64, 0..300u64, any::<bool>()), 1..5),
            count in 1..80usize,
        ) {
            let times = steps.iter().scan(0, |time, step| { *time += step; Some(*time) });
            let index = FrameIndex::of_packets(times.zip((0..).map(|frame| frame % 40 == 0)));
            let ranges: Vec<_> = ends.iter().map(|&(a, b, by)| range(a.min(b), a.max(b), by)).collect();
            let frames = evenly(&index, &ranges, count, MOVABLE);
            let holds = |range: &FrameRange, frame: &u64| (range.first..=range.last).contains(frame);
            prop_assert!(frames.is_sorted_by(|a, b| a < b));
            prop_assert!(frames.len() <= count.max(ranges.len()));
            prop_assert!(frames.iter().all(|frame| ranges.iter().any(|range| holds(range, frame))));
            prop_assert!(ranges.iter().all(|range| frames.iter().any(|frame| holds(range, frame))));
            if let [only] = ranges[..] {
                prop_assert_eq!(frames.len() as u64, only.frame_count().min(count as u64));
            }
        }

        #[test]
        fn a_pick_moves_a_quarter_of_the_spacing_at_most(
            key_interval in 1..300i64, first in 0..900u64, length in 100..2000u64, count in 2..40usize,
        ) {
            let ranges = [range(first, first + length, false)];
            let frames = evenly(&steady(3000, key_interval), &ranges, count, MOVABLE);
            let spacing = length as f64 / (count - 1) as f64;
            for (tick, frame) in frames.into_iter().enumerate() {
                let off = (frame as f64 - first as f64 - tick as f64 * spacing).abs();
                prop_assert!(off <= (spacing / 4.0).max(0.52) + 1e-6);
            }
        }
    }
}
