//! Says how much of a range was examined, so that a partial look is not taken for a whole one.

use super::pieces::Frames;
use crate::media::FrameIndex;
use crate::media::time::{Span, round_millis};

/// From when the first of `frames` appears until the last goes.
pub(crate) fn span_of(index: &FrameIndex, frames: &Frames) -> Span {
    Span {
        start: index.time_of(*frames.start()),
        end: index.end_of(*frames.end()),
    }
}

/// The frames that `a` and `b` share.
pub(crate) fn shared(a: &Frames, b: &Frames) -> Frames {
    *a.start().max(b.start())..=*a.end().min(b.end())
}

/// The longest stretch of `range` that holds no frame of `examined`, which come in order.
pub(crate) fn max_gap_seconds(
    index: &FrameIndex,
    range: &Frames,
    examined: impl IntoIterator<Item = Frames>,
) -> f64 {
    let (mut longest, mut next) = (0.0_f64, *range.start());
    let past_the_end = range.end() + 1;
    for frames in examined.into_iter().chain([past_the_end..=past_the_end]) {
        let gap_end = past_the_end.min(*frames.start());
        if gap_end > next {
            longest = longest.max(index.end_of(gap_end - 1) - index.time_of(next));
        }
        next = next.max(frames.end() + 1);
    }
    round_millis(longest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_lie_between_examined_frames_and_at_both_ends() {
        let index = FrameIndex::of_packets((0..100).map(|n| (n * 1000, true)));
        let gap = |examined: &[Frames]| max_gap_seconds(&index, &(10..=89), examined.to_vec());
        assert_eq!(gap(&[]), 80.0);
        assert_eq!(gap(&[0..=49, 50..=99]), 0.0);
        assert_eq!(gap(&[10..=10, 20..=84]), 9.0);
        assert_eq!(gap(&[40..=40, 60..=99]), 30.0);
        assert_eq!(gap(&[0..=50, 95..=95]), 39.0);
    }
}
