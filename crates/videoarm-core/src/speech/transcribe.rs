//! Transcribes a range chunk by chunk, on several threads.
//!
//! Each chunk has a lock of its own, where other tracks have one for the whole track. So several
//! processes can transcribe one recording together, and each takes the others' chunks from the
//! cache.

use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::api::{self, Endpoint};
use super::chunks::{Chunk, Chunks, Grid};
use super::doubts::Doubts;
use super::model::ModelName;
use super::recording::Recording;
use super::segment::{self, Segment};
use super::sound::pcm::{Readers, TrackSound};
use super::speaker::{Hints, SpeakerAudio};
use super::{merge, whisper};
use crate::media::Media;
use crate::media::probe::AudioTrack;
use crate::media::time::Span;
use crate::system::cache::WorkLock;
use crate::system::{Context, Error, Result, cores, lock};
use crate::track::Driver;

pub(crate) enum Engine {
    Whisper(ModelName),
    Api(Endpoint),
}

pub(crate) struct Job<'a> {
    pub(crate) media: &'a Media,
    /// The tracks to transcribe, the main one first.
    pub(crate) tracks: &'a [&'a AudioTrack],
    pub(crate) engine: &'a Engine,
    pub(crate) hints: Hints<'a>,
    pub(crate) span: Span,
    /// Takes what the cache has, with or without gaps, and transcribes nothing.
    pub(crate) only_cached: bool,
    /// It is called as the segments grow, and ends the job early by returning true.
    pub(crate) is_enough: &'a (dyn Fn(&[Segment]) -> bool + Sync),
}

/// What was transcribed of a range.
#[derive(Debug, Default)]
pub(crate) struct Transcribed {
    pub(crate) segments: Vec<Segment>,
    /// Where the work stopped short of the range's end, for the budget or because it had enough.
    pub(crate) stopped_at: Option<f64>,
    /// The longest stretch that may hold speech and was not transcribed.
    pub(crate) longest_unheard_seconds: f64,
    /// The language that most of the segments are in.
    pub(crate) language: Option<String>,
    /// False where the language is only the model's guess.
    pub(crate) is_language_sure: bool,
}

impl Transcribed {
    /// Notes a stretch that may hold speech and was not transcribed.
    pub(crate) fn leave_out(&mut self, stretch: Span) {
        self.longest_unheard_seconds = self.longest_unheard_seconds.max(stretch.length());
    }
}

pub(crate) fn run(ctx: &Context, job: &Job) -> Result<Transcribed> {
    let (chunk_seconds, model_key) = match job.engine {
        Engine::Whisper(name) => (whisper::WINDOW_SECONDS, name.key()?),
        Engine::Api(endpoint) => (api::CHUNK_SECONDS, endpoint.key()),
    };
    let grid = Grid::new(chunk_seconds, job.media.duration);
    let settings = format!("{model_key}\n{}", job.hints.prompt);
    let (driver, tracks) = (&Driver::new(ctx, job.media), job.tracks);
    let recording = &Recording {
        driver,
        tracks,
        chunks: Chunks::new(driver, grid, tracks, &settings, job.hints.language),
    };
    let work = Work {
        ctx: &driver.ctx,
        job,
        recording,
        readers: Mutex::new(recording.readers()),
        state: Mutex::new(State {
            uncollected: grid.candidates(job.span),
            ..State::default()
        }),
    };
    // A range that is cached or silent needs no model.
    if !job.only_cached
        && let Some(first) = work.next_with_voice(true)
    {
        work.note_failure(work.transcribe_all(first));
    }
    work.finish()
}

struct Work<'a> {
    ctx: &'a Context,
    job: &'a Job<'a>,
    recording: &'a Recording<'a>,
    readers: Mutex<Readers<'a>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The chunks before these are in `result`.
    uncollected: Range<usize>,
    result: Transcribed,
    doubts: Doubts,
    /// How many chunks this process is transcribing.
    in_progress: usize,
    has_begun: bool,
    /// The longest time that a chunk has taken, which predicts whether another fits the budget.
    slowest: Duration,
    failure: Option<Error>,
}

