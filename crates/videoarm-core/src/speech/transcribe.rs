//! Hears a range chunk by chunk, on several threads, and never one that is cached or that
//! another command is hearing.

use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::api::{self, Endpoint};
use super::chunks::{Chunk, Chunks, Grid};
use super::doubts::Doubts;
use super::model::ModelName;
use super::piece::{Hints, Piece};
use super::recording::Recording;
use super::segment::{self, Segment};
use super::sound::pcm::Reader;
use super::sound::separate::TrackSound;
use super::{merge, whisper};
use crate::media::Media;
use crate::media::probe::AudioTrack;
use crate::media::time::Span;
use crate::system::cache::WorkLock;
use crate::system::{Context, Error, Result, cores, lock};
use crate::track::Driver;

pub enum Engine {
    Whisper(ModelName),
    Api(Endpoint),
}

pub struct Job<'a> {
    pub media: &'a Media,
    /// The main one first.
    pub tracks: &'a [&'a AudioTrack],
    pub engine: &'a Engine,
    pub language: Option<&'a str>,
    pub prompt: &'a str,
    pub span: Span,
    /// Takes what the cache has, gaps or not, and hears nothing.
    pub only_cached: bool,
    /// Asked as the segments grow; true ends the job early.
    pub is_enough: &'a (dyn Fn(&[Segment]) -> bool + Sync),
}

#[derive(Debug, Default)]
pub struct Heard {
    pub segments: Vec<Segment>,
    /// Where the job stopped short of the span's end, for the budget or because it had enough.
    pub stopped_at: Option<f64>,
    pub longest_unheard_seconds: f64,
    /// The one that most of the segments are in.
    pub language: Option<String>,
    /// False where the language is only the model's guess.
    pub is_language_settled: bool,
}

pub fn run(ctx: &Context, job: &Job) -> Result<Heard> {
    let (chunk_seconds, listener) = match job.engine {
        Engine::Whisper(name) => (whisper::WINDOW_SECONDS, name.key()?),
        Engine::Api(endpoint) => (api::CHUNK_SECONDS, endpoint.key()),
    };
    let grid = Grid::new(chunk_seconds, job.media.duration);
    let settings = format!("{listener}\n{}", job.prompt);
    let driver = &Driver::new(ctx, job.media);
    let ctx = &driver.ctx;
    let chunks = &Chunks::new(driver, grid, job.tracks, &settings, job.language);
    let work = Work {
        ctx,
        job,
        chunks,
        recording: Recording {
            ctx,
            media: job.media,
            tracks: job.tracks,
            chunks,
        },
        state: Mutex::new(State {
            readers: (job.tracks.iter())
                .map(|track| Reader::new(ctx, job.media, track))
                .collect(),
            ungathered: grid.candidates(job.span),
            heard: Heard::default(),
            doubts: Doubts::default(),
            in_hand: 0,
            has_begun: false,
            slowest: Duration::ZERO,
            failure: None,
        }),
    };
    // A range that is cached or silent needs no model.
    if !job.only_cached
        && let Some(first) = work.next_with_voice(true)
    {
        work.hear_all(first)
            .unwrap_or_else(|error| work.fail(error));
    }

    let mut state = lock(&work.state);
    work.gather(&mut state);
    if let Some(error) = state
        .failure
        .take()
        .filter(|error| !error.is_out_of_budget())
    {
        return Err(error);
    }
    let unheard = work.gather_past_gaps(&mut state);
    state.doubts.warn(ctx);
    if chunks.is_damaged() {
        ctx.warn("some of the sound is damaged, so words may be missing");
    }
    let mut heard = std::mem::take(&mut state.heard);
    heard.stopped_at = unheard.first().map(|gap| gap.start);
    heard.longest_unheard_seconds = unheard.iter().map(|gap| gap.length()).fold(0.0, f64::max);
    let language = segment::main_language(&heard.segments).or(job.language);
    heard.language = language.map(String::from);
    Ok(heard)
}

