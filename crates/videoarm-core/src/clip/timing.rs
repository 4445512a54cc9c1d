//! Decides which frames a clip holds, and when each appears in it.
//!
//! A clip is made of whole frames, except that a screen recorder may hold one frame for minutes.
//! Such a frame is cut at the time that was asked for.
//!
//! ```text
//! frames   |0            |1|2|3|4                |5
//! asked            [------------------]
//! clip             |0    |1|2|3|4     |
//! ```

use super::options::ClipFormat;
use crate::media::FrameIndex;
use crate::media::time::Span;

/// A frame at either end may stick out of the range by its usual length, kept within these bounds.
const OVERHANG_SECONDS: (f64, f64) = (0.1, 1.0);
/// No screen shows more frames a second, so speeding up drops those beyond this rate.
const MAX_SPED_UP_FPS: f64 = 240.0;
/// Browsers stretch a GIF's delay of under two hundredths of a second to a tenth.
const MIN_GIF_TICKS: u64 = 2;
/// A clip of this few frames was cut to show what happens from frame to frame, so it keeps them
/// all.
const FEW_FRAMES: usize = 30;

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Timing {
    /// The video's frames that the clip holds, increasing. The range's two ends are among them.
    pub(crate) frames: Vec<u64>,
    /// When each frame appears, from 0, and then when the last one ends. Strictly increasing.
    pub(crate) ticks: Vec<u64>,
    pub(crate) ticks_per_second: u64,
    /// What the clip covers, in the video's time.
    pub(crate) span: Span,
    pub(crate) speed: f64,
}

impl Timing {
    pub(crate) fn of(index: &FrameIndex, asked: Span, speed: f64, format: ClipFormat) -> Self {
        let (first, last) = (index.frame_at(asked.start), index.frame_at(asked.end));
        let span = covered(index, asked, first, last);
        let ticks_per_second = ticks_per_second(format);
        let tick_at = |seconds: f64| {
            ((seconds - span.start).max(0.0) / speed * ticks_per_second as f64).round() as u64
        };
        // Frames closer than `drop_under` are dropped, and those closer than `min_step` are moved
        // apart.
        let (drop_under, min_step) = match format {
            ClipFormat::Gif => (MIN_GIF_TICKS, MIN_GIF_TICKS),
            _ if speed > 1.0 => ((ticks_per_second as f64 / MAX_SPED_UP_FPS) as u64, 1),
            _ => (0, 1),
        };
        let (mut frames, mut ticks) = (vec![first], vec![0]);
        let mut previous = 0;
        for frame in first + 1..=last {
            let tick = tick_at(index.time_of(frame));
            // A frame that stays on screen is kept, however soon it follows the one before.
            let is_held = tick_at(index.end_of(frame)).saturating_sub(tick) > 2 * drop_under;
            if frame == last || is_held || tick.saturating_sub(previous) >= drop_under {
                previous = tick.max(previous + min_step);
                frames.push(frame);
                ticks.push(previous);
            }
        }
        ticks.push(tick_at(span.end).max(previous + min_step));
        Self {
            frames,
            ticks,
            ticks_per_second,
            span,
            speed,
        }
    }

    /// The same clip with about `fps` frames a second at most. The two ends stay, and so does a
    /// frame that is held for long, as a screen recorder holds the result of a burst of changes.
    pub(crate) fn thinned(&self, fps: f64) -> Self {
        if self.frames.len() <= FEW_FRAMES {
            return self.clone();
        }
        let step = self.ticks_per_second as f64 / fps;
        let slot = |at: usize| (self.ticks[at] as f64 / step) as u64;
        let last = self.frames.len() - 1;
        let is_kept = |&at: &usize| {
            let is_held = (self.ticks[at + 1] - self.ticks[at]) as f64 >= step;
            at == 0 || at == last || is_held || slot(at) > slot(at - 1)
        };
        let kept = Vec::from_iter((0..=last).filter(is_kept));
        let with_end = kept.iter().copied().chain([last + 1]);
        Self {
            frames: kept.iter().map(|&at| self.frames[at]).collect(),
            ticks: with_end.map(|at| self.ticks[at]).collect(),
            ..*self
        }
    }

    pub(crate) fn first_frame(&self) -> u64 {
        self.frames[0]
    }

    pub(crate) fn last_frame(&self) -> u64 {
        self.frames[self.frames.len() - 1]
    }

    pub(crate) fn dropped_frames(&self) -> u64 {
        self.last_frame() - self.first_frame() + 1 - self.frames.len() as u64
    }

    pub(crate) fn seconds(&self) -> f64 {
        self.ticks[self.frames.len()] as f64 / self.ticks_per_second as f64
    }

