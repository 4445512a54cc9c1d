//! Hears a range chunk by chunk, on several threads, and never one that is cached or that
//! another command is hearing.

use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::api::{self, Endpoint};
use super::chunks::{Chunk, Grid, Store};
use super::model::{self, ModelName};
use super::pcm::{self, Reader};
use super::voice::Voice;
use super::{Segment, whisper};
use crate::media::Media;
use crate::media::time::Span;
use crate::system::cache::WorkLock;
use crate::system::{Context, Error, Result, cores, lock};

/// More warnings than this would crowd the words out of a reply.
const MAX_DOUBTS: usize = 4;

pub enum Engine {
    Whisper(ModelName),
    Api(Endpoint),
}

pub struct Job<'a> {
    pub media: &'a Media,
    pub stream_index: usize,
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
    pub language: Option<String>,
    /// False where the language is only a guess from a chunk or two.
    pub is_language_settled: bool,
}

/// A chunk's sound, on its way to a listener.
pub(super) struct Piece {
    /// On the player's clock.
    pub start: f64,
    pub samples: Vec<f32>,
    pub voice: Voice,
    /// How many chunks are left, those being heard included.
    pub remaining: usize,
}

impl Piece {
    pub fn seconds(&self) -> f64 {
        pcm::seconds(self.samples.len())
    }

    /// A segment from times within the piece. It never reaches into a neighbour, so that a run
    /// that goes on from a cut neither loses nor repeats it.
    pub fn segment(&self, start: f64, end: f64, text: &str) -> Segment {
        let start = start.min(self.seconds() - 0.01).max(0.0);
        let end = end.max(start + 0.01).min(self.seconds());
        Segment::new(self.start + start, self.start + end, text)
    }
}

/// What a listener needs besides the sound.
pub(super) struct Setting<'a> {
    pub ctx: &'a Context,
    pub store: &'a Store<'a>,
    pub prompt: &'a str,
}

