//! Cuts a video into the runs in which its text is read.
//!
//! The sweep's frames are read first, a *section* of them in each run. Then every frame is
//! followed, a *piece* in each run. Where it can, a piece goes from one of the sweep's frames to
//! another, so it starts at a keyframe and has to read only what shows between them. Both are fixed
//! by the file, so the text is the same however the search came to it.

use crate::media::FrameIndex;
use crate::ocr::{self, Run};
use crate::system::Result;
use crate::track::pieces::{self, Frames};
use crate::track::{Driver, sweep};

/// A piece forgets the lines of the one before, so it is longer than that of a scan: 32 s of
/// 1080p at 30 frames a second.
const PIECE_PIXELS: u64 = 2_000_000_000;
const MIN_PIECE_SECONDS: f64 = 10.0;
const MAX_PIECE_SECONDS: f64 = 60.0;

/// What is to be read of one range.
pub(super) struct Plan<'a> {
    pub(crate) index: &'a FrameIndex,
    pub(crate) range: Frames,
    /// The sweep's frames in the whole file.
    pub(crate) sweep: Vec<u64>,
    /// Those that reach into the range.
    pub(crate) pieces: Vec<Frames>,
    frames_per_section: usize,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(driver: &'a Driver<'a>, range: Frames) -> Result<Self> {
        let (video, index) = driver.media.video()?;
        // Reading costs far more than decoding, so the sweep is as thin as it may be.
        let sweep = sweep::frames(index, sweep::MAX_GAP_SECONDS);
        let all = pieces_between(index, &sweep, PIECE_PIXELS / video.coded_pixels().max(1));
        Ok(Self {
            index,
            pieces: pieces::overlapping(&all, &range).to_vec(),
            range,
            sweep,
            frames_per_section: ocr::frames_per_run(video.coded_pixels()),
        })
    }

    /// The frames that a quick search reads in `part`. A range that lies between two of the
    /// sweep's frames has its first frame read instead.
    pub(crate) fn coarse_frames(&self, part: &Frames) -> Vec<u64> {
        let first = *self.range.start();
        match pieces::within(&self.sweep, &self.range) {
            [] => Vec::from_iter(part.contains(&first).then_some(first)),
            frames => pieces::within(frames, part).to_vec(),
        }
    }

    /// The run in which `frame` is read for good: its section, or else itself alone.
    pub(crate) fn run_of(&self, frame: u64) -> Vec<u64> {
        let section = |place| {
            self.sweep
                .chunks(self.frames_per_section)
                .nth(place / self.frames_per_section)
        };
        self.sweep
            .binary_search(&frame)
            .ok()
            .and_then(section)
            .unwrap_or(&[frame])
            .to_vec()
    }

    /// The runs in which `frames`, which must increase, are read for good.
    pub(crate) fn runs_of(&self, frames: &[u64]) -> Vec<Run> {
        let mut runs = Vec::from_iter(frames.iter().map(|&frame| self.run_of(frame)));
        runs.dedup();
        runs.into_iter().map(Run::Separate).collect()
    }

    /// The frames that are followed for `piece`: its own, and the first of the next.
    pub(crate) fn window_of(&self, piece: &Frames) -> Frames {
        *piece.start()..=self.index.last_frame().min(piece.end() + 1)
    }
}

/// Pieces of about `usual_frames` that cover every frame once, and begin at frames of `sweep`
/// where one is near.
fn pieces_between(index: &FrameIndex, sweep: &[u64], usual_frames: u64) -> Vec<Frames> {
    let (mut pieces, mut first) = (Vec::new(), 0);
    while first <= index.last_frame() {
        let after = |seconds: f64| {
            index
                .frame_at(index.time_of(first) + seconds)
                .max(first + 1)
        };
        let due = (first + usual_frames).clamp(after(MIN_PIECE_SECONDS), after(MAX_PIECE_SECONDS));
        let near = pieces::within(sweep, &(first.midpoint(due) + 1..=2 * due - first));
        let next = near.iter().copied().min_by_key(|frame| frame.abs_diff(due));
        let last = match next.unwrap_or(due) {
            next if next.max(due) >= index.last_frame() => index.last_frame(),
            next => next - 1,
        };
        pieces.push(first..=last);
        first = last + 1;
    }
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn pieces_begin_at_the_sweep_s_frames_where_it_has_any() {
        let index = FrameIndex::of_packets((0..2000).map(|n| (n * 100, true)));
        let pieces = pieces_between(&index, &[0, 140, 280, 420, 560], 300);
        let starts = Vec::from_iter(pieces.iter().map(|piece| *piece.start()));
        assert_eq!(starts, [0, 280, 560, 860, 1160, 1460, 1760]);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(128))]

        #[test]
        fn pieces_cover_each_frame_once_at_any_frame_rate(
            steps in prop::collection::vec(prop_oneof![1..900_i64, 1..200_000_i64], 1..300),
            usual_frames in 0..500_u64,
        ) {
            let times = steps.iter().scan(0, |time, step| { *time += step; Some((*time, step % 3 == 0)) });
            let index = FrameIndex::of_packets(times);
            let pieces = pieces_between(&index, &sweep::frames(&index, 10.0), usual_frames);
            prop_assert!(pieces.into_iter().flatten().eq(0..index.len()));
        }
    }
}
