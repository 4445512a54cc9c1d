//! Keyframe sampling. The *sweep* is the cheap frames that give a first view of a whole video; this
//! module chooses them, and the order to take them in.
//!
//! A keyframe decodes by itself, at a hundredth or less of the cost of the seconds around it. The
//! sweep is keyframes, thinned where they are dense. Where they are far apart it adds frames
//! between them, unless the packets there are empty. Whatever shows for 15 s is in one of them.

use super::pieces::Frames;
use crate::media::FrameIndex;

/// A short video gets about this many frames, as far as its keyframes allow.
const FRAMES_OF_A_SHORT_VIDEO: f64 = 30.0;
const MIN_SPACING_SECONDS: f64 = 2.0;
/// Where keyframes are too far apart, other frames fill in at this spacing.
const FILLING_SECONDS: f64 = 10.0;
/// If no keyframe comes within this time, another frame is taken, which is costlier to decode.
pub(crate) const MAX_GAP_SECONDS: f64 = 14.0;
/// If even a file's smallest packet is larger than this, the file has no empty packets.
const MAX_EMPTY_BYTES: u32 = 96;
/// Empty packets differ by up to this much. Drawing a word takes more.
const HEADER_SPREAD_BYTES: u32 = 16;
/// Each pass has this many times the frames of the one before.
const PASS_GROWTH: usize = 4;
/// The first pass is made however short the turn is, so it is small: from this many frames to four
/// times as many.
const MIN_FIRST_PASS_FRAMES: usize = 3;

/// The sweep of the whole file, in order. Where keyframes are dense, it takes one about every
/// `max_spacing` seconds, which must lie from 2 to [`MAX_GAP_SECONDS`].
pub(crate) fn frames(index: &FrameIndex, max_spacing: f64) -> Vec<u64> {
    let last = index.last_frame();
    let seconds = index.time_of(last) - index.time_of(0);
    let spacing = (seconds / FRAMES_OF_A_SHORT_VIDEO).clamp(MIN_SPACING_SECONDS, max_spacing);
    let most_empty_bytes = most_empty_bytes(index);
    let may_draw = |frame: u64| {
        let packet = &index.packets()[index.packet_of(frame)];
        packet.is_key || most_empty_bytes.is_none_or(|bytes| packet.size > bytes)
    };
    let (mut frames, mut reached) = (vec![0], 0);
    while reached < last {
        let after = |seconds: f64| index.frame_at(index.time_of(reached) + seconds);
        if index.time_of(last) - index.time_of(reached) < spacing {
            break;
        }
        let due = after(spacing).max(reached + 1);
        let latest = after(MAX_GAP_SECONDS).max(due);
        let is_keyframe = |&frame: &u64| index.is_keyframe(frame);
        let keyframe =
            ((reached + 1..=due).rfind(is_keyframe)).or_else(|| (due..=latest).find(is_keyframe));
        let next = keyframe.unwrap_or(match latest == last {
            true => last,
            false => after(FILLING_SECONDS).max(due),
        });
        if (reached + 1..=next).any(may_draw) {
            frames.push(next);
        }
        reached = next;
    }
    frames
}

/// The size up to which a packet draws nothing new, if the file has such packets.
///
/// For an unchanged picture, an encoder writes a header and "skip every block". A caret, a clock or
/// a camera's noise leaves no packet that empty, and then the sweep drops no frame.
fn most_empty_bytes(index: &FrameIndex) -> Option<u32> {
    let predicted = index.packets().iter().filter(|packet| !packet.is_key);
    let least = predicted.map(|packet| packet.size).min()?;
    // A size of 0 means that it is not known.
    (1..=MAX_EMPTY_BYTES)
        .contains(&least)
        .then(|| least + HEADER_SPREAD_BYTES)
}

/// Some of a sweep's frames.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct SweepPass {
    /// It holds one in this many of the sweep's frames.
    pub(crate) stride: usize,
    pub(crate) frames: Vec<u64>,
}

/// The frames of `sweep` in `range`, from coarse to fine. Each pass holds those of the one before,
/// and the last holds all. The others hold only keyframes, as any other frame may be slow to reach.
pub(crate) fn passes(index: &FrameIndex, sweep: &[u64], range: &Frames) -> Vec<SweepPass> {
    let pass = |stride: usize| {
        let is_wanted =
            |&frame: &u64| range.contains(&frame) && (stride == 1 || index.is_keyframe(frame));
        let frames = sweep.iter().copied().step_by(stride).filter(is_wanted);
        SweepPass {
            stride,
            frames: frames.collect(),
        }
    };
    let mut passes = vec![pass(1)];
    let count = passes[0].frames.len();
    let mut stride = PASS_GROWTH;
    while count / stride >= MIN_FIRST_PASS_FRAMES {
        passes.insert(0, pass(stride));
        stride *= PASS_GROWTH;
    }
    passes
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn frames(index: &FrameIndex) -> Vec<u64> {
        super::frames(index, 10.0)
    }

    /// Ten frames a second.
    fn index(frames: i64, keyframe_every: i64) -> FrameIndex {
        FrameIndex::of_packets((0..frames).map(|n| (n * 100, n % keyframe_every == 0)))
    }

    #[test]
    fn dense_keyframes_are_thinned_and_sparse_ones_filled_in() {
        assert_eq!(frames(&index(6000, 1))[..3], [0, 100, 200]);
        assert_eq!(frames(&index(6000, 83))[..3], [0, 83, 166]);
        assert_eq!(frames(&index(6000, 130))[..3], [0, 130, 260]);
        assert_eq!(frames(&index(6000, 330))[..5], [0, 100, 200, 330, 430]);
        assert_eq!(frames(&index(100, 1000)), [0, 99]);
    }

    #[test]
    fn passes_go_from_coarse_to_fine() {
        let index = index(60_000, 100);
        let passes = passes(&index, &frames(&index), &(0..=59_999));
        let counts = Vec::from_iter(passes.iter().map(|pass| pass.frames.len()));
        assert_eq!(counts, [10, 38, 150, 600]);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(128))]

        #[test]
        fn whatever_shows_for_15_seconds_is_in_the_sweep(
            packets in prop::collection::vec(
                (prop_oneof![20 => 1..900_i64, 1 => 1..60_000_i64], prop::bool::weighted(0.05)),
                1..400,
            ),
            spacing in MIN_SPACING_SECONDS..=MAX_GAP_SECONDS,
        ) {
            let timed = packets.iter().scan(0, |time, &(step, is_key)| {
                *time += step;
                Some((*time, is_key))
            });
            let index = FrameIndex::of_packets(timed);
            let sweep = super::frames(&index, spacing);
            prop_assert!(sweep.is_sorted_by(|a, b| a < b));
            for first in 0..index.len() {
                let end = index.time_of(first) + 15.0;
                let next = sweep.iter().find(|&&frame| frame >= first);
                let is_seen = next.is_some_and(|&frame| index.time_of(frame) < end);
                prop_assert!(is_seen || end > index.time_of(index.last_frame()), "{first}");
            }
        }
    }
}