/// The lock on one chunk.
struct Claim {
    chunk: usize,
    /// How many chunks are left, including those in progress.
    remaining: usize,
    _lock: WorkLock,
}

enum Next<'a> {
    /// A chunk to transcribe, the time at which it starts, and its sound.
    Take(Claim, f64, Vec<TrackSound<'a>>),
    /// Other threads or processes hold all the chunks that are left.
    Wait,
    Stop,
}

/// A chunk that may hold a voice.
type Voiced = (Claim, Vec<SpeakerAudio>);

impl<'a> Work<'a> {
    fn transcribe_all(&self, first: Voiced) -> Result<()> {
        let hints = self.job.hints;
        match self.job.engine {
            Engine::Api(endpoint) => {
                let send = |audio: &SpeakerAudio, _| endpoint.transcribe(self.ctx, hints, audio);
                // The first request goes alone: it shows whether the key is good, and what the
                // server needs.
                self.transcribe_one(first, send)?;
                if let Some(second) = self.next_with_voice(true) {
                    self.in_parallel(api::PARALLEL_REQUESTS, second, || send);
                }
            }
            Engine::Whisper(name) => {
                let model = whisper::load(self.ctx, name, hints.language)?;
                let workers = model.parallel_sessions(cores());
                self.in_parallel(workers, first, || {
                    let mut worker = whisper::Worker::new(self.ctx, &model);
                    move |audio: &SpeakerAudio, remaining: usize| {
                        worker.threads = cores() / workers.min(remaining);
                        whisper::transcribe(&mut worker, self.recording, hints, audio)
                    }
                });
            }
        }
        Ok(())
    }

    /// Each thread gets its own function from `new_worker`, which is also told how many chunks
    /// remain.
    fn in_parallel<F>(&self, workers: usize, first: Voiced, new_worker: impl Fn() -> F + Sync)
    where
        F: FnMut(&SpeakerAudio, usize) -> Result<Chunk>,
    {
        let work = |mut first: Option<Voiced>| {
            // One thread stays to the end, in case a process that holds a chunk dies.
            let (mut worker, stays) = (new_worker(), first.is_some());
            while let Some(next) = first.take().or_else(|| self.next_with_voice(stays)) {
                self.note_failure(self.transcribe_one(next, &mut worker));
            }
        };
        std::thread::scope(|scope| {
            for _ in 1..workers {
                scope.spawn(|| work(None));
            }
            work(Some(first));
        });
    }

    fn transcribe_one(
        &self,
        (claim, mut speakers): Voiced,
        mut transcribe: impl FnMut(&SpeakerAudio, usize) -> Result<Chunk>,
    ) -> Result<()> {
        let started = Instant::now();
        // A recording with all its speech on one track or channel has no speakers to tell apart.
        if let [only] = speakers.as_mut_slice()
            && only.speaker.is_some()
            && only.speaker == self.recording.sole_speaker()?
        {
            only.speaker = None;
        }
        let with_words = |audio| transcribe(&audio, claim.remaining).map(|words| (audio, words));
        let merged = merge::merged(
            speakers
                .into_iter()
                .map(with_words)
                .collect::<Result<_>>()?,
        );
        self.recording.chunks.save(claim.chunk, &merged)?;
        let mut state = lock(&self.state);
        state.in_progress -= 1;
        state.slowest = state.slowest.max(started.elapsed());
        Ok(())
    }

    /// Keeps the first error, which stops every thread before its next chunk.
    fn note_failure(&self, outcome: Result<()>) {
        if let Err(error) = outcome {
            lock(&self.state).failure.get_or_insert(error);
        }
    }

    /// Claims chunks until one may hold a voice, and saves the silent ones on the way.
    fn next_with_voice(&self, waits: bool) -> Option<Voiced> {
        loop {
            let next = self.claim_next(&mut lock(&self.state));
            match next {
                Ok(Next::Take(claim, start, sounds)) => {
                    let voiced = (claim, SpeakerAudio::all_of(start, sounds));
                    if !voiced.1.is_empty() {
                        return Some(voiced);
                    }
                    self.note_failure(self.transcribe_one(voiced, |_, _| Ok(Chunk::default())));
                }
                Ok(Next::Wait) if waits => std::thread::sleep(Duration::from_millis(10)),
                Ok(Next::Wait | Next::Stop) => return None,
                Err(error) => self.note_failure(Err(error)),
            }
        }
    }

