//! Searches what a video shows: first the sweep, from coarse to fine, and then every scene, the
//! likeliest stretches first. The order decides only what a stopped search knows.

use super::known::{KnownScreens, Likelihood};
use super::plan::Plan;
use crate::media::time::Span;
use crate::ocr::{Group, Language, Reader, Wanted};
use crate::scenes::changes::Changes;
use crate::scenes::detect::mark::Mark;
use crate::search::matcher::Query;
use crate::system::Result;
use crate::track::{Driver, Frames, finished, pieces, sweep};

/// A pass that holds fewer than one in this many of the sweep's frames reads each alone. In its
/// group it could share lines with the others, but all of those would have to be decoded first.
const MAX_GROUPED_STRIDE: usize = 4;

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
        reader: Reader::new(driver, None, language),
    };
    let look_up = |work: &Work| KnownScreens::of(&work.plan, &work.reader, query, quick);
    let mut known = look_up(&work);
    if known.coverage.is_complete {
        return Ok(known);
    }
    // A missing tesseract is better reported now than after minutes of scanning.
    work.reader.check(&driver.ctx)?;
    if !known.is_swept {
        let passes = work.passes();
        finished((driver.doing("sweeping the screen")).run_passes(&mut work.reader, &passes))?;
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
    reader: Reader<'a>,
}

impl Work<'_> {
    /// The sweep's frames, from coarse to fine.
    fn passes(&self) -> Vec<Vec<Wanted>> {
        let plan = &self.plan;
        let alone = |&frame: &u64| Wanted::all_of(Group::of(vec![frame]));
        let wanted = |(number, pass): (usize, sweep::SweepPass)| {
            let is_alone = pass.stride > MAX_GROUPED_STRIDE || number == 0 && pass.stride > 1;
            let mut wanted = match is_alone {
                true => Vec::from_iter(pass.frames.iter().map(alone)),
                false => self.in_sections(&pass.frames),
            };
            if pass.stride == 1 && pass.frames.is_empty() {
                wanted.extend(plan.coarse_frames(&plan.range).iter().map(alone));
            }
            wanted
        };
        let passes = sweep::passes(plan.index, &plan.sweep, &plan.range);
        passes.into_iter().enumerate().map(wanted).collect()
    }

    fn in_sections(&self, frames: &[u64]) -> Vec<Wanted> {
        let groups = self.plan.sections.iter().map(|section| &section.group);
        let wanted = |group: &Group| {
            let is_wanted = |frame: &u64| frames.binary_search(frame).is_ok();
            Wanted {
                frames: group.frames.iter().copied().filter(is_wanted).collect(),
                group: group.clone(),
            }
        };
        groups.map(wanted).collect()
    }

    /// Scans a few pieces, reads their scenes, and goes on to the next few.
    fn fill_in(&mut self, driver: &Driver, unfinished: &[(Frames, Likelihood)]) -> Result<()> {
        let mut done = 0;
        for step in self.likeliest_first(driver, unfinished) {
            // In progress reports, scanning is the first half of a step and OCR the second.
            let part = driver.part(done..done + step.len(), unfinished.len());
            let is_scanned = |piece: &Frames| driver.scanned::<Mark>(&Changes, piece).is_some();
            let (scanned, rest): (Vec<_>, Vec<_>) = step.iter().cloned().partition(is_scanned);
            // What an earlier run scanned is read first: only then does it show in a reply.
            self.read_scenes(&part.part(0..0, 2), &scanned)?;
            part.part(0..1, 2).scan(&Changes, &rest)?;
            self.read_scenes(&part.part(1..2, 2), &rest)?;
            done += step.len();
        }
        Ok(())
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

    fn read_scenes(&mut self, driver: &Driver, pieces: &[Frames]) -> Result<()> {
        let mut wanted = Vec::new();
        for section in &self.plan.sections {
            let is_own = |piece: &&Frames| section.pieces.contains(piece);
            let mut own = pieces.iter().filter(is_own).peekable();
            if own.peek().is_some()
                && let Some(swept) = self.reader.screens(&section.group)
            {
                let fine = own.filter_map(|piece| self.plan.fine_plan(piece, &swept));
                wanted.extend(fine.flat_map(|fine| fine.wanted));
            }
        }
        driver.run(&mut self.reader, &wanted)
    }
}
