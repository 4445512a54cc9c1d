//! The steps of a transcript: a first hearing, a second where it is worth its cost, and the names
//! of the speakers. Each has its own place in the cache.

use std::time::{Duration, Instant};

use super::chunks::{Chunk, Chunks, Grid};
use super::job::{Engine, Job, SecondHearing, Speakers, Transcribed};
use super::model::ModelName;
use super::recording::Recording;
use super::voices::models::VoiceModel;
use super::voices::names;
use super::work::{self, Listener};
use super::{api, second_hearing, whisper};
use crate::media::time::Span;
use crate::message;
use crate::system::{Context, Result};
use crate::track::Driver;

/// With less time left, another round would only repeat its set-up.
const MIN_ROUND: Duration = Duration::from_secs(2);

pub(crate) fn run(ctx: &Context, job: &Job) -> Result<Transcribed> {
    let mut words = round(ctx, job)?;
    // A round leaves time for steps that may not need it.
    while has_later_steps(ctx, job)
        && words.stopped_at.is_some()
        && !(job.is_enough)(&words.segments)
        && ctx
            .budget
            .deadline()
            .is_some_and(|end| end > Instant::now() + MIN_ROUND)
        && !ctx.budget.is_spent()
    {
        let more = round(ctx, job)?;
        if more.stopped_at.is_some() && more.stopped_at <= words.stopped_at {
            break;
        }
        words = more;
    }
    if let Some(start) = words.stopped_at.filter(|_| !job.only_cached) {
        words.leave_out(Span { start, ..job.span });
    }
    words.doubts.warn(ctx);
    if matches!(job.engine, Engine::Auto(_, None)) && words.doubts.is_worth_a_better_model() {
        ctx.warn(message!(
            "much of this speech is doubtful; after <@setup> model turbo (1.6 GB), it is heard again"
        ));
    }
    Ok(words)
}

fn has_later_steps(ctx: &Context, job: &Job) -> bool {
    let hears_again = matches!(job.engine, Engine::Auto(_, Some(_)))
        && job.second_hearing == SecondHearing::AsNeeded;
    let names = !matches!(job.engine, Engine::Api(_))
        && job.speakers != Speakers::Off
        && VoiceModel::Speakers.is_at_hand(ctx);
    !job.only_cached && (hears_again || names)
}

/// Takes every step as far as the first gets in its share of the time.
fn round(ctx: &Context, job: &Job) -> Result<Transcribed> {
    let (listener, better) = match job.engine {
        Engine::Whisper(name) => (Listener::Whisper(name), None),
        Engine::Auto(name, better) => (Listener::Whisper(name), better.as_ref()),
        Engine::Api(endpoint) => (Listener::Api(endpoint), None),
    };
    let is_local = matches!(listener, Listener::Whisper(_));
    let share = if has_later_steps(ctx, job) { 0.5 } else { 1.0 };
    let driver = &Driver::new(&ctx.with_share_of_budget(share), job.media);
    let first = &recording(driver, job, listener)?;
    // What was heard without the segmenter is heard anew, unless that turns out to be damaged.
    let has_segmenter = || VoiceModel::Turns.is_at_hand(ctx);
    let wants_turns = is_local && !job.only_cached && has_segmenter();
    let is_stale = |chunk: &Chunk| !chunk.is_segmented && wants_turns && has_segmenter();
    let heard = |chunk| first.chunks.load(chunk).filter(|one| !is_stale(one));
    let mut words = work::run(job, listener, first, &heard)?;
    if first.chunks.is_damaged() {
        ctx.warn("some of the sound is damaged, so words may be missing");
    }
    let driver = &Driver::new(ctx, job.media);
    if let Some(better) = better {
        words = heard_again(driver, job, &first.chunks, better, words)?;
    }
    if !is_local {
        return Ok(words);
    }
    let driver = &Driver::new(ctx, job.media);
    let recording = &recording(driver, job, listener)?;
    match names::add(recording, job.speakers, job.only_cached, &mut words) {
        Err(error) if error.is_out_of_budget() => Ok(Transcribed {
            stopped_at: Some(job.span.start),
            ..Transcribed::default()
        }),
        outcome => outcome.map(|()| words),
    }
}

fn recording<'a>(driver: &'a Driver, job: &Job<'a>, listener: Listener) -> Result<Recording<'a>> {
    let (chunk_seconds, model_key) = match listener {
        Listener::Whisper(name) => (whisper::WINDOW_SECONDS, name.key()?),
        Listener::Api(endpoint) => (api::CHUNK_SECONDS, endpoint.key()),
    };
    let grid = Grid::new(chunk_seconds, job.media.duration);
    let settings = format!("{model_key}\n{}", job.hints.prompt);
    Ok(Recording {
        driver,
        tracks: job.tracks,
        chunks: Chunks::new(driver, grid, job.tracks, &settings, job.hints.language),
    })
}

/// Goes over what the first hearing reached, and ends where that did, or sooner.
fn heard_again(
    driver: &Driver,
    job: &Job,
    first: &Chunks,
    model: &ModelName,
    words: Transcribed,
) -> Result<Transcribed> {
    let listener = Listener::Whisper(model);
    let second = &recording(driver, job, listener)?;
    let reached = Span {
        end: words
            .stopped_at
            .filter(|_| !job.only_cached)
            .unwrap_or(job.span.end),
        ..job.span
    };
    if words.stopped_at.is_some() && reached.length() <= 0.0 {
        return Ok(words);
    }
    let chosen = match job.only_cached || job.second_hearing == SecondHearing::Cached {
        true => Vec::new(),
        false => second_hearing::chosen(first, &second.chunks, job.span, reached),
    };
    let finished = |chunk| match second.chunks.load(chunk) {
        Some(again) => Some(second_hearing::better_of(first.load(chunk)?, again, model)),
        None => first.load(chunk).filter(|_| !chosen.contains(&chunk)),
    };
    let mut again = work::run(
        &Job {
            span: reached,
            ..*job
        },
        listener,
        second,
        &finished,
    )?;
    again.stopped_at = again.stopped_at.or(words.stopped_at);
    Ok(again)
}
