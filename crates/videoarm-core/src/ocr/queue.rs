//! Keeps a tesseract process busy on each core while more lines are being found.
//!
//! A line reads the same whatever it is sent with, so lines are shared out purely by their cost.

use std::collections::{HashSet, VecDeque};
use std::thread::{Scope, ScopedJoinHandle};

use super::cutout::Cutout;
use super::group::Original;
use super::language::Language;
use super::readings::Readings;
use super::strip::Strip;
use super::tesseract;
use super::words::Reading;
use crate::system::{Context, Error, Result, cores};
use crate::track::{Driver, finished};

/// In the units of [`cost_of`]: a few seconds' work, against a fifth of one to start a process.
const COST_PER_PROCESS: usize = 2500;
/// Less than this is not worth starting another process for.
const MIN_COST_PER_PROCESS: usize = 150;
/// A process that is cut off loses its work. So it gets this much for each second until the cutoff,
/// which takes about a third of that time on a busy machine.
const COST_PER_SECOND_LEFT: f64 = 100.0;
/// What tesseract spends on a line however short it is.
const COST_PER_LINE: usize = 3;
/// In pixels, from the top of the tallest letter to the bottom of the lowest.
const MIN_LEGIBLE_HEIGHT: usize = 7;
/// In heights: about fifteen letters.
const LONG_LINE: usize = 10;

type Job = Vec<(Original, Cutout)>;
type Texts = Vec<(Original, Reading)>;

pub(super) struct Queue<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    driver: &'env Driver<'env>,
    store: &'env Readings<'env>,
    language: &'env Language,
    waiting: Job,
    waiting_cost: usize,
    running: VecDeque<ScopedJoinHandle<'scope, Result<Texts>>>,
    /// The originals that are waiting or being read.
    pending: HashSet<Original>,
}

impl<'scope, 'env> Queue<'scope, 'env> {
    pub(crate) fn new(
        scope: &'scope Scope<'scope, 'env>,
        driver: &'env Driver<'env>,
        store: &'env Readings<'env>,
        language: &'env Language,
    ) -> Self {
        Self {
            scope,
            driver,
            store,
            language,
            waiting: Vec::new(),
            waiting_cost: 0,
            running: VecDeque::new(),
            pending: HashSet::new(),
        }
    }

    /// Whether the line has neither been read nor queued.
    pub(crate) fn lacks(&self, original: Original) -> bool {
        !self.pending.contains(&original) && self.store.text(original).is_none()
    }

    /// Fails with "out of budget" when it is time to [finish](Self::finish).
    pub(crate) fn push(&mut self, original: Original, cutout: Cutout) -> Result<()> {
        self.pending.insert(original);
        self.waiting_cost += cost_of(&cutout);
        self.waiting.push((original, cutout));
        let left = self.driver.ctx.budget.time_to_cutoff();
        let fitting = left.map_or(f64::MAX, |left| left.as_secs_f64() * COST_PER_SECOND_LEFT);
        if self.waiting_cost < (fitting as usize).clamp(MIN_COST_PER_PROCESS, COST_PER_PROCESS) {
            return Ok(());
        }
        self.make_room()?;
        self.waiting_cost = 0;
        let job = std::mem::take(&mut self.waiting);
        self.start(job);
        self.driver.check()
    }

    /// Reads and saves all that was pushed, or what it can before the cutoff.
    pub(crate) fn finish(mut self) -> Result<()> {
        let count = (self.waiting_cost / MIN_COST_PER_PROCESS).clamp(1, cores());
        let mut lines = std::mem::take(&mut self.waiting);
        // Dealt out from the costliest down, which gives each process about the same.
        lines.sort_by_key(|(_, cutout)| std::cmp::Reverse(cost_of(cutout)));
        let mut jobs: Vec<Job> = (0..count).map(|_| Vec::new()).collect();
        for (place, line) in lines.into_iter().enumerate() {
            jobs[place % count].push(line);
        }
        for job in jobs.into_iter().filter(|job| !job.is_empty()) {
            self.make_room()?;
            if !self.driver.ctx.budget.must_abort() {
                self.start(job);
            }
        }
        while !self.running.is_empty() {
            self.save_one()?;
        }
        match self.pending.is_empty() {
            true => Ok(()),
            false => Err(Error::out_of_budget()),
        }
    }

    fn start(&mut self, job: Job) {
        let (ctx, language) = (&self.driver.ctx, self.language);
        (self.running).push_back(self.scope.spawn(move || read(ctx, job, language)));
    }

    fn make_room(&mut self) -> Result<()> {
        match self.running.len() >= cores() {
            true => self.save_one(),
            false => Ok(()),
        }
    }

    /// Takes a job that has ended, or else waits for the oldest. The lines of one that was cut off
    /// stay pending.
    fn save_one(&mut self) -> Result<()> {
        let ended = self.running.iter().position(ScopedJoinHandle::is_finished);
        let Some(job) = self.running.remove(ended.unwrap_or(0)) else {
            return Ok(());
        };
        let texts = (job.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        let saved = texts.and_then(|texts| {
            for (original, _) in &texts {
                self.pending.remove(original);
            }
            self.store.save_texts(texts)
        });
        finished(saved).map(drop)
    }
}

/// Tesseract scales every line to one height, so its time goes by width over height.
fn cost_of(cutout: &Cutout) -> usize {
    COST_PER_LINE + cutout.text.width / cutout.text.height
}

/// A short word can be low for want of tall letters. A long line this low only gives nonsense.
fn is_too_small(cutout: &Cutout) -> bool {
    cutout.text.height < MIN_LEGIBLE_HEIGHT && cutout.text.width >= LONG_LINE * cutout.text.height
}

fn read(ctx: &Context, job: Job, language: &Language) -> Result<Texts> {
    let (mut texts, mut originals, mut strips) = (Vec::new(), Vec::new(), Vec::new());
    for (original, cutout) in job {
        match Strip::of(&cutout.pixels, cutout.text) {
            Some(_) if is_too_small(&cutout) => {
                let (text, is_doubtful) = (String::new(), true);
                texts.push((original, Reading { text, is_doubtful }));
            }
            Some(strip) => {
                originals.push(original);
                strips.push(strip);
            }
            None => texts.push((original, Reading::default())),
        }
    }
    if !strips.is_empty() {
        let read = tesseract::read(ctx, &strips, language)?;
        texts.extend(originals.into_iter().zip(read));
    }
    Ok(texts)
}
