//! Streams a video through the detector, and keeps the marks so that no part is scanned twice.
//!
//! The detector has a short memory, so a scan can begin anywhere: it starts a little early to
//! learn what is restless, and runs a little late to see things settle.
//!
//! ```text
//! decoded   |--- warm-up ---|========== kept ==========|--- delay ---|
//! ```

use std::ops::{ControlFlow, Range, RangeInclusive};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::detect::{self, Detector, MAX_DELAY_SECONDS, Mark, MarkKind, Moment};
use super::timeline::{self, Scene};
use crate::frames::decode::{Pixels, Render, decode};
use crate::geometry::Rect;
use crate::media::{FrameIndex, Media};
use crate::system::{Context, Error, Result};

/// The number changes with the detector's rules.
const FILE: &str = "changes-1";
const WARM_UP_SECONDS: f64 = 6.0;
/// A run covers at least this much, however small its budget.
const MIN_PROGRESS_SECONDS: f64 = 2.0;
const SAVE_EVERY: Duration = Duration::from_secs(3);

/// What is known of a range of frames.
pub struct Scan {
    /// Those of the whole file that are known, in display pixels.
    marks: Vec<Mark>,
    wanted: RangeInclusive<u64>,
    /// The first frame of `wanted` that has not been scanned.
    missing: Option<u64>,
}

impl Scan {
    /// Scans what the cache lacks of `frames`, as far as the budget allows.
    pub fn run(ctx: &Context, media: &Media, frames: RangeInclusive<u64>) -> Result<Self> {
        let cached = Self::cached(media, frames.clone());
        if cached.is_complete() {
            return Ok(cached);
        }
        let _only_scanner = ctx.wait_for_lock(&media.cache, FILE)?;
        let mut saved = Saved::load(media);
        while let Some(gap) = saved.first_gap(&frames) {
            saved.fill(ctx, media, gap, &frames)?;
            if ctx.budget.is_spent() {
                break;
            }
        }
        Ok(saved.into_scan(frames))
    }

    pub fn cached(media: &Media, frames: RangeInclusive<u64>) -> Self {
        Saved::load(media).into_scan(frames)
    }

    pub fn is_complete(&self) -> bool {
        self.missing.is_none()
    }

    pub fn completed(self) -> Result<Self> {
        match self.is_complete() {
            true => Ok(self),
            false => Err(Error::out_of_budget()),
        }
    }

    /// From the start of the range as far as it has been scanned.
    pub fn covered(&self) -> Option<RangeInclusive<u64>> {
        let first = *self.wanted.start();
        match self.missing {
            None => Some(self.wanted.clone()),
            Some(missing) => (missing > first).then(|| first..=missing - 1),
        }
    }

    pub fn scenes(&self, index: &FrameIndex) -> Vec<Scene> {
        let of = |covered| timeline::scenes(&self.marks, covered, &|frame| index.time_of(frame));
        self.covered().map(of).unwrap_or_default()
    }

