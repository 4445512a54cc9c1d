//! Searches one range of one video. It embeds the sweep's frames, fills in between them, and then
//! *refines* the best moments by embedding the skipped frames around them.
//!
//! Refining needs the vision tower, which takes longer to load than a whole later query. So only
//! the searches that load it anyway refine: the one that indexes, and one for an image. A short
//! range within a video is refined throughout.

use super::choose;
use super::index::{Decision, PictureIndex};
use super::indexing::{Indexing, Step};
use super::moments::{self, Sample};
use super::query::{PictureOptions, Query};
use crate::media::FrameIndex;
use crate::media::time::Span;
use crate::system::Result;
use crate::track::{Coverage, Driver, Frames, Track, finished, sweep};

/// A match that scores less is weak.
pub(crate) const WEAK_SCORE: f64 = 0.5;
/// A score is the logistic of a strength over this, so that strong matches still differ.
const SCORE_SOFTNESS: f64 = 4.0;
/// Weak moments are listed only where there would otherwise be fewer than this many.
const MIN_MOMENTS: usize = 5;
/// Neighbouring frames whose vectors have a smaller cosine show different things.
const SAME_SHOT_COSINE: f32 = 0.8;
const SWEEP_SPACING_SECONDS: f64 = 10.0;
const REFINED_MOMENTS: usize = 3;
const REFINE_SECONDS: f64 = 2.0;
/// A weaker moment is not refined, as a neighbouring frame will not turn it into a match.
const MIN_REFINED_STRENGTH: f32 = -5.0;
const MAX_SHORT_RANGE_SECONDS: f64 = 60.0;

/// One appearance of what was looked for.
pub(crate) struct PictureHit {
    pub(crate) span: Span,
    pub(crate) frame: u64,
    /// From 0 to 1.
    pub(crate) score: f64,
}

pub(crate) struct Ranked {
    /// The best first.
    pub(crate) moments: Vec<PictureHit>,
    /// How many frames of the range the model has seen.
    pub(crate) embedded: usize,
    /// A frame counts as examined if it was embedded, or looks like one that was.
    pub(crate) coverage: Coverage,
}

/// Finds what `words` describe, or the image that the options name. A `quick` search embeds only
/// the sweep's frames, but still uses what earlier searches embedded.
pub(crate) fn search(
    driver: &Driver,
    options: &PictureOptions,
    words: &str,
    span: Span,
    quick: bool,
) -> Result<Ranked> {
    let (frames, range) = (driver.index()?, driver.frames(span)?);
    let query = options.query(&driver.ctx, words)?;
    let mut indexing = Indexing::new(driver, &query);
    let is_complete = finished(sweep(driver, &mut indexing, &range))?
        && (quick || finished(fill_and_refine(driver, &mut indexing, &query, span))?);

    let samples = samples(&indexing.index, &query, &range);
    let decisions = indexing.index.decisions.range(range.clone());
    let embedded = decisions.filter(|(_, one)| matches!(one, Decision::Embedded(_)));
    let seen = Vec::from_iter(samples.iter().map(|sample| sample.frame..=sample.frame));
    Ok(Ranked {
        moments: moments_of(&samples, frames, span),
        embedded: embedded.count(),
        coverage: Coverage {
            // A model's low score is no proof that a thing is absent.
            examined: Vec::new(),
            ..Coverage::of(frames, &range, &seen, is_complete)
        },
    })
}

fn fill_and_refine(
    driver: &Driver,
    indexing: &mut Indexing,
    query: &Query,
    span: Span,
) -> Result<()> {
    let (frames, range) = (driver.index()?, &driver.frames(span)?);
    let candidates = choose::candidates(frames, range);
    let is_a_part = *range != (0..=frames.last_frame());
    if is_a_part && span.length() <= MAX_SHORT_RANGE_SECONDS {
        indexing.step = Step::Refine;
        return driver.run(indexing, &candidates);
    }
    indexing.step = Step::Fill;
    driver.run(indexing, &candidates)?;
    if !indexing.index.needs_refining && !query.is_an_image() {
        return Ok(());
    }
    indexing.step = Step::Refine;
    // A better frame moves its moment's centre, so this climbs until none is better.
    loop {
        let samples = samples(&indexing.index, query, range);
        let peaks = moments::peaks(&samples).into_iter().take(REFINED_MOMENTS);
        let mut centres = Vec::from_iter(peaks.map(|peak| samples[peak.best]));
        centres.retain(|centre| centre.strength >= MIN_REFINED_STRENGTH);
        let is_near = |&frame: &u64| {
            let distance = |centre: &Sample| frames.time_of(centre.frame) - frames.time_of(frame);
            (centres.iter()).any(|centre| distance(centre).abs() <= REFINE_SECONDS)
        };
        let mut near = candidates.clone();
        near.retain(|frame| !indexing.is_done(frame) && is_near(frame));
        if near.is_empty() {
            return indexing.mark_refined(driver);
        }
        driver.run(indexing, &near)?;
    }
}

/// A moment reaches half way to the samples on either side of it.
fn moments_of(samples: &[Sample], frames: &FrameIndex, span: Span) -> Vec<PictureHit> {
    let boundary_before = |place: usize| match place {
        0 => span.start,
        _ if place == samples.len() => span.end,
        _ => frames.time_of(samples[place - 1].frame.midpoint(samples[place].frame) + 1),
    };
    let moment = |peak: moments::Peak| {
        let best = samples[peak.best];
        let score = 1.0 / (1.0 + (-f64::from(best.strength) / SCORE_SOFTNESS).exp());
        PictureHit {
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

/// Makes every pass even without a deadline, because their order decides which frames are embedded.
fn sweep(driver: &Driver, indexing: &mut Indexing, range: &Frames) -> Result<()> {
    let frames = driver.index()?;
    let passes = sweep::passes(frames, &sweep::frames(frames, SWEEP_SPACING_SECONDS), range);
    let mut passes = Vec::from_iter(passes.into_iter().map(|pass| pass.frames));
    passes.retain(|pass| !pass.is_empty());
    let Some((first, others)) = passes.split_first() else {
        return driver.run(indexing, &[*range.start()]);
    };
    driver.first_pass().run(indexing, first)?;
    (others.iter()).try_for_each(|pass| driver.run(indexing, pass))
}

/// The frames of `range` that have a vector, in order.
fn samples(index: &PictureIndex, query: &Query, range: &Frames) -> Vec<Sample> {
    let cosine = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let strength = |(vector, thumbnail): (&Vec<f32>, _)| {
        query.strength(cosine(vector, &query.vector), thumbnail)
    };
    let strengths = Vec::from_iter(index.vectors.iter().zip(&index.thumbnails).map(strength));
    let mut previous = None;
    let sample = |(&frame, decision): (&u64, &Decision)| {
        let place = decision.place()?;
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
    Vec::from_iter(index.decisions.range(range.clone()).filter_map(sample))
}
