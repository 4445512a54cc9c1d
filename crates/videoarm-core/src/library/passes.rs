//! Searches a library in two passes: every file's sweep, and then each in full, the likeliest first.
//!
//! One file is open at a time, in a context of its own, so descriptors and memory do not grow with
//! the library. A file that another process is searching goes to the end of the pass.

use std::sync::Arc;

use super::claim::{self, Claim, FileWork};
use super::findings::{Findings, Placed};
use super::list::{Library, Skipped};
use super::ranking::Ranking;
use crate::registry::REGISTERED;
use crate::search::{self, Found, Search};
use crate::source::Source;
use crate::system::{Code, Context, Error, Message, Progress, Result};
use crate::track::{Turn, take_turns};

/// A sweep gets an equal share of the time that is left, but at least this one: stopping and
/// resuming has a cost.
const MIN_SHARE_OF_BUDGET: f64 = 0.125;
/// These errors would be the same for every file, so they end the search.
const FATAL_CODES: [Code; 8] = [
    Code::Usage,
    Code::DiskFull,
    Code::ProgramMissing,
    Code::ProgramOutdated,
    Code::OcrLanguageMissing,
    Code::ModelNotFound,
    Code::BadModel,
    Code::ApiNotConfigured,
];

/// The result of a search of a library. Videos go by their places in [`Library::videos`].
pub struct LibraryFound {
    /// The best first.
    pub hits: Vec<(usize, Placed)>,
    /// The videos that were searched, wholly or in part, in order.
    pub findings: Vec<(usize, Findings)>,
    /// The videos of which the budget let nothing be searched.
    pub not_reached: Vec<usize>,
    /// The files that could not be listed or read.
    pub skipped: Vec<Skipped>,
    /// Each with the video that it is about.
    pub warnings: Vec<(usize, Message)>,
}

impl LibraryFound {
    /// False where the budget ended the search. The same call goes on from there.
    pub fn is_complete(&self) -> bool {
        self.not_reached.is_empty() && self.findings.iter().all(|(_, one)| one.is_complete)
    }
}

impl Library {
    /// The best `limit` hits of all the videos. Past the budget it still goes on until it has
    /// added something to the cache, so that repeating it always ends.
    pub fn find(&self, ctx: &Context, search: &Search, limit: usize) -> Result<LibraryFound> {
        search.prepare(ctx)?;
        let mut run = Run {
            ctx,
            videos: &self.videos,
            search,
            work_name: claim::name_of(ctx, search),
            limit,
            states: Vec::from_iter(self.videos.iter().map(|_| State::NotReached)),
            ranking: Ranking::new(limit),
        };
        // Without a deadline nobody sees a partial result, so a sweep would be wasted.
        if search.quick || ctx.budget.deadline().is_some() {
            run.pass(true, (0..self.videos.len()).collect())?;
        }
        if !search.quick {
            run.pass(false, run.likeliest_unfinished())?;
        }
        Ok(run.finish(self.skipped.clone()))
    }
}

enum State {
    NotReached,
    Searched {
        findings: Findings,
        warnings: Vec<Message>,
    },
    Failed(Error),
}

struct Run<'a> {
    ctx: &'a Context,
    videos: &'a [Source],
    search: &'a Search,
    work_name: String,
    limit: usize,
    states: Vec<State>,
    ranking: Ranking,
}

