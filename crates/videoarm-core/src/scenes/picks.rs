//! Chooses a limited number of scenes. It prefers the strongest, but covers the whole range.

use std::ops::RangeInclusive;

use super::timeline::{Scene, SceneKind};
use crate::media::FrameIndex;

/// A stretch shorter than this needs no frame of its own when nothing happened in it.
const MIN_STRETCH_SECONDS: f64 = 5.0;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Candidate {
    pub(crate) seconds: f64,
    pub(crate) score: f64,
}

/// At most `count` of `scenes`, which follow each other.
pub(super) fn strongest_scenes(index: &FrameIndex, scenes: &[Scene], count: usize) -> Vec<Scene> {
    let best = Vec::from_iter(scenes.iter().map(|scene| (scene.best, scene.score)));
    let chosen = strongest_frames(index, scenes, &best, count);
    chosen.into_iter().map(|i| scenes[i].clone()).collect()
}

/// [`strongest_spread`] of frames with their scores, over the time that `scenes` cover.
fn strongest_frames(
    index: &FrameIndex,
    scenes: &[Scene],
    frames: &[(u64, f64)],
    count: usize,
) -> Vec<usize> {
    let (Some(first), Some(last)) = (scenes.first(), scenes.last()) else {
        return Vec::new();
    };
    let candidate = |&(frame, score)| Candidate {
        seconds: index.time_of(frame),
        score,
    };
    let span = index.time_of(first.first)..=index.time_of(last.last);
    strongest_spread(&Vec::from_iter(frames.iter().map(candidate)), span, count)
}

/// At most `count` frames that show `scenes`: their best frames, the very last frame, and one
/// for each long stretch in which no scene is shown.
pub(super) fn frames(index: &FrameIndex, scenes: &[Scene], count: usize) -> Vec<u64> {
    let (Some(first), Some(last)) = (scenes.first(), scenes.last()) else {
        return Vec::new();
    };
    let mut frames: Vec<(u64, f64)> = scenes.iter().map(|s| (s.best, s.score)).collect();
    // What a change drew is still there at the end, whereas a shot may have faded out.
    if last.kind == SceneKind::Change {
        frames.pop();
    }
    frames.push((last.last, 0.0));

    let time_of = |frame| index.time_of(frame);
    let (start, end) = (time_of(first.first), time_of(last.last));
    let length = ((end - start) / stretches(count) as f64).max(MIN_STRETCH_SECONDS);
    let shown: Vec<f64> = frames.iter().map(|&(frame, _)| time_of(frame)).collect();
    for stretch in 0..((end - start) / length).round() as usize {
        let from = start + stretch as f64 * length;
        let next_shown = shown.get(shown.partition_point(|&seconds| seconds < from));
        if next_shown.is_none_or(|&seconds| seconds > from + length) {
            frames.push((index.frame_at(from + length / 2.0), 0.0));
        }
    }
    frames.sort_by_key(|&(frame, _)| frame);
    frames.dedup_by_key(|&mut (frame, _)| frame);

    let chosen = strongest_frames(index, scenes, &frames, count);
    chosen.into_iter().map(|i| frames[i].0).collect()
}

fn stretches(count: usize) -> usize {
    count.div_ceil(2).max(1)
}

/// The indices of `count` candidates, in order. The last is among them unless it would be alone.
/// Up to half go to the strongest of each equal stretch; the rest, to the strongest anywhere.
pub(crate) fn strongest_spread(
    candidates: &[Candidate],
    span: RangeInclusive<f64>,
    count: usize,
) -> Vec<usize> {
    let count = count.min(candidates.len());
    let mut ranked: Vec<usize> = (0..candidates.len()).collect();
    ranked.sort_by(|&a, &b| candidates[b].score.total_cmp(&candidates[a].score));
    let mut seen = vec![false; stretches(count)];
    let stretch_of = |index: usize| {
        let position = (candidates[index].seconds - span.start()) / (span.end() - span.start());
        ((position * stretches(count) as f64) as usize).min(stretches(count) - 1)
    };
    let (leaders, others): (Vec<usize>, Vec<usize>) = ranked
        .into_iter()
        .partition(|&index| !std::mem::replace(&mut seen[stretch_of(index)], true));
    let end = candidates.len().checked_sub(1).filter(|_| count > 1);
    let by_strength = leaders.into_iter().chain(others);
    let mut chosen: Vec<usize> = end
        .into_iter()
        .chain(by_strength.filter(|&index| Some(index) != end))
        .take(count)
        .collect();
    chosen.sort_unstable();
    chosen
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// One frame a second, with scenes of these lengths and scores.
    fn picked(lengths: &[(u64, f64)], count: usize) -> Vec<u64> {
        let mut next = 0;
        let scene = |&(length, score): &(u64, f64)| {
            let first = next;
            next += length;
            Scene {
                kind: SceneKind::Change,
                first,
                last: next - 1,
                best: first,
                score,
                ..Scene::default()
            }
        };
        let scenes: Vec<_> = lengths.iter().map(scene).collect();
        let index = FrameIndex::of_packets((0..next as i64).map(|frame| (frame * 1000, true)));
        frames(&index, &scenes, count)
    }

    #[test]
    fn strong_scenes_win_and_a_quiet_stretch_still_gets_a_frame() {
        let scenes = [
            (1, 0.2),
            (1, 0.9),
            (1, 0.1),
            (1, 0.8),
            (1, 0.7),
            (296, 0.3),
            (1, 0.1),
        ];
        assert_eq!(picked(&scenes, 6), [1, 3, 4, 5, 150, 301]);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn frames_include_the_end_and_leave_no_long_stretch_unseen(
            scenes in prop::collection::vec((prop_oneof![9 => 1..4_u64, 1 => 1..900_u64], 0.0..1.0), 1..80),
            count in 2..40_usize,
        ) {
            let last = scenes.iter().map(|scene| scene.0).sum::<u64>() - 1;
            let frames = picked(&scenes, count);
            prop_assert!(frames.len() <= count);
            prop_assert!(frames.len() >= count.min(scenes.len()));
            prop_assert_eq!(frames.last(), Some(&last));
            let longest = (4.0 * last as f64 / count as f64).max(2.0 * MIN_STRETCH_SECONDS) + 2.0;
            prop_assert!(frames[0] as f64 <= longest);
            for pair in frames.windows(2) {
                prop_assert!(pair[0] < pair[1] && (pair[1] - pair[0]) as f64 <= longest);
            }
        }
    }
}
