//! Searches one range of one video: the sweep, the frames between, and a closer look at the best.
//!
//! The closer look needs the vision tower, which takes longer to load than a whole later query. So
//! it is left to the searches that load it anyway: the one that indexes, and one for an image. A
//! short range within a video is looked at closely throughout.

use super::choose;
use super::index::{Fate, PictureIndex};
use super::indexing::{Indexing, Step};
use super::moments::{self, Sample};
use super::query::{PictureOptions, Query};
use crate::media::time::Span;
use crate::media::{FrameIndex, Media};
use crate::pace::Pace;
use crate::scenes::pieces::Frames;
use crate::scenes::{coverage, sweep};
use crate::system::{Context, Result};

/// A match that scores less is weak.
pub(crate) const WEAK_SCORE: f64 = 0.5;
/// A score is the logistic of a strength over this, so that strong matches still differ.
const SCORE_SOFTNESS: f64 = 4.0;
/// Weak moments are given only to make up this many.
const MIN_MOMENTS: usize = 5;
/// Neighbouring frames whose vectors have a smaller cosine show different things.
const SAME_SHOT_COSINE: f32 = 0.8;
const SWEEP_SPACING_SECONDS: f64 = 10.0;
const CLOSER_MOMENTS: usize = 3;
const CLOSER_SECONDS: f64 = 2.0;
/// A moment weaker than this will not be mended by the frame next to it.
const MIN_CLOSER_STRENGTH: f32 = -5.0;
const MAX_SHORT_RANGE_SECONDS: f64 = 60.0;

/// What is asked of the pictures.
pub(crate) struct PictureSearch<'a> {
    pub options: &'a PictureOptions,
    /// Unused where the options name an image.
    pub words: &'a str,
    pub span: Span,
    /// Only the sweep is embedded. What earlier searches embedded still counts.
    pub quick: bool,
}

/// One appearance of what was looked for.
pub(crate) struct Moment {
    pub span: Span,
    pub frame: u64,
    /// From 0 to 1.
    pub score: f64,
}

pub(crate) struct Sighted {
    /// The best first.
    pub moments: Vec<Moment>,
    /// How many frames of the range the model has seen.
    pub embedded: usize,
    /// The longest stretch with no frame that was embedded, or looks like one that was.
    pub max_gap_seconds: f64,
    pub is_complete: bool,
}