impl Run<'_> {
    fn pass(&mut self, quick: bool, videos: Vec<usize>) -> Result<()> {
        let (count, whole) = (videos.len(), self.ctx);
        let share = if quick { MIN_SHARE_OF_BUDGET } else { 1.0 };
        // It waits for a file only once other processes hold all the files that are left.
        let mut postponed_in_a_row = 0;
        let jobs = videos.into_iter().map(|video| (video, share));
        take_turns(whole, jobs, |ctx, &video, waiting| {
            if whole.budget.is_turn_over() {
                return Ok(Turn::Finished);
            }
            let mut ctx = ctx.apart();
            ctx.progress = Arc::new(OneOfMany {
                all: whole.progress.clone(),
                number: count - waiting,
                count,
            });
            let turn = self.turn(&ctx, video, quick, postponed_in_a_row > waiting);
            if whole.cache.adopt_changes(&ctx.cache) || matches!(turn, Ok(Turn::OutOfTime)) {
                whole.budget.note_progress();
            }
            postponed_in_a_row = match turn {
                Ok(Turn::Postponed) => postponed_in_a_row + 1,
                _ => 0,
            };
            turn
        })
    }

    fn turn(&mut self, ctx: &Context, video: usize, quick: bool, waits: bool) -> Result<Turn> {
        let source = &self.videos[video];
        let work = FileWork::of(ctx, source, &self.work_name)?;
        // For a file that is fully cached, a full search costs no more than the sweep.
        let was_done = work.is_done();
        let quick = quick && (self.search.quick || !was_done);
        let search = |quick| {
            let search = Search {
                quick,
                ..self.search.clone()
            };
            match self.search.quick {
                true => search::find(ctx, source, &search, REGISTERED),
                false => search::find_provisionally(ctx, source, &search, REGISTERED),
            }
        };
        let attempt = || -> Result<Option<(Found, bool)>> {
            let claim = (!was_done).then(|| work.claim(ctx, quick, waits));
            let claim = claim.transpose()?;
            if matches!(claim, Some(Claim::Theirs)) {
                return Ok(None);
            }
            let (mut found, mut quick) = (search(quick)?, quick);
            // If the sweep left no gap, as with captions, the full search is free and need not
            // wait.
            if quick && !self.search.quick && leaves_no_gap(&found) {
                (found, quick) = (search(false)?, false);
            }
            if found.is_complete && !quick && !was_done {
                work.note_done()?;
            }
            Ok(Some((found, quick == self.search.quick)))
        };
        match attempt() {
            Ok(Some((found, is_last_pass))) => Ok(self.take_in(ctx, video, found, is_last_pass)),
            Ok(None) => Ok(Turn::Postponed),
            Err(error) if error.is_out_of_budget() => Ok(Turn::OutOfTime),
            // Its programs were ended, which is no fault of the file.
            Err(_) if ctx.budget.canceller().is_cancelled() => Ok(Turn::OutOfTime),
            Err(error) if is_fatal(&error, source) => Err(error),
            Err(error) => {
                self.ranking.settle(video, Vec::new());
                self.states[video] = State::Failed(ctx.cache.check_files().err().unwrap_or(error));
                Ok(Turn::Finished)
            }
        }
    }

    fn take_in(&mut self, ctx: &Context, video: usize, found: Found, is_last_pass: bool) -> Turn {
        let (mut findings, hits) = Findings::of(found, self.limit);
        let turn = Turn::finished_if(findings.is_complete);
        findings.is_complete &= is_last_pass;
        let warnings = ctx.warnings();
        if !is_last_pass {
            let has_gaps = |one: &&mut search::Searched| one.max_gap_seconds > 0.0;
            (findings.searched.iter_mut().filter(has_gaps)).for_each(|one| one.complete = false);
        }
        match findings.is_complete {
            true => self.ranking.settle(video, hits),
            false => self.ranking.set_provisional(video, hits),
        }
        self.states[video] = State::Searched { findings, warnings };
        turn
    }

    fn likeliest_unfinished(&self) -> Vec<usize> {
        let is_unfinished = |&video: &usize| match &self.states[video] {
            State::NotReached => true,
            State::Searched { findings, .. } => !findings.is_complete,
            State::Failed(_) => false,
        };
        let mut videos = Vec::from_iter((0..self.videos.len()).filter(is_unfinished));
        let score = |&video: &usize| self.ranking.best_provisional_score(video);
        videos.sort_by(|a, b| score(b).total_cmp(&score(a)));
        videos
    }

    fn finish(self, skipped: Vec<Skipped>) -> LibraryFound {
        let mut found = LibraryFound {
            hits: self.ranking.finish(),
            findings: Vec::new(),
            not_reached: Vec::new(),
            skipped,
            warnings: Vec::new(),
        };
        for (video, state) in self.states.into_iter().enumerate() {
            match state {
                State::NotReached => found.not_reached.push(video),
                State::Searched { findings, warnings } => {
                    found.findings.push((video, findings));
                    (found.warnings).extend(warnings.into_iter().map(|text| (video, text)));
                }
                State::Failed(error) => {
                    let source = self.videos[video].clone();
                    found.skipped.push(Skipped { source, error });
                }
            }
        }
        found
    }
}

fn leaves_no_gap(found: &Found) -> bool {
    let is_whole = |one: &search::Searched| one.complete && one.max_gap_seconds == 0.0;
    found.is_complete && found.searched.iter().all(is_whole)
}

/// Whether the error would recur for every file. A local file needs the network only for a model or
/// an endpoint, which the next file would need too.
fn is_fatal(error: &Error, source: &Source) -> bool {
    FATAL_CODES.contains(&error.code)
        || error.code == Code::Network && matches!(source, Source::File(_))
}

/// Shows one file's progress as part of the pass's.
struct OneOfMany {
    all: Arc<dyn Progress>,
    /// From 1.
    number: usize,
    count: usize,
}

impl Progress for OneOfMany {
    fn update(&self, step: &str, fraction: Option<f64>) {
        let Self { number, count, .. } = *self;
        let done = ((number - 1) as f64 + fraction.unwrap_or(0.0)) / count as f64;
        (self.all).update(&format!("video {number} of {count}, {step}"), Some(done));
    }

    fn running(&self, command_line: &str) {
        self.all.running(command_line);
    }

    fn announce(&self, message: &str) {
        self.all.announce(message);
    }
}