struct Work<'a> {
    ctx: &'a Context,
    job: &'a Job<'a>,
    chunks: &'a Chunks<'a>,
    recording: Recording<'a>,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    readers: Vec<Reader<'a>>,
    /// The chunks before these are in `heard`.
    ungathered: Range<usize>,
    heard: Heard,
    doubts: Doubts,
    in_hand: usize,
    has_begun: bool,
    slowest: Duration,
    failure: Option<Error>,
}

/// The right to hear one chunk.
struct Claim {
    chunk: usize,
    /// How many chunks are left, those being heard included.
    remaining: usize,
    _lock: WorkLock,
}

enum Offer<'a> {
    /// With the time at which the sound starts.
    Take(Claim, f64, Vec<TrackSound<'a>>),
    /// What is left is in other hands.
    Wait,
    Stop,
}

/// A chunk that may hold a voice.
type Voiced = (Claim, Vec<Piece>);

impl<'a> Work<'a> {
    fn hear_all(&self, first: Voiced) -> Result<()> {
        let Job {
            language, prompt, ..
        } = *self.job;
        let hints = Hints { language, prompt };
        match self.job.engine {
            Engine::Api(endpoint) => {
                let hear = |piece: &Piece, _| endpoint.hear(self.ctx, hints, piece);
                // The first alone: it shows whether the key is good, and what the server needs.
                self.hear_one(first, hear)?;
                if let Some(second) = self.next_with_voice(true) {
                    self.share(api::PARALLEL_REQUESTS, second, || hear);
                }
            }
            Engine::Whisper(name) => {
                let model = whisper::load(self.ctx, name, language)?;
                let workers = model.listeners(cores());
                self.share(workers, first, || {
                    let mut listener = whisper::Listener::new(&model, &self.recording, hints);
                    move |piece: &Piece, remaining: usize| {
                        listener.hear(piece, cores() / workers.min(remaining))
                    }
                });
            }
        }
        Ok(())
    }

    fn share<Hear>(&self, workers: usize, first: Voiced, listener: impl Fn() -> Hear + Sync)
    where
        Hear: FnMut(&Piece, usize) -> Result<Chunk>,
    {
        let work = |mut first: Option<Voiced>| {
            // One thread stays to the end, in case a command that holds a chunk dies.
            let (mut hear, stays) = (listener(), first.is_some());
            while let Some(next) = first.take().or_else(|| self.next_with_voice(stays)) {
                self.hear_one(next, &mut hear)
                    .unwrap_or_else(|error| self.fail(error));
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..workers {
                scope.spawn(|| work(None));
            }
            work(Some(first));
        });
    }

    fn hear_one(
        &self,
        (claim, mut pieces): Voiced,
        mut hear: impl FnMut(&Piece, usize) -> Result<Chunk>,
    ) -> Result<()> {
        let started = Instant::now();
        // A recording with all its speech on one track or channel has no speakers to tell apart.
        if let [only] = pieces.as_mut_slice()
            && only.speaker.is_some()
            && only.speaker == self.recording.sole_speaker()?
        {
            only.speaker = None;
        }
        let mut heard = Vec::new();
        for piece in pieces {
            let chunk = hear(&piece, claim.remaining)?;
            heard.push((piece, chunk));
        }
        self.chunks.save(claim.chunk, &merge::merged(heard))?;
        let mut state = lock(&self.state);
        state.in_hand -= 1;
        state.slowest = state.slowest.max(started.elapsed());
        Ok(())
    }

    fn fail(&self, error: Error) {
        lock(&self.state).failure.get_or_insert(error);
    }

