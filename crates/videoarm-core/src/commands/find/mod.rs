//! `videoarm-find`: where something is said, shown or named in a chapter.

mod sources;

use serde::Serialize;

use super::audio::SpeechArgs;
use super::input::{Source, VideoArgs};
use super::memory::task_video;
use super::outcome::{Completion, IncompleteReason, MAX_REPLY_CHARS, Outcome, fitting, json_chars};
use crate::media::probe::VideoStream;
use crate::media::time::{Time, round_millis};
use crate::search::hits::{self, Place};
use crate::search::query::Query;
use crate::search::{OcrArgs, Rect};
use crate::system::command_line::{CommandLine, value_name};
use crate::system::text::shorten;
use crate::system::{Context, Error, Result};
use crate::task::evidence::{self, Line, MemoryArg, Range, Recorded, Run, Tool};
use sources::Gathered;
pub use sources::Searched;

const EXAMPLES: &str = "Examples:
  videoarm-find talk.mp4 'rate limit'
  videoarm-find bug.webm 'connection refused' --in screen
  videoarm-find demo.mp4 接続に失敗 --in speech,screen --start 10:00";

const DEFAULT_LIMIT: u32 = 10;
/// Room for the evidence keys and the rest of a reply that is not its hits.
const ENVELOPE_CHARS: usize = 1500;
/// How much is worth hearing on either side of a spoken hit.
const CONTEXT_SECONDS: f64 = 20.0;

/// Finds where words are said, shown on screen or named in a chapter
#[derive(Debug, clap::Parser)]
#[command(
    name = "videoarm-find",
    after_help = EXAMPLES,
    override_usage = "videoarm-find [OPTIONS] <VIDEO> <QUERY>"
)]
// With `--video`, the one positional is the query.
#[command(mut_arg("video", |video| video.conflicts_with(clap::builder::Resettable::Reset)))]
pub struct Request {
    #[command(flatten)]
    pub video: VideoArgs,

    /// The words to find; case, accents and punctuation do not count
    pub query: Vec<String>,

    /// Where to look [default: speech and chapters, and the screen if nothing is said]
    #[arg(long = "in", value_name = "SOURCES", value_delimiter = ',')]
    pub places: Vec<Place>,

    /// Where to begin: 90, 1m30s or 1:30
    #[arg(long, value_name = "TIME")]
    pub start: Option<Time>,

    /// Where to stop
    #[arg(long, value_name = "TIME")]
    pub end: Option<Time>,

    /// How many hits to give, the best first
    #[arg(long, value_name = "N", default_value_t = DEFAULT_LIMIT, value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: u32,

    /// Leave out this many hits; `next` sets it
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub skip: usize,

    #[command(flatten)]
    pub ocr: OcrArgs,

    #[command(flatten)]
    pub speech: SpeechArgs,

    #[command(flatten)]
    pub memory: MemoryArg,
}

#[derive(Debug, Serialize)]
pub struct Reply {
    pub hits: Vec<Hit>,
    /// How many were found, whatever `--limit` is.
    pub total: usize,
    pub searched: Vec<Searched>,
    pub video: String,
    #[serde(flatten)]
    pub recorded: Recorded,
    #[serde(flatten)]
    pub completion: Completion,
}

#[derive(Debug, Serialize)]
pub struct Hit {
    pub source: Place,
    pub start_time: f64,
    pub end_time: f64,
    /// Null where the pictures are not at hand.
    pub frame: Option<u64>,
    pub text: String,
    pub score: f64,
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    pub area: Option<Rect>,
    /// A command that shows more of it.
    pub look: String,
}

impl Request {
    fn query(&self) -> String {
        let first = (self.video.positional.iter()).filter(|_| self.video.video.is_some());
        Vec::from_iter(first.chain(&self.query).map(String::as_str)).join(" ")
    }

    fn command_line(&self, skip: usize) -> Result<CommandLine> {
        let places: Vec<String> = self.places.iter().map(value_name).collect();
        let line = CommandLine::new("videoarm-find")
            .arg(self.video.source()?.as_given())
            // Punctuation does not count, and in front it would be read as a flag.
            .arg(self.query().trim_start_matches(['-', ' ']))
            .optional_flag("--in", (!places.is_empty()).then(|| places.join(",")))
            .optional_flag("--start", self.start)
            .optional_flag("--end", self.end)
            .optional_flag("--limit", Some(self.limit).filter(|&n| n != DEFAULT_LIMIT))
            .optional_flag("--skip", (skip > 0).then_some(skip));
        let line = self.speech.add_to(self.ocr.add_to(line));
        Ok(self.memory.add_to(self.video.budget.add_to(line)))
    }
}

pub fn run(ctx: &Context, request: Request) -> Result<Outcome<Reply>> {
    let ctx = &ctx.with_budget(request.video.budget.seconds);
    let again = request.command_line(request.skip)?;
    Outcome::of(ctx, find(ctx, &request, &again), &again)
}

