//! Transcribes a range chunk by chunk, on several threads.
//!
//! Each chunk has a lock of its own, where other tracks have one for the whole track. So several
//! processes can transcribe one recording together, and each takes the others' chunks from the
//! cache.

use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::api::{self, Endpoint};
use super::chunks::{Chunk, ChunkSound};
use super::job::{Job, Transcribed};
use super::model::ModelName;
use super::recording::Recording;
use super::segment;
use super::sound::pcm::Readers;
use super::speaker::SpeakerAudio;
use super::voices::models::{self, VoiceModel};
use super::voices::turns;
use super::{merge, whisper};
use crate::media::time::Span;
use crate::system::cache::WorkLock;
use crate::system::{Context, Error, Result, cores, lock};

/// What turns sound into words.
#[derive(Clone, Copy)]
pub(super) enum Listener<'a> {
    Whisper(&'a ModelName),
    Api(&'a Endpoint),
}

/// `finished` gives a chunk that needs no more work. Any other is heard by `listener`, and saved in
/// the recording's chunks.
pub(super) fn run(
    job: &Job,
    listener: Listener,
    recording: &Recording,
    finished: &(dyn Fn(usize) -> Option<Chunk> + Sync),
) -> Result<Transcribed> {
    let work = Work {
        ctx: &recording.driver.ctx,
        job,
        listener,
        recording,
        finished,
        readers: Mutex::new(recording.readers()),
        state: Mutex::new(State {
            uncollected: recording.chunks.grid.candidates(job.span),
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
    listener: Listener<'a>,
    recording: &'a Recording<'a>,
    finished: &'a (dyn Fn(usize) -> Option<Chunk> + Sync),
    readers: Mutex<Readers<'a>>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The chunks before these are in `result`.
    uncollected: Range<usize>,
    result: Transcribed,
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
    /// Whether the segmenter has heard it, or there is nothing to hear.
    is_segmented: bool,
    _lock: WorkLock,
}

enum Next<'a> {
    Take(Claim, ChunkSound<'a>),
    /// Other threads or processes hold all the chunks that are left.
    Wait,
    Stop,
}

/// A chunk that may hold a voice.
type Voiced = (Claim, Vec<SpeakerAudio>);

impl<'a> Work<'a> {
    fn transcribe_all(&self, first: Voiced) -> Result<()> {
        let hints = self.job.hints;
        match self.listener {
            Listener::Api(endpoint) => {
                let send = |audio: &SpeakerAudio, _| endpoint.transcribe(self.ctx, hints, audio);
                // The first request goes alone: it shows whether the key is good, and what the
                // server needs.
                self.transcribe_one(first, send)?;
                if let Some(second) = self.next_with_voice(true) {
                    self.in_parallel(api::PARALLEL_REQUESTS, second, || send);
                }
            }
            Listener::Whisper(name) => {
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
        let is_segmented = claim.is_segmented;
        let merged = merge::merged(
            speakers
                .into_iter()
                .map(with_words)
                .collect::<Result<_>>()?,
        );
        self.recording.chunks.save(
            claim.chunk,
            &Chunk {
                is_segmented,
                ..merged
            },
        )?;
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
                Ok(Next::Take(mut claim, sound)) => match self.voices_in(&mut claim, sound) {
                    Ok(speakers) if speakers.is_empty() => {
                        let no_words = |_: &SpeakerAudio, _| Ok(Chunk::default());
                        self.note_failure(self.transcribe_one((claim, speakers), no_words));
                    }
                    Ok(speakers) => return Some((claim, speakers)),
                    Err(error) => self.note_failure(Err(error)),
                },
                Ok(Next::Wait) if waits => std::thread::sleep(Duration::from_millis(10)),
                Ok(Next::Wait | Next::Stop) => return None,
                Err(error) => self.note_failure(Err(error)),
            }
        }
    }

    /// The tracks and channels of a chunk that may hold a voice.
    fn voices_in(&self, claim: &mut Claim, sound: ChunkSound) -> Result<Vec<SpeakerAudio>> {
        let mut speakers = SpeakerAudio::audible(sound.start, sound.tracks);
        let may_have_voice = speakers.iter().any(|audio| !audio.voice.is_empty());
        // The segmenter finds distant speech that the detector misses, but noise is worth no download.
        if matches!(self.listener, Listener::Whisper(_))
            && (may_have_voice || !speakers.is_empty() && VoiceModel::Turns.is_at_hand(self.ctx))
            && let Ok(segmenter) = &*models::segmenter(self.ctx)?
        {
            // Where each has a channel, the lead-in would mix in the others.
            let lead_in = if speakers.len() == 1 {
                &sound.lead_in[..]
            } else {
                &[]
            };
            (speakers.iter_mut()).try_for_each(|audio| turns::find(segmenter, audio, lead_in))?;
        }
        claim.is_segmented = speakers.iter().all(|audio| audio.floor.is_some());
        speakers.retain(|audio| !audio.voice.is_empty());
        Ok(speakers)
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
            let is_wanted = || !chunks.is_outside(chunk, span) && (self.finished)(chunk).is_none();
            if !is_wanted() {
                continue;
            }
            // Whoever held the claim may have finished just now.
            let Some(held) = chunks.claim(chunk)?.filter(|_| is_wanted()) else {
                continue;
            };
            let sound = chunks.read(&mut lock(&self.readers), chunk)?;
            if chunks.is_outside(chunk, span) {
                continue;
            }
            let claim = Claim {
                chunk,
                is_segmented: false,
                _lock: held,
                remaining: state.in_progress + state.uncollected.end - chunk,
            };
            state.in_progress += 1;
            state.has_begun = true;
            return Ok(Next::Take(claim, sound));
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
            let is_cached = |&chunk: &usize| goes_on && (self.finished)(chunk).is_some();
            let next = state.uncollected.clone().find(is_cached);
            let (start, end) = (start_of(first), next.map_or(span.end, start_of));
            state.result.stopped_at.get_or_insert(start);
            state.result.leave_out(Span { start, end });
            state.uncollected.start = next.unwrap_or(state.uncollected.end);
            self.collect_finished(&mut state);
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
                let Some(mut done) = (self.finished)(chunk) else {
                    break;
                };
                state.result.doubts.add(&done, span);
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