    /// How long the last frame lasts.
    pub(crate) fn last_ticks(&self) -> u64 {
        self.ticks[self.frames.len()] - self.ticks[self.frames.len() - 1]
    }

    /// Whether no frame lasts much longer than another. Times kept in milliseconds jitter a little.
    pub(crate) fn is_steady(&self) -> bool {
        let last = self.last_ticks();
        (self.ticks.windows(2)).all(|pair| (pair[1] - pair[0]).abs_diff(last) <= last / 10)
    }
}

fn ticks_per_second(format: ClipFormat) -> u64 {
    match format {
        // A frame is a whole number of these at every usual rate, 23.976 and 29.97 included.
        ClipFormat::Mp4 => 120_000,
        ClipFormat::Webm => 1000,
        ClipFormat::Gif => 100,
    }
}

fn covered(index: &FrameIndex, asked: Span, first: u64, last: u64) -> Span {
    let (least, most) = OVERHANG_SECONDS;
    let step = index.usual_step_seconds().min(most);
    // The margin is for jitter.
    let overhang = (1.1 * step).max(least);
    let (mut start, mut end) = (index.time_of(first), index.end_of(last));
    if asked.start - start > overhang {
        start = asked.start.min(index.end_of(first) - step);
    }
    if end - asked.end > overhang {
        end = asked.end.max(index.time_of(last).max(start) + step);
    }
    Span { start, end }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn timing(millis: &[i64], (start, end): (f64, f64), speed: f64, kind: ClipFormat) -> Timing {
        let index = FrameIndex::of_packets(millis.iter().map(|&time| (time, true)));
        Timing::of(&index, Span { start, end }, speed, kind)
    }

    #[test]
    fn frames_are_whole_but_a_held_one_is_cut_where_asked() {
        let millis = [0, 10_000, 10_040, 10_080, 10_120, 60_000];
        let whole = timing(&millis, (10.01, 10.05), 1.0, ClipFormat::Webm);
        assert_eq!((whole.frames, whole.ticks), (vec![1, 2], vec![0, 40, 80]));
        let held = timing(&millis, (9.0, 12.0), 1.0, ClipFormat::Webm);
        assert_eq!(held.ticks, [0, 1000, 1040, 1080, 1120, 3000]);
        let one = timing(&millis, (20.0, 22.0), 2.0, ClipFormat::Webm);
        assert_eq!((one.frames, one.ticks), (vec![4], vec![0, 1000]));
    }

    #[test]
    fn a_gif_drops_only_what_it_cannot_show() {
        let at_fps = |fps: i64| Vec::from_iter((0..fps).map(|frame| frame * 1000 / fps));
        let dropped = |fps| timing(&at_fps(fps), (0.0, 1.0), 1.0, ClipFormat::Gif).dropped_frames();
        assert_eq!([dropped(30), dropped(50), dropped(100)], [0, 0, 49]);
    }

    #[test]
    fn thinning_keeps_the_frame_that_a_burst_ends_on() {
        let millis = Vec::from_iter((0..40).map(|frame| frame * 20).chain([5000, 5020, 5040]));
        let thinned = timing(&millis, (0.0, 5.04), 1.0, ClipFormat::Gif).thinned(2.0);
        assert_eq!(thinned.frames, [0, 25, 39, 40, 42]);
        assert_eq!(thinned.ticks, [0, 50, 78, 500, 504, 506]);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn the_ends_are_kept_and_time_only_goes_forward(
            steps in prop::collection::vec(prop_oneof![0..50_i64, 0..5000_i64], 1..60),
            (start, length) in (0.0..20.0, 0.0..20.0),
            speed in 0.05..100.0,
            kind in prop::sample::select(vec![ClipFormat::Mp4, ClipFormat::Webm, ClipFormat::Gif]),
        ) {
            let millis = Vec::from_iter((1..=steps.len()).map(|n| steps[..n].iter().sum::<i64>()));
            let index = FrameIndex::of_packets(millis.iter().map(|&time| (time, true)));
            let timing = timing(&millis, (start, start + length), speed, kind);
            prop_assert_eq!(timing.first_frame(), index.frame_at(start));
            prop_assert_eq!(timing.last_frame(), index.frame_at(start + length));
            prop_assert_eq!(timing.ticks.len(), timing.frames.len() + 1);
            prop_assert!(timing.ticks.is_sorted_by(|a, b| a < b));
            if speed <= 1.0 && kind != ClipFormat::Gif {
                prop_assert_eq!(timing.dropped_frames(), 0);
            }
        }
    }
}
