//! Cuts a video into the pieces in which it is scanned, saved and resumed.
//!
//! The cuts depend on the file alone, never on a range or a budget.

use std::ops::RangeInclusive;

use crate::media::FrameIndex;
use crate::media::time::Span;

/// From a first frame to a last.
pub type Frames = RangeInclusive<u64>;

/// About two seconds of decoding on one core: 16 s of 1080p at 30 frames a second.
const PIECE_PIXELS: u64 = 1_000_000_000;
/// A shorter piece would be mostly a watcher's warm-up.
const MIN_PIECE_SECONDS: f64 = 5.0;
const MAX_PIECE_SECONDS: f64 = 60.0;
/// Each jump costs a seek and a warm-up, so work is reordered in blocks of this many pieces.
const PIECES_PER_BLOCK: usize = 8;

/// Pieces that cover every frame once, in order.
pub(crate) fn pieces(index: &FrameIndex, pixels_per_frame: u64) -> Vec<Frames> {
    let usual_frames = PIECE_PIXELS / pixels_per_frame.max(1);
    let (mut pieces, mut first) = (Vec::new(), 0);
    while first <= index.last_frame() {
        let after = |seconds: f64| index.frame_at(index.time_of(first) + seconds);
        let next = (first + usual_frames)
            .min(after(MAX_PIECE_SECONDS))
            .max(after(MIN_PIECE_SECONDS))
            .max(first + 1);
        let last = match next >= index.last_frame() {
            true => index.last_frame(),
            false => next - 1,
        };
        pieces.push(first..=last);
        first = last + 1;
    }
    pieces
}

/// Those of `pieces` that share a frame with `range`.
pub(crate) fn overlapping<'a>(pieces: &'a [Frames], range: &Frames) -> &'a [Frames] {
    let from = pieces.partition_point(|piece| piece.end() < range.start());
    &pieces[from..pieces.partition_point(|piece| piece.start() <= range.end())]
}

/// Those of `frames`, which must increase, that lie in `range`.
pub(crate) fn within<'a>(frames: &'a [u64], range: &Frames) -> &'a [u64] {
    let from = frames.partition_point(|frame| frame < range.start());
    &frames[from..frames.partition_point(|frame| frame <= range.end())]
}

/// The frames that `a` and `b` share.
pub(crate) fn shared(a: &Frames, b: &Frames) -> Frames {
    *a.start().max(b.start())..=*a.end().min(b.end())
}

/// From when the first of `frames` appears until the last goes.
pub(crate) fn span_of(index: &FrameIndex, frames: &Frames) -> Span {
    Span {
        start: index.time_of(*frames.start()),
        end: index.end_of(*frames.end()),
    }
}

/// Gives each of `frames`, which must increase, the part of `range` that is nearest to it.
pub(crate) fn nearest_parts(frames: &[u64], range: Frames) -> impl Iterator<Item = (u64, Frames)> {
    let (mut first, end) = range.into_inner();
    let ends = frames.windows(2).map(|pair| pair[0].midpoint(pair[1]));
    let part = move |last: u64| std::mem::replace(&mut first, last + 1)..=last;
    frames.iter().copied().zip(ends.chain([end]).map(part))
}

/// Whether decoding can begin near the piece. In a file with hardly any keyframes it cannot, and
/// each jump would decode much of the file again.
pub(crate) fn has_near_keyframe(index: &FrameIndex, piece: &Frames) -> bool {
    let lead_in = (index.packet_of(*piece.start())).saturating_sub(index.entry_of(*piece.start()));
    lead_in as u64 <= 2 * (piece.end() + 1 - piece.start())
}

/// `pieces` in runs of neighbours that are worth doing in any order.
pub(crate) fn blocks<'a>(index: &FrameIndex, pieces: &'a [Frames]) -> Vec<&'a [Frames]> {
    let mut length = 0;
    let goes_on = |_: &Frames, next: &Frames| {
        length += 1;
        let is_over = length >= PIECES_PER_BLOCK && has_near_keyframe(index, next);
        if is_over {
            length = 0;
        }
        !is_over
    };
    pieces.chunk_by(goes_on).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn larger_pictures_make_shorter_pieces() {
        let index = FrameIndex::of_packets((0..9000).map(|n| (n * 40, n % 50 == 0)));
        let first_piece = |width: u64, height: u64| pieces(&index, width * height).remove(0);
        assert_eq!(first_piece(640, 360), 0..=1499);
        assert_eq!(first_piece(1920, 1080), 0..=481);
        assert_eq!(first_piece(3840, 2160), 0..=124);
    }

    #[test]
    fn a_file_with_one_keyframe_is_one_block() {
        for (keyframe_every, count) in [(50, 3), (100_000, 1)] {
            let packets = (0..9000).map(|n| (n * 40, n % keyframe_every == 0));
            let index = FrameIndex::of_packets(packets);
            assert_eq!(blocks(&index, &pieces(&index, 1920 * 1080)).len(), count);
        }
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(128))]

        #[test]
        fn pieces_cover_each_frame_once_at_any_frame_rate(
            steps in prop::collection::vec(prop_oneof![1..50_i64, 1..200_000_i64], 1..300),
            pixels in 1..40_000_000_u64,
        ) {
            let times = steps.iter().scan(0, |time, step| { *time += step; Some((*time, true)) });
            let index = FrameIndex::of_packets(times);
            prop_assert!(pieces(&index, pixels).into_iter().flatten().eq(0..index.len()));
        }
    }
}
