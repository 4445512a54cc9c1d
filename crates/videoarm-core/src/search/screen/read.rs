//! Searches what a video shows: first the sweep, from coarse to fine, and then every frame, the
//! likeliest stretches first. The order decides only what a stopped search knows.

use std::time::Instant;

use super::known::{KnownScreens, Likelihood};
use super::plan::Plan;
use crate::media::time::Span;
use crate::ocr::{Language, Readings, Run, lines_at};
use crate::search::matcher::Query;
use crate::system::{Error, Result};
use crate::track::{Driver, Frames, finished, pieces, sweep};

/// A coarse pass reads each frame alone, which the last pass cannot use. So after the first, one
/// that holds a larger part of the sweep than this is left out.
const MIN_COARSE_STRIDE: usize = 16;
/// With this much time for each of the sweep's frames, all are read in time and no coarse pass is
/// needed.
const AMPLE_SECONDS_PER_FRAME: f64 = 1.0;

/// Runs OCR on as much of `span` as the budget allows. Gives the hits in all the text that is
/// cached by then, or without a query the text itself.
pub(crate) fn read_screens(
    driver: &Driver,
    span: Span,
    query: Option<&Query>,
    language: &Language,
    quick: bool,
) -> Result<KnownScreens> {
    let mut work = Work {
        plan: Plan::new(driver, driver.frames(span)?)?,
        readings: Readings::new(driver, None, language)?,
    };
    let look_up = |work: &Work| KnownScreens::of(&work.plan, &work.readings, query, quick);
    let mut known = look_up(&work);
    if known.coverage.is_complete {
        return Ok(known);
    }
    work.readings.check(&driver.ctx)?;
    if !known.is_swept {
        let passes = work.passes(driver);
        finished((driver.doing("sweeping the screen")).run_passes(&mut work.readings, &passes))?;
        known = look_up(&work);
    }
    if known.is_swept && !quick && driver.check().is_ok() {
        finished(work.fill_in(&driver.doing("reading the screen"), &known.unfinished))?;
        known = look_up(&work);
    }
    Ok(known)
}

struct Work<'a> {
    plan: Plan<'a>,
    readings: Readings<'a>,
}

impl Work<'_> {
    /// The sweep's frames, from coarse to fine.
    fn passes(&self, driver: &Driver) -> Vec<Vec<Run>> {
        let plan = &self.plan;
        let frames = plan.coarse_frames(&plan.range);
        let seconds_left = |deadline: Instant| {
            deadline
                .saturating_duration_since(Instant::now())
                .as_secs_f64()
        };
        let is_short_of_time = (driver.ctx.budget.deadline()).is_some_and(|deadline| {
            seconds_left(deadline) < AMPLE_SECONDS_PER_FRAME * frames.len() as f64
        });
        let is_worth_it = |(number, pass): &(usize, sweep::SweepPass)| {
            is_short_of_time
                && pass.stride > 1
                && (*number == 0 || pass.stride >= MIN_COARSE_STRIDE)
        };
        let coarse = sweep::passes(plan.index, &plan.sweep, &plan.range)
            .into_iter()
            .enumerate();
        let alone = |frames: Vec<u64>| {
            frames
                .into_iter()
                .map(|frame| Run::Separate(vec![frame]))
                .collect()
        };
        let coarse = coarse
            .filter(is_worth_it)
            .map(|(_, pass)| alone(pass.frames));
        coarse.chain([plan.runs_of(&frames)]).collect()
    }

    fn fill_in(&mut self, driver: &Driver, unfinished: &[(Frames, Likelihood)]) -> Result<()> {
        let mut done = 0;
        for step in self.likeliest_first(driver, unfinished) {
            let part = driver.part(done..done + step.len(), unfinished.len());
            let windows = Vec::from_iter(step.iter().map(|piece| self.plan.window_of(piece)));
            // A piece at either end of the range can reach into a section that lies outside it.
            let swept = windows
                .iter()
                .flat_map(|window| pieces::within(&self.plan.sweep, window));
            let sections = self.plan.runs_of(&Vec::from_iter(swept.copied()));
            part.part(0..0, 1).run(&mut self.readings, &sections)?;
            let runs: Result<Vec<_>> = windows
                .into_iter()
                .map(|window| self.run_through(window))
                .collect();
            part.run(&mut self.readings, &runs?)?;
            done += step.len();
        }
        Ok(())
    }

    fn run_through(&self, frames: Frames) -> Result<Run> {
        let with_lines = |&frame: &u64| {
            let section = self.readings.get(&Run::Separate(self.plan.run_of(frame)));
            let section =
                section.ok_or_else(|| Error::internal("the sweep's text was not kept"))?;
            Ok((frame, lines_at(&section, frame)))
        };
        let known = pieces::within(&self.plan.sweep, &frames)
            .iter()
            .map(with_lines);
        Ok(Run::Unbroken {
            known: known.collect::<Result<_>>()?,
            frames,
        })
    }

    /// Orders the work in steps: first the pieces with a hit, to make its times exact, and then
    /// whole blocks, by their likeliest piece.
    fn likeliest_first(
        &self,
        driver: &Driver,
        unfinished: &[(Frames, Likelihood)],
    ) -> Vec<Vec<Frames>> {
        let index = self.plan.index;
        let likelihood_of = |piece: &Frames| {
            let place = unfinished.partition_point(|(other, _)| other.start() < piece.start());
            unfinished[place].1
        };
        let all = Vec::from_iter(unfinished.iter().map(|(piece, _)| piece.clone()));
        let mut blocks = pieces::blocks(index, &all);
        if !driver.has_deadline() || blocks.len() == 1 {
            return blocks.into_iter().map(<[Frames]>::to_vec).collect();
        }
        blocks.sort_by_key(|block| block.iter().map(likelihood_of).min());
        let goes_first = |piece: &Frames| {
            likelihood_of(piece) == Likelihood::Hit && pieces::has_near_keyframe(index, piece)
        };
        let split = |block: &&[Frames]| block.iter().cloned().partition::<Vec<_>, _>(goes_first);
        let (first, later): (Vec<_>, Vec<_>) = blocks.iter().map(split).unzip();
        first.into_iter().chain(later).collect()
    }
}