impl PictureSearch<'_> {
    /// Open the file with [`Media::open_for`].
    pub fn run(&self, ctx: &Context, media: &Media) -> Result<Sighted> {
        let (_, frames) = media.video()?;
        let range = frames.frame_at(self.span.start)..=frames.frame_at(self.span.end);
        let (query, pace) = (self.options.query(ctx, self.words)?, Pace::new(ctx));
        let mut indexing = Indexing::new(&pace, media, &query);
        let outcome = sweep(&pace, &mut indexing, frames, &range).and_then(|()| match self.quick {
            true => Ok(()),
            false => self.refine(&mut indexing, &query, frames, &range),
        });
        let is_complete = match outcome {
            Err(error) if !error.is_out_of_budget() => return Err(error),
            outcome => outcome.is_ok(),
        };

        let samples = samples(&indexing.index, &query, &range);
        let fates = indexing.index.fates.range(range.clone());
        let seen = samples.iter().map(|sample| sample.frame..=sample.frame);
        Ok(Sighted {
            moments: self.moments(&samples, frames),
            embedded: (fates.filter(|(_, fate)| matches!(fate, Fate::Embedded(_)))).count(),
            max_gap_seconds: coverage::max_gap_seconds(frames, &range, seen),
            is_complete,
        })
    }

    fn refine(
        &self,
        indexing: &mut Indexing,
        query: &Query,
        frames: &FrameIndex,
        range: &Frames,
    ) -> Result<()> {
        let candidates = choose::candidates(frames, range);
        let is_a_part = *range != (0..=frames.last_frame());
        if is_a_part && self.span.length() <= MAX_SHORT_RANGE_SECONDS {
            return indexing.add(&candidates, Step::CloserLook);
        }
        indexing.add(&candidates, Step::Fill)?;
        if !indexing.index.owes_closer_look && self.options.like().is_none() {
            return Ok(());
        }
        // A better frame moves its moment's centre, so this climbs until none is better.
        loop {
            let samples = samples(&indexing.index, query, range);
            let peaks = moments::peaks(&samples).into_iter().take(CLOSER_MOMENTS);
            let mut centres = Vec::from_iter(peaks.map(|peak| samples[peak.best]));
            centres.retain(|centre| centre.strength >= MIN_CLOSER_STRENGTH);
            let mut near = indexing.missing(&candidates, Step::CloserLook);
            near.retain(|&frame| {
                let distance =
                    |centre: &Sample| frames.time_of(centre.frame) - frames.time_of(frame);
                centres
                    .iter()
                    .any(|centre| distance(centre).abs() <= CLOSER_SECONDS)
            });
            if near.is_empty() {
                return indexing.settle_closer_look();
            }
            indexing.add(&near, Step::CloserLook)?;
        }
    }

    /// A moment reaches half way to the samples on either side of it.
    fn moments(&self, samples: &[Sample], frames: &FrameIndex) -> Vec<Moment> {
        let boundary_before = |place: usize| match place {
            0 => self.span.start,
            _ if place == samples.len() => self.span.end,
            _ => frames.time_of(samples[place - 1].frame.midpoint(samples[place].frame) + 1),
        };
        let moment = |peak: moments::Peak| {
            let best = samples[peak.best];
            let score = 1.0 / (1.0 + (-f64::from(best.strength) / SCORE_SOFTNESS).exp());
            Moment {
                span: Span {
                    start: boundary_before(*peak.samples.start()),
                    end: boundary_before(peak.samples.end() + 1),
                },
                frame: best.frame,
                score: (score * 1000.0).round() / 1000.0,
            }
        };
        let mut moments = Vec::from_iter(moments::peaks(samples).into_iter().map(moment));
        let firm = moments.partition_point(|moment| moment.score >= WEAK_SCORE);
        moments.truncate(firm.max(MIN_MOMENTS));
        moments
    }
}

/// From coarse to fine. The first pass is made whatever the budget, where it is cheap, so that a
/// stopped run has covered the range.
fn sweep(pace: &Pace, indexing: &mut Indexing, frames: &FrameIndex, range: &Frames) -> Result<()> {
    let passes = sweep::passes(frames, &sweep::frames(frames, SWEEP_SPACING_SECONDS), range);
    let mut passes = Vec::from_iter(passes.into_iter().map(|pass| pass.frames));
    passes.retain(|pass| !pass.is_empty());
    let Some((first, others)) = passes.split_first() else {
        return indexing.add(&[*range.start()], Step::Sweep);
    };
    match first.iter().all(|&frame| frames.is_keyframe(frame)) {
        true => pace.to_the_end(|| indexing.add(first, Step::Sweep))?,
        false => indexing.add(first, Step::Sweep)?,
    }
    (others.iter()).try_for_each(|pass| indexing.add(pass, Step::Sweep))
}

/// The frames of `range` that have a vector, in order.
fn samples(index: &PictureIndex, query: &Query, range: &Frames) -> Vec<Sample> {
    let cosine = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let strength = |(vector, thumbnail): (&Vec<f32>, _)| {
        query.strength(cosine(vector, &query.vector), thumbnail)
    };
    let strengths = Vec::from_iter(index.vectors.iter().zip(&index.thumbnails).map(strength));
    let mut previous = None;
    let sample = |(&frame, fate): (&u64, &Fate)| {
        let place = fate.place()?;
        let differs = |other: usize| {
            other != place
                && cosine(&index.vectors[other], &index.vectors[place]) < SAME_SHOT_COSINE
        };
        Some(Sample {
            frame,
            strength: strengths[place],
            follows_cut: previous.replace(place).is_some_and(differs),
        })
    };
    index
        .fates
        .range(range.clone())
        .filter_map(sample)
        .collect()
}