pub fn run(ctx: &Context, job: &Job) -> Result<Heard> {
    let (chunk_seconds, listener) = match job.engine {
        Engine::Whisper(name) => (whisper::WINDOW_SECONDS, name.key()?),
        Engine::Api(endpoint) => (api::CHUNK_SECONDS, endpoint.key()),
    };
    let grid = Grid::new(chunk_seconds, job.media.duration);
    let settings = format!("{listener}\n{}", job.prompt);
    let store = &Store::new(
        &job.media.cache,
        grid,
        job.stream_index,
        &settings,
        job.language,
    );
    let work = Work {
        ctx,
        job,
        store,
        state: Mutex::new(State {
            reader: Reader::new(ctx, job.media, job.stream_index),
            ungathered: grid.candidates(job.span),
            heard: Heard::default(),
            doubts: Vec::new(),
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
        let setting = Setting {
            ctx,
            store,
            prompt: job.prompt,
        };
        work.hear_all(first, &setting)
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
    state.doubts.dedup();
    state
        .doubts
        .iter()
        .take(MAX_DOUBTS)
        .for_each(|doubt| ctx.warn(doubt));
    if state.doubts.len() > MAX_DOUBTS {
        ctx.warn(format!(
            "{} more places are doubtful too",
            state.doubts.len() - MAX_DOUBTS
        ));
    }
    let mut heard = std::mem::take(&mut state.heard);
    heard.stopped_at = unheard.first().map(|gap| gap.start);
    heard.longest_unheard_seconds = unheard.iter().map(|gap| gap.length()).fold(0.0, f64::max);
    let settled = store.language();
    heard.is_language_settled = settled.is_some();
    heard.language = settled.or(heard.language);
    Ok(heard)
}

struct Work<'a> {
    ctx: &'a Context,
    job: &'a Job<'a>,
    store: &'a Store<'a>,
    state: Mutex<State<'a>>,
}

struct State<'a> {
    reader: Reader<'a>,
    /// The chunks before these are in `heard`.
    ungathered: Range<usize>,
    heard: Heard,
    doubts: Vec<String>,
    in_hand: usize,
    has_begun: bool,
    slowest: Duration,
    failure: Option<Error>,
}

/// The right to hear one chunk.
struct Claim {
    chunk: usize,
    _lock: WorkLock,
}

enum Offer {
    Take(Claim, Piece),
    /// What is left is in other hands.
    Wait,
    Stop,
}

impl Work<'_> {
    fn hear_all(&self, first: (Claim, Piece), setting: &Setting) -> Result<()> {
        match self.job.engine {
            Engine::Api(endpoint) => {
                let hear = |piece: &Piece| endpoint.hear(setting, piece);
                // The first alone: it settles the language, and shows whether the key is good.
                self.hear_one(first, hear)?;
                if let Some(second) = self.next_with_voice(true) {
                    self.share(api::PARALLEL_REQUESTS, second, || hear);
                }
            }
            Engine::Whisper(name) => {
                let fetched = model::fetch(self.ctx, name)?;
                let model = whisper::load(&fetched.path, self.job.language)?;
                let workers = model.listeners(cores());
                self.share(workers, first, || {
                    let mut listener = whisper::Listener::new(&model);
                    move |piece: &Piece| {
                        listener.hear(setting, piece, cores() / workers.min(piece.remaining))
                    }
                });
            }
        }
        Ok(())
    }

    fn share<Hear>(&self, workers: usize, first: (Claim, Piece), listener: impl Fn() -> Hear + Sync)
    where
        Hear: FnMut(&Piece) -> Result<Chunk>,
    {
        let work = |mut first: Option<(Claim, Piece)>| {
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
        (claim, piece): (Claim, Piece),
        hear: impl FnOnce(&Piece) -> Result<Chunk>,
    ) -> Result<()> {
        let started = Instant::now();
        self.store.save(claim.chunk, &hear(&piece)?)?;
        let mut state = lock(&self.state);
        state.in_hand -= 1;
        state.slowest = state.slowest.max(started.elapsed());
        Ok(())
    }

    fn fail(&self, error: Error) {
        lock(&self.state).failure.get_or_insert(error);
    }

    fn next_with_voice(&self, waits: bool) -> Option<(Claim, Piece)> {
        loop {
            let offer = self.offer(&mut lock(&self.state));
            match offer {
                Ok(Offer::Take(claim, mut piece)) => {
                    piece.voice = Voice::of(&piece.samples);
                    if !piece.voice.is_empty() {
                        return Some((claim, piece));
                    }
                    let saved = self.hear_one((claim, piece), |_| Ok(Chunk::default()));
                    saved.unwrap_or_else(|error| self.fail(error));
                }
                Ok(Offer::Wait) if waits => std::thread::sleep(Duration::from_millis(10)),
                Ok(Offer::Wait | Offer::Stop) => return None,
                Err(error) => self.fail(error),
            }
        }
    }

    fn offer(&self, state: &mut State) -> Result<Offer> {
        let (store, span) = (self.store, self.job.span);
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
            || (is_late && state.has_begun)
            || (self.job.is_enough)(&state.heard.segments)
        {
            return Ok(Offer::Stop);
        }
        for chunk in state.ungathered.clone() {
            let is_wanted = || !store.is_outside(chunk, span) && store.load(chunk).is_none();
            if !is_wanted() {
                continue;
            }
            // Whoever held the claim may have finished just now.
            let Some(held) = store.claim(chunk)?.filter(|_| is_wanted()) else {
                continue;
            };
            let (start, samples) = store.read(self.ctx, &mut state.reader, chunk)?;
            if store.is_outside(chunk, span) {
                continue;
            }
            let piece = Piece {
                start,
                samples,
                voice: Voice::default(),
                remaining: state.in_hand + state.ungathered.end - chunk,
            };
            state.in_hand += 1;
            state.has_begun = true;
            return Ok(Offer::Take(Claim { chunk, _lock: held }, piece));
        }
        Ok(if is_late { Offer::Stop } else { Offer::Wait })
    }

    /// Gives the stretches that stay unheard. Only a job that reads the cache alone looks past the
    /// first: any other is run again from there.
    fn gather_past_gaps(&self, state: &mut State) -> Vec<Span> {
        let (store, span) = (self.store, self.job.span);
        let start_of = |chunk| store.cut(chunk).unwrap_or(0.0).clamp(span.start, span.end);
        let mut gaps = Vec::new();
        while let Some(first) = state.ungathered.clone().next() {
            let goes_on = self.job.only_cached && !(self.job.is_enough)(&state.heard.segments);
            let is_heard = |&chunk: &usize| goes_on && store.load(chunk).is_some();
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
            if !self.store.is_outside(chunk, span) {
                let Some(heard) = self.store.load(chunk) else {
                    break;
                };
                state.doubts.extend(heard.doubts);
                let segments = heard.segments.into_iter();
                state
                    .heard
                    .segments
                    .extend(segments.filter(|segment| segment.overlaps(span.start, span.end)));
                state.heard.language = state.heard.language.take().or(heard.language);
            }
            state.ungathered.start += 1;
        }
        let all = self.store.grid.candidates(span);
        let fraction = (state.ungathered.start - all.start) as f64 / all.len() as f64;
        self.ctx.progress.update("transcribing", Some(fraction));
    }
}
