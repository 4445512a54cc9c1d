//! Finds where the sweep's frames differ from each other: the scenes, roughly.
//!
//! Each pair of neighbouring frames goes to a fresh detector as a video of two frames. So the
//! same rules say what counts, and a presenter who has only moved does not. A change is dated to
//! the first frame that shows it, which is late by up to the gap between the two.

use std::ops::ControlFlow;

use super::detect::mark::{Mark, MarkKind, Moment};
use super::detect::{Detector, Sampler};
use super::pieces::Frames;
use super::sweep;
use crate::frames::decode::decode;
use crate::media::Media;
use crate::pace::Pace;
use crate::system::{Result, files};

/// The number changes with the detector's rules.
const NAME: &str = "differences-2";
const SPACING_SECONDS: f64 = 10.0;
/// Work is saved after this many comparisons.
const PAIRS_PER_FILE: usize = 32;

/// The frames of one pass of the sweep, and what differs among them.
pub(super) struct Compared {
    pub frames: Vec<u64>,
    pub marks: Vec<Mark>,
}

/// The sweep of one range.
pub(super) struct Coarse<'a> {
    media: &'a Media,
    /// From coarse to fine. None is empty.
    passes: Vec<Vec<u64>>,
}

impl<'a> Coarse<'a> {
    pub fn new(media: &'a Media, range: &Frames) -> Result<Self> {
        let (_, index) = media.video()?;
        let passes = sweep::passes(index, &sweep::frames(index, SPACING_SECONDS), range);
        let mut passes: Vec<Vec<u64>> = passes.into_iter().map(|pass| pass.frames).collect();
        // What changes before the sweep's first frame in the range would be missed otherwise.
        if let Some(finest) = passes.last_mut() {
            finest.insert(0, *range.start());
            finest.dedup();
        }
        passes.retain(|frames| !frames.is_empty());
        Ok(Self { media, passes })
    }

    /// The finest pass that is done, and whether it is the last.
    pub fn finest(&self) -> Option<(Compared, bool)> {
        let mut passes = self.passes.iter().rev().enumerate();
        passes.find_map(|(from_last, frames)| {
            let saved = |frames| self.media.cache.read_json::<Vec<Mark>>(&file_of(frames));
            let marks: Option<Vec<_>> = batches(frames).map(saved).collect();
            let compared = Compared {
                frames: frames.clone(),
                marks: marks?.concat(),
            };
            Some((compared, from_last == 0))
        })
    }

    /// The first pass is made whatever the budget, so that a stopped run has covered the range.
    pub fn run(&self, pace: &Pace) -> Result<()> {
        let finest = &self.passes[self.passes.len() - 1..];
        let passes = match pace.has_deadline() && self.missing(&finest[0]).next().is_some() {
            true => &self.passes,
            false => finest,
        };
        let (_, index) = self.media.video()?;
        for (number, frames) in passes.iter().enumerate() {
            let is_cheap = frames.iter().filter(|&&f| !index.is_keyframe(f)).count() <= 2;
            match number == 0 && is_cheap {
                true => pace.to_the_end(|| self.compare(pace, frames))?,
                false => self.compare(pace, frames)?,
            }
        }
        Ok(())
    }

    fn missing<'f>(&self, frames: &'f [u64]) -> impl Iterator<Item = &'f [u64]> {
        batches(frames).filter(|batch| {
            let saved = self.media.cache.read_json::<Vec<Mark>>(&file_of(batch));
            saved.is_none()
        })
    }

    fn compare(&self, pace: &Pace, pass: &[u64]) -> Result<()> {
        let missing: Vec<&[u64]> = self.missing(pass).collect();
        let mut frames = missing.concat();
        frames.dedup();
        if frames.is_empty() {
            return Ok(());
        }
        pace.check()?;
        let (video, index) = self.media.video()?;
        let sampler = Sampler::of(video);
        let moment = |frame| Moment {
            frame,
            seconds: index.time_of(frame),
        };
        let (mut before, mut marks, mut saved) = (Vec::new(), Vec::new(), 0);
        let ctx = pace.decoding_context();
        decode(
            &ctx,
            self.media,
            &frames,
            &sampler.render(),
            |frame, picture| {
                let batch = missing[saved];
                if let Ok(place @ 1..) = batch.binary_search(&frame) {
                    let pair = [
                        (moment(batch[place - 1]), &before[..]),
                        (moment(frame), picture),
                    ];
                    marks.extend(differences(sampler, pair));
                }
                picture.clone_into(&mut before);
                if batch.last() == Some(&frame) {
                    let marks = std::mem::take(&mut marks);
                    self.media.cache.write_json(&file_of(batch), &marks)?;
                    pace.note_progress();
                    saved += 1;
                    let done = saved as f64 / missing.len() as f64;
                    ctx.progress.update("sweeping", Some(done));
                }
                if saved < missing.len() {
                    pace.check()?;
                }
                Ok(ControlFlow::Continue(()))
            },
        )
    }
}

/// Each begins with the last frame of the one before.
fn batches(frames: &[u64]) -> impl Iterator<Item = &[u64]> {
    let starts = (0..frames.len().saturating_sub(1).max(1)).step_by(PAIRS_PER_FILE);
    starts.map(|start| &frames[start..frames.len().min(start + PAIRS_PER_FILE + 1)])
}

fn file_of(batch: &[u64]) -> String {
    format!("{NAME}-{}", files::short_hash(&format!("{batch:?}")))
}

fn differences(sampler: Sampler, pair: [(Moment, &[u8]); 2]) -> impl Iterator<Item = Mark> {
    let (mut detector, mut marks) = (Detector::new(sampler.size), Vec::new());
    for (moment, picture) in pair {
        detector.push(moment, picture, &mut marks);
    }
    detector.finish(&mut marks);
    marks.retain(|mark| mark.kind != MarkKind::Motion);
    marks.into_iter().map(move |mark| sampler.on_display(mark))
}