    fn next_with_voice(&self, waits: bool) -> Option<Voiced> {
        loop {
            let offer = self.offer(&mut lock(&self.state));
            match offer {
                Ok(Offer::Take(claim, start, sounds)) => {
                    let pieces = Piece::all_of(start, sounds);
                    if !pieces.is_empty() {
                        return Some((claim, pieces));
                    }
                    let saved = self.hear_one((claim, pieces), |_, _| Ok(Chunk::default()));
                    saved.unwrap_or_else(|error| self.fail(error));
                }
                Ok(Offer::Wait) if waits => std::thread::sleep(Duration::from_millis(10)),
                Ok(Offer::Wait | Offer::Stop) => return None,
                Err(error) => self.fail(error),
            }
        }
    }

    fn offer(&self, state: &mut State<'a>) -> Result<Offer<'a>> {
        let (chunks, span) = (self.chunks, self.job.span);
        self.gather(state);
        let would_end = Instant::now() + state.slowest;
        let is_late = self
            .ctx
            .budget
            .deadline()
            .is_some_and(|deadline| would_end >= deadline);
        // Even a late run hears one chunk, so that repeating it always ends.
        if state.ungathered.is_empty()
            || state.failure.is_some()
            || self.ctx.budget.is_turn_over()
            || (is_late && state.has_begun)
            || (self.job.is_enough)(&state.heard.segments)
        {
            return Ok(Offer::Stop);
        }
        for chunk in state.ungathered.clone() {
            let is_wanted = || !chunks.is_outside(chunk, span) && chunks.load(chunk).is_none();
            if !is_wanted() {
                continue;
            }
            // Whoever held the claim may have finished just now.
            let Some(held) = chunks.claim(chunk)?.filter(|_| is_wanted()) else {
                continue;
            };
            let (start, sounds) = chunks.read(&mut state.readers, chunk)?;
            if chunks.is_outside(chunk, span) {
                continue;
            }
            let claim = Claim {
                chunk,
                _lock: held,
                remaining: state.in_hand + state.ungathered.end - chunk,
            };
            state.in_hand += 1;
            state.has_begun = true;
            return Ok(Offer::Take(claim, start, sounds));
        }
        Ok(if is_late { Offer::Stop } else { Offer::Wait })
    }

    /// Gives the stretches that stay unheard. Only a job that reads the cache alone looks past the
    /// first: any other is run again from there.
    fn gather_past_gaps(&self, state: &mut State) -> Vec<Span> {
        let (chunks, span) = (self.chunks, self.job.span);
        let start_of = |chunk| chunks.cut(chunk).unwrap_or(0.0).clamp(span.start, span.end);
        let mut gaps = Vec::new();
        while let Some(first) = state.ungathered.clone().next() {
            let goes_on = self.job.only_cached && !(self.job.is_enough)(&state.heard.segments);
            let is_heard = |&chunk: &usize| goes_on && chunks.load(chunk).is_some();
            let next = state.ungathered.clone().skip(1).find(is_heard);
            gaps.push(Span {
                start: start_of(first),
                end: next.map_or(span.end, start_of),
            });
            state.ungathered.start = next.unwrap_or(state.ungathered.end);
            self.gather(state);
        }
        gaps
    }

    /// Takes finished chunks from the cache, in order, as far as there is no gap.
    fn gather(&self, state: &mut State) {
        let span = self.job.span;
        while let Some(chunk) = state.ungathered.clone().next() {
            if (self.job.is_enough)(&state.heard.segments) {
                break;
            }
            if !self.chunks.is_outside(chunk, span) {
                let Some(heard) = self.chunks.load(chunk) else {
                    break;
                };
                state.doubts.add(heard.doubts, heard.wordless, span);
                let segments = heard.segments.into_iter();
                state
                    .heard
                    .segments
                    .extend(segments.filter(|segment| segment.overlaps(span.start, span.end)));
                state.heard.is_language_settled |= heard.is_language_sure;
            }
            state.ungathered.start += 1;
        }
        let all = self.chunks.grid.candidates(span);
        let fraction = (state.ungathered.start - all.start) as f64 / all.len() as f64;
        self.ctx.progress.update("transcribing", Some(fraction));
    }
}
