//! Says how much of a range was examined, so that a partial result is not taken for a whole one.

use super::pieces::{Frames, shared, span_of};
use crate::media::FrameIndex;
use crate::media::time::{Span, round_millis};

/// How much of a range a track has examined.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Coverage {
    /// The stretches in which nothing was passed over, in order.
    pub examined: Vec<Span>,
    /// The longest stretch of which nothing was examined; 0 where all was.
    pub max_gap_seconds: f64,
    /// False where the budget ended the work. The same call goes on from there.
    pub is_complete: bool,
}

impl Coverage {
    /// All of `span` was examined.
    pub fn whole(span: Span) -> Self {
        Self {
            examined: vec![span],
            max_gap_seconds: 0.0,
            is_complete: true,
        }
    }

    /// `seen` must be in order. A lone frame among them is a sample: it shortens a gap, but is no
    /// examined stretch.
    pub(crate) fn of(
        index: &FrameIndex,
        range: &Frames,
        seen: &[Frames],
        is_complete: bool,
    ) -> Self {
        let (mut longest, mut next) = (0.0_f64, *range.start());
        let past_the_end = range.end() + 1;
        for frames in seen.iter().chain([&(past_the_end..=past_the_end)]) {
            let gap_end = past_the_end.min(*frames.start());
            if gap_end > next {
                longest = longest.max(index.end_of(gap_end - 1) - index.time_of(next));
            }
            next = next.max(frames.end() + 1);
        }
        let stretches = seen.chunk_by(|before, next| before.end() + 1 == *next.start());
        let examined = stretches
            .map(|run| shared(&(*run[0].start()..=*run[run.len() - 1].end()), range))
            .filter(|frames| frames.start() < frames.end() || frames == range);
        Self {
            examined: examined.map(|frames| span_of(index, &frames)).collect(),
            max_gap_seconds: round_millis(longest),
            is_complete,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_lie_between_examined_frames_and_at_both_ends() {
        let index = FrameIndex::of_packets((0..100).map(|n| (n * 1000, true)));
        let of = |seen: &[Frames]| Coverage::of(&index, &(10..=89), seen, false);
        let gap = |seen: &[Frames]| of(seen).max_gap_seconds;
        assert_eq!(gap(&[]), 80.0);
        assert_eq!(gap(&[0..=49, 50..=99]), 0.0);
        assert_eq!(gap(&[10..=10, 20..=84]), 9.0);
        assert_eq!(gap(&[40..=40, 60..=99]), 30.0);
        assert_eq!(gap(&[0..=50, 95..=95]), 39.0);
        let (start, end) = (10.0, 50.0);
        let examined = of(&[0..=29, 30..=49, 60..=60]).examined;
        assert_eq!(examined, [Span { start, end }]);
    }
}
