//! Searches what a video shows: first the sweep, from coarse to fine, and then every scene, the
//! likeliest stretches first. The order decides only what a stopped search knows.

use super::looks::Plan;
use super::query::Query;
use super::survey::{Promise, ScreenText, Survey};
use crate::media::Media;
use crate::ocr::{Group, Language, Reader, Wanted};
use crate::pace::{Pace, until_out_of_budget};
use crate::scenes::pieces::{self, Frames};
use crate::scenes::{scan, sweep};
use crate::system::{Context, Result};

/// A pass that holds fewer than one in this many of the sweep's frames reads each alone. In its
/// group it could share lines with the others, but all of those would have to be decoded first.
const MAX_GROUPED_STRIDE: usize = 4;

/// The text of the frames that a search would read.
pub(crate) struct ScreenTexts {
    /// In order.
    pub screens: Vec<ScreenText>,
    pub max_gap_seconds: f64,
    pub is_complete: bool,
}

/// Does the work of a search, and gives the text itself.
pub(crate) fn screen_texts(
    ctx: &Context,
    media: &Media,
    range: Frames,
    language: &Language,
    quick: bool,
) -> Result<ScreenTexts> {
    let (survey, is_complete) = search(ctx, media, range, None, language, quick)?;
    Ok(ScreenTexts {
        screens: survey.texts,
        max_gap_seconds: survey.max_gap_seconds,
        is_complete,
    })
}

/// Does as much as the budget allows, and searches all that has been read so far. Also says
/// whether the work is complete.
pub(super) fn search(
    ctx: &Context,
    media: &Media,
    range: Frames,
    query: Option<&Query>,
    language: &Language,
    quick: bool,
) -> Result<(Survey, bool)> {
    let work = Work {
        pace: Pace::new(ctx),
        plan: Plan::new(media, range)?,
        reader: Reader::new(media, None, language),
    };
    let survey = || Survey::of(&work.plan, &work.reader, query, quick);
    let is_complete = |known: &Survey| match quick {
        true => known.is_swept,
        false => known.unfinished.is_empty(),
    };
    let mut known = survey();
    if !is_complete(&known) {
        // Better now than after minutes of scanning.
        work.reader.check(ctx)?;
        if !known.is_swept {
            until_out_of_budget(work.sweep())?;
            known = survey();
        }
        if known.is_swept && !quick && work.pace.check().is_ok() {
            until_out_of_budget(work.fill_in(&known.unfinished))?;
            known = survey();
        }
    }
    let is_complete = is_complete(&known);
    Ok((known, is_complete))
}

struct Work<'a> {
    pace: Pace<'a>,
    plan: Plan<'a>,
    reader: Reader<'a>,
}

impl Work<'_> {
    fn sweep(&self) -> Result<()> {
        let (pace, plan) = (&self.pace, &self.plan);
        let mut passes = sweep::passes(plan.index, &plan.sweep, &plan.range);
        if !pace.has_deadline() {
            passes.drain(..passes.len() - 1);
        }
        let show = |done| pace.ctx.progress.update("sweeping the screen", Some(done));
        let alone = |&frame: &u64| Wanted::all_of(Group::of(vec![frame]));
        for (number, pass) in passes.iter().enumerate() {
            let is_first = number == 0;
            let is_alone = pass.stride > MAX_GROUPED_STRIDE || is_first && pass.stride > 1;
            let mut wanted = match is_alone {
                true => Vec::from_iter(pass.frames.iter().map(alone)),
                false => self.in_sections(&pass.frames),
            };
            if pass.stride == 1 && pass.frames.is_empty() {
                wanted.extend(plan.coarse_frames(&plan.range).iter().map(alone));
            }
            let read = || self.reader.read(pace, &wanted, &show);
            // The first pass is small, and makes sure that a stopped run has covered the range.
            match is_first {
                true => pace.to_the_end(read)?,
                false => read()?,
            }
        }
        Ok(())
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
    fn fill_in(&self, unfinished: &[(Frames, Promise)]) -> Result<()> {
        let mut done = 0;
        for step in self.likeliest_first(unfinished) {
            // Scanning is taken for the first half of a step, and reading for the second.
            let show = |share: f64| {
                let pieces = done as f64 + share * step.len() as f64;
                let share = pieces / unfinished.len() as f64;
                (self.pace.ctx.progress).update("reading the screen", Some(share));
            };
            let (scanned, rest): (Vec<Frames>, Vec<Frames>) = (step.iter().cloned())
                .partition(|piece| scan::marks(self.plan.media, piece).is_some());
            // What an earlier run scanned is read first: only then does it show in a reply.
            self.read_scenes(&scanned, &|_| show(0.0))?;
            scan::scan(&self.pace, self.plan.media, &rest, &|s| show(s / 2.0))?;
            self.read_scenes(&rest, &|share| show(0.5 + share / 2.0))?;
            done += step.len();
        }
        Ok(())
    }

    /// The pieces with a hit, whose times are then exact; then whole blocks, by their best piece.
    fn likeliest_first(&self, unfinished: &[(Frames, Promise)]) -> Vec<Vec<Frames>> {
        let index = self.plan.index;
        let promise_of = |piece: &Frames| {
            let place = unfinished.partition_point(|(other, _)| other.start() < piece.start());
            unfinished[place].1
        };
        let all = Vec::from_iter(unfinished.iter().map(|(piece, _)| piece.clone()));
        let mut blocks = pieces::blocks(index, &all);
        if !self.pace.has_deadline() || blocks.len() == 1 {
            return blocks.into_iter().map(<[Frames]>::to_vec).collect();
        }
        blocks.sort_by_key(|block| block.iter().map(promise_of).min());
        let goes_first = |piece: &Frames| {
            promise_of(piece) == Promise::Hit && pieces::has_near_keyframe(index, piece)
        };
        let split = |block: &&[Frames]| block.iter().cloned().partition::<Vec<_>, _>(goes_first);
        let (first, later): (Vec<_>, Vec<_>) = blocks.iter().map(split).unzip();
        first.into_iter().chain(later).collect()
    }

    fn read_scenes(&self, pieces: &[Frames], show_progress: &dyn Fn(f64)) -> Result<()> {
        let mut wanted = Vec::new();
        for section in &self.plan.sections {
            let mut own = pieces
                .iter()
                .filter(|p| section.pieces.contains(p))
                .peekable();
            if own.peek().is_some()
                && let Some(swept) = self.reader.screens(&section.group)
            {
                let fine = own.filter_map(|piece| self.plan.fine_looks(piece, &swept));
                wanted.extend(fine.flat_map(|fine| fine.wanted));
            }
        }
        self.reader.read(&self.pace, &wanted, show_progress)
    }
}