    fn claim_next(&self, state: &mut State) -> Result<Next<'a>> {
        let (chunks, span, budget) = (&self.recording.chunks, self.job.span, &self.ctx.budget);
        self.collect_finished(state);
        let would_end = Instant::now() + state.slowest;
        let is_late = budget.deadline().is_some_and(|end| would_end >= end);
        // Even a late run transcribes one chunk, so that repeating it always ends.
        if state.uncollected.is_empty()
            || state.failure.is_some()
            || budget.is_turn_over()
            || (is_late && state.has_begun)
            || (self.job.is_enough)(&state.result.segments)
        {
            return Ok(Next::Stop);
        }
        for chunk in state.uncollected.clone() {
            let is_wanted = || !chunks.is_outside(chunk, span) && chunks.load(chunk).is_none();
            if !is_wanted() {
                continue;
            }
            // Whoever held the claim may have finished just now.
            let Some(held) = chunks.claim(chunk)?.filter(|_| is_wanted()) else {
                continue;
            };
            let (start, sounds) = chunks.read(&mut lock(&self.readers), chunk)?;
            if chunks.is_outside(chunk, span) {
                continue;
            }
            let claim = Claim {
                chunk,
                _lock: held,
                remaining: state.in_progress + state.uncollected.end - chunk,
            };
            state.in_progress += 1;
            state.has_begun = true;
            return Ok(Next::Take(claim, start, sounds));
        }
        Ok(if is_late { Next::Stop } else { Next::Wait })
    }

    /// Collects the result and notes its gaps. Only a job that reads the cache alone looks past
    /// the first gap, since any other is run again from there.
    fn finish(&self) -> Result<Transcribed> {
        let (chunks, job, span) = (&self.recording.chunks, self.job, self.job.span);
        let mut state = std::mem::take(&mut *lock(&self.state));
        self.collect_finished(&mut state);
        if let Some(error) = state.failure.take_if(|error| !error.is_out_of_budget()) {
            return Err(error);
        }
        let start_of = |chunk| chunks.cut(chunk).unwrap_or(0.0).clamp(span.start, span.end);
        while let Some(first) = state.uncollected.next() {
            let goes_on = job.only_cached && !(job.is_enough)(&state.result.segments);
            let is_cached = |&chunk: &usize| goes_on && chunks.load(chunk).is_some();
            let next = state.uncollected.clone().find(is_cached);
            let (start, end) = (start_of(first), next.map_or(span.end, start_of));
            state.result.stopped_at.get_or_insert(start);
            state.result.leave_out(Span { start, end });
            state.uncollected.start = next.unwrap_or(state.uncollected.end);
            self.collect_finished(&mut state);
        }
        state.doubts.warn(self.ctx);
        if chunks.is_damaged() {
            let warning = "some of the sound is damaged, so words may be missing";
            self.ctx.warn(warning);
        }
        let language = segment::main_language(&state.result.segments).or(job.hints.language);
        state.result.language = language.map(String::from);
        Ok(state.result)
    }

    /// Takes finished chunks from the cache, in order, up to the first that is missing.
    fn collect_finished(&self, state: &mut State) {
        let (chunks, span) = (&self.recording.chunks, self.job.span);
        while let Some(chunk) = state.uncollected.clone().next()
            && !(self.job.is_enough)(&state.result.segments)
        {
            if !chunks.is_outside(chunk, span) {
                let Some(mut done) = chunks.load(chunk) else {
                    break;
                };
                state.doubts.add(done.doubts, done.wordless, span);
                (done.segments).retain(|segment| segment.overlaps(span.start, span.end));
                state.result.segments.extend(done.segments);
                state.result.is_language_sure |= done.is_language_sure;
            }
            state.uncollected.start += 1;
        }
        let all = chunks.grid.candidates(span);
        let fraction = (state.uncollected.start - all.start) as f64 / all.len() as f64;
        self.ctx.progress.update("transcribing", Some(fraction));
    }
}