fn find(ctx: &Context, request: &Request, command: &CommandLine) -> Result<Reply> {
    if request.query().is_empty() {
        return Err(Error::usage(
            "there is nothing to search for",
            "Give the words after the video: videoarm-find VIDEO 'some words'.",
        ));
    }
    let source = request.video.source()?;
    let mut found = Gathered::from(ctx, request, &source, &Query::new(&request.query())?)?;
    hits::rank(&mut found.hits);
    if found.hits.is_empty() && found.is_complete && found.screen_was_left_out(request) {
        ctx.warn("the text on screen was not searched: --in screen does that");
    }

    let wanted = found.hits.iter().take(request.limit as usize);
    let wanted = wanted.skip(request.skip);
    let wanted_count = wanted.len();
    let mut hits: Vec<Hit> = wanted.map(|h| shown(h, &found, request, &source)).collect();
    let envelope = ENVELOPE_CHARS + 2 * command.to_string().len() + json_chars(&ctx.warnings());
    let sizes = hits.iter().map(|hit| json_chars(hit) + 1);
    hits.truncate(fitting(sizes, MAX_REPLY_CHARS.saturating_sub(envelope)));

    let file = found.media.as_ref().map(|media| media.path.as_path());
    let run = Run {
        tool: Tool::Find,
        video: task_video(ctx, &source, file, found.duration),
        command: command.clone(),
        digest: digest(request, &found),
        ranges: found.searched.iter().filter_map(evidence_range).collect(),
        text: hits.iter().map(evidence_line).collect(),
        images: Vec::new(),
    };
    let recorded = evidence::record(ctx, &request.memory, run)?;
    let completion = if !found.is_complete {
        // What is still to be searched may rank anywhere, so the list starts over.
        Completion::partial(ctx, IncompleteReason::Budget, &request.command_line(0)?)
    } else if hits.len() < wanted_count {
        let next = request.command_line(request.skip + hits.len())?;
        Completion::partial(ctx, IncompleteReason::Page, &next)
    } else {
        Completion::whole(ctx)
    };
    Ok(Reply {
        hits,
        total: found.hits.len(),
        searched: found.searched,
        video: source.name(),
        recorded,
        completion,
    })
}

fn shown(hit: &hits::Hit, found: &Gathered, request: &Request, source: &Source) -> Hit {
    let index = found.media.as_ref().and_then(|media| media.index.as_ref());
    let has_no_pictures = matches!(source, Source::File(_)) && index.is_none();
    let (start, end) = (round_millis(hit.span.start), round_millis(hit.span.end));
    let on_video = |program| CommandLine::new(program).arg(source.as_given());
    let picture = found
        .media
        .as_ref()
        .and_then(|media| media.probe.video.as_ref());
    let (width, height) = picture.map_or((0, 0), VideoStream::display_size);
    // An answer may cite only images that were acknowledged.
    let is_task = request.memory.named().is_some();
    let extract = || on_video("videoarm-extract-frames").switch("--review", is_task);
    let look = match hit.seen {
        Some((frame, area)) => {
            let around = area.grown(area.height.min(40) * 8, area.height.min(40) * 5);
            let around = around.intersection(Rect::of_size(width as usize, height as usize));
            extract().flag("--frames", frame).flag("--crop", around)
        }
        None if hit.place == Place::Chapters && !has_no_pictures => {
            extract().flag("--start", start).flag("--end", end)
        }
        None => (request.speech.add_to(on_video("videoarm-audio")))
            .flag("--start", (start - CONTEXT_SECONDS).max(0.0).floor())
            .flag("--end", (end + CONTEXT_SECONDS).ceil())
            .flag("--format", "text"),
    };
    let frame_at_start = || index.map(|index| index.frame_at(start));
    Hit {
        source: hit.place,
        start_time: start,
        end_time: end,
        frame: hit.seen.map(|(frame, _)| frame).or_else(frame_at_start),
        text: hit.text.clone(),
        score: hit.score,
        area: hit.seen.map(|(_, area)| area),
        look: request.memory.add_to(look).to_string(),
    }
}

fn evidence_range(searched: &Searched) -> Option<Range> {
    // Chapters span the video, but say nothing of what is in it.
    let tells = searched.source != Place::Chapters && searched.end_time > searched.start_time;
    tells.then_some(Range {
        start_time: searched.start_time,
        end_time: searched.end_time,
        frame_interval: None,
    })
}

fn evidence_line(hit: &Hit) -> Line {
    let seen_at = hit.frame.filter(|_| hit.source == Place::Screen);
    Line {
        start_time: hit.start_time,
        end_time: hit.end_time,
        frame_interval: seen_at.map(|frame| [frame, frame]),
        text: hit.text.clone(),
        spoken: hit.source == Place::Speech,
    }
}

fn digest(request: &Request, found: &Gathered) -> String {
    let places = found.searched.iter().map(|one| value_name(&one.source));
    format!(
        "{} hits for \"{}\" in {}{}",
        found.hits.len(),
        shorten(&request.query(), 80),
        Vec::from_iter(places).join(", "),
        if found.is_complete { "" } else { " (so far)" },
    )
}