    /// Frames, in no order, at which text may have been passing by without making a scene.
    pub fn motion_frames(&self) -> impl Iterator<Item = u64> {
        let motion = self.marks.iter().filter(|m| m.kind == MarkKind::Motion);
        motion.map(|mark| mark.settled)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Saved {
    /// In order and apart. Every mark that settled in them is in `marks`.
    covered: Vec<Range<u64>>,
    marks: Vec<Mark>,
}

impl Saved {
    fn load(media: &Media) -> Self {
        media.cache.read_json(FILE).unwrap_or_default()
    }

    fn into_scan(self, wanted: RangeInclusive<u64>) -> Scan {
        Scan {
            missing: self.first_gap(&wanted).map(|gap| gap.start),
            marks: self.marks,
            wanted,
        }
    }

    fn first_gap(&self, wanted: &RangeInclusive<u64>) -> Option<Range<u64>> {
        let mut gap = *wanted.start()..wanted.end() + 1;
        for covered in &self.covered {
            if covered.start <= gap.start {
                gap.start = gap.start.max(covered.end);
            } else {
                gap.end = gap.end.min(covered.start);
            }
        }
        (!gap.is_empty()).then_some(gap)
    }

    /// Moves the marks that settled in `frames` out of `found`, and notes `frames` as covered.
    fn keep(&mut self, frames: Range<u64>, found: &mut Vec<Mark>, place: impl Fn(Rect) -> Rect) {
        let kept = found.extract_if(.., |mark| frames.contains(&mark.settled));
        self.marks.extend(kept.map(|mark| Mark {
            area: place(mark.area),
            ..mark
        }));
        self.covered.push(frames);
        self.covered.sort_by_key(|covered| covered.start);
        self.covered.dedup_by(|later, earlier| {
            let touches = later.start <= earlier.end;
            if touches {
                earlier.end = earlier.end.max(later.end);
            }
            touches
        });
    }

    fn fill(
        &mut self,
        ctx: &Context,
        media: &Media,
        gap: Range<u64>,
        wanted: &RangeInclusive<u64>,
    ) -> Result<()> {
        let (video, index) = media.video()?;
        let (width, height) = video.display_size();
        let display = Rect::of_size(width as usize, height as usize);
        let size = detect::sample_size(display);
        // The margin takes in what fell between the samples, and looks better as a crop.
        let place = |area: Rect| area.grown(4, 3).intersection(size).rescaled(size, display);
        let render = Render {
            crop: None,
            width: size.width as u32,
            height: size.height as u32,
            pixels: Pixels::Luma,
        };
        let began = index.time_of(gap.start);
        let first = index
            .frame_at(began - WARM_UP_SECONDS)
            .min(gap.start.saturating_sub(1));
        let last = index.frame_at(index.time_of(gap.end) + MAX_DELAY_SECONDS) + 1;
        let frames: Vec<u64> = (first..=last.min(index.last_frame())).collect();

        let (mut detector, mut found) = (Detector::new(size), Vec::new());
        let (mut saved_at, mut is_stopped) = (Instant::now(), false);
        decode(ctx, media, &frames, &render, |frame, picture| {
            let seconds = index.time_of(frame);
            detector.push(Moment { frame, seconds }, picture, &mut found);
            if frame % 16 == 0 {
                let done = frame.saturating_sub(*wanted.start()) as f64;
                let share = done / (wanted.end() + 1 - wanted.start()) as f64;
                ctx.progress.update("finding changes", Some(share.min(1.0)));
            }
            let is_spent = ctx.budget.is_spent();
            let certain_seconds = seconds - MAX_DELAY_SECONDS;
            if (is_spent || saved_at.elapsed() >= SAVE_EVERY)
                && certain_seconds >= began + MIN_PROGRESS_SECONDS
            {
                let certain = gap.start..index.frame_at(certain_seconds).min(gap.end);
                if !certain.is_empty() {
                    self.keep(certain, &mut found, place);
                    media.cache.write_json(FILE, self)?;
                    (saved_at, is_stopped) = (Instant::now(), is_spent);
                }
            }
            Ok(match is_stopped {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            })
        })?;
        if is_stopped {
            return Ok(());
        }
        detector.finish(&mut found);
        self.keep(gap, &mut found, place);
        media.cache.write_json(FILE, self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn filling_gaps_scans_each_wanted_frame_once(
            requests in prop::collection::vec((0..60_u64, 0..30_u64, 1..20_u64), 1..8),
        ) {
            let (mut saved, mut times_scanned) = (Saved::default(), [0; 90]);
            for (first, length, step) in requests {
                while let Some(gap) = saved.first_gap(&(first..=first + length)) {
                    let part = gap.start..gap.end.min(gap.start + step);
                    part.clone().for_each(|frame| times_scanned[frame as usize] += 1);
                    saved.keep(part, &mut Vec::new(), |area| area);
                }
                prop_assert!((first..=first + length).all(|f| times_scanned[f as usize] == 1));
            }
        }
    }
}
