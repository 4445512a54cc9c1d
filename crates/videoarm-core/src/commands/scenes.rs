//! `videoarm-scenes`: the cuts of a film and the changes of a screen.

use serde::Serialize;

use super::input::VideoArgs;
use super::memory::task_video;
use super::outcome::{Completion, IncompleteReason, MAX_REPLY_CHARS, Outcome, fitting, json_chars};
use crate::media::time::{Time, round_millis, whole_clock};
use crate::media::{FrameIndex, Media, Meta};
use crate::search::scan::Scan;
use crate::search::timeline::{self, SceneKind};
use crate::search::{Rect, picks};
use crate::system::command_line::CommandLine;
use crate::system::{Context, Result};
use crate::task::evidence::{self, Line, MemoryArg, Range, Recorded, Run, Tool};

const EXAMPLES: &str = "Examples:
  videoarm-scenes bug.mp4
  videoarm-scenes talk.mp4 --max 40
  videoarm-scenes film.mkv --start 10:00 --end 15:00

To see a scene: videoarm-extract-frames VIDEO --frames FRAME --crop X,Y,WIDTH,HEIGHT
To see them all: videoarm-extract-frames VIDEO --sample changes";

/// Room for the evidence keys and the rest of a reply that is not its list.
const ENVELOPE_CHARS: usize = 1000;

/// Lists a video's cuts and on-screen changes, however brief, with the box that changed
#[derive(Debug, clap::Parser)]
#[command(name = "videoarm-scenes", after_help = EXAMPLES)]
pub struct Request {
    #[command(flatten)]
    pub video: VideoArgs,

    /// Where to begin: 90, 1m30s or 1:30
    #[arg(long, value_name = "TIME")]
    pub start: Option<Time>,

    /// Where to stop
    #[arg(long, value_name = "TIME")]
    pub end: Option<Time>,

    /// Keep only this many: the strongest, spread over the whole range
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub max: Option<u32>,

    /// Leave out this many scenes; `next` sets it
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub skip: usize,

    #[command(flatten)]
    pub memory: MemoryArg,
}

#[derive(Debug, Serialize)]
pub struct Reply {
    pub scenes: Vec<Scene>,
    /// How many scenes `--max` dropped.
    pub omitted: usize,
    pub video: String,
    pub meta: Meta,
    #[serde(flatten)]
    pub recorded: Recorded,
    #[serde(flatten)]
    pub completion: Completion,
}

#[derive(Debug, Serialize)]
pub struct Scene {
    pub start_time: f64,
    pub end_time: f64,
    pub frame: u64,
    pub frame_time: f64,
    pub kind: SceneKind,
    pub score: f64,
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    pub area: Option<Rect>,
}

impl Request {
    fn command_line(&self, skip: usize) -> Result<CommandLine> {
        let line = (self.video.command_line("videoarm-scenes")?)
            .optional_flag("--start", self.start)
            .optional_flag("--end", self.end)
            .optional_flag("--max", self.max)
            .optional_flag("--skip", (skip > 0).then_some(skip));
        Ok(self.memory.add_to(line))
    }
}

pub fn run(ctx: &Context, request: Request) -> Result<Outcome<Reply>> {
    let ctx = &ctx.with_budget(request.video.budget.seconds);
    let reply = (request.video.source()?.fetch_video(ctx))
        .and_then(|path| Media::open_for(ctx, &path, |media| list(ctx, &request, media)));
    Outcome::of(ctx, reply, &request.command_line(request.skip)?)
}

fn list(ctx: &Context, request: &Request, media: &Media) -> Result<Reply> {
    let (_, index) = media.video()?;
    let span = media.span(request.start, request.end)?;
    let frames = index.frame_at(span.start)..=index.frame_at(span.end);
    let scan = Scan::run(ctx, media, frames)?;
    let (chosen, omitted) = choose(&scan, index, request.max);
    let chosen = chosen.get(request.skip..).unwrap_or_default();

    let (source, command) = (request.video.source()?, request.command_line(request.skip)?);
    let mut scenes: Vec<Scene> = chosen.iter().map(|scene| shown(scene, index)).collect();
    let envelope = ENVELOPE_CHARS + 2 * command.to_string().len() + json_chars(&ctx.warnings());
    let sizes = scenes.iter().map(|scene| json_chars(scene) + 1);
    scenes.truncate(fitting(sizes, MAX_REPLY_CHARS.saturating_sub(envelope)));
    let page = &chosen[..scenes.len()];

    let run = Run {
        tool: Tool::Scenes,
        video: task_video(ctx, &source, Some(&media.path), Some(media.duration)),
        command,
        digest: digest(&scenes, omitted),
        ranges: Vec::from_iter(page.first().zip(page.last()).map(|(first, last)| Range {
            start_time: round_millis(index.time_of(first.first)),
            end_time: round_millis(index.end_of(last.last)),
            frame_interval: Some([first.first, last.last]),
        })),
        text: page.iter().zip(&scenes).map(evidence_line).collect(),
        images: Vec::new(),
    };
    let recorded = evidence::record(ctx, &request.memory, run)?;
    let next = request.command_line(request.skip + page.len())?;
    let completion = if page.len() < chosen.len() {
        Completion::partial(ctx, IncompleteReason::Page, &next)
    } else if !scan.is_complete() {
        Completion::partial(ctx, IncompleteReason::Budget, &next)
    } else {
        Completion::whole(ctx)
    };
    Ok(Reply {
        scenes,
        omitted,
        video: source.name(),
        meta: media.meta(),
        recorded,
        completion,
    })
}

/// The scenes that are final, and how many the cap dropped.
fn choose(scan: &Scan, index: &FrameIndex, max: Option<u32>) -> (Vec<timeline::Scene>, usize) {
    let mut scenes = scan.scenes(index);
    match (scan.is_complete(), max) {
        (true, None) => (scenes, 0),
        (true, Some(max)) => {
            let time_of = |frame| index.time_of(frame);
            let kept = picks::strongest_scenes(&scenes, max as usize, &time_of);
            let omitted = scenes.len() - kept.len();
            (kept, omitted)
        }
        // The last scene has no end yet, and may still take in what follows.
        (false, None) => {
            scenes.pop();
            (scenes, 0)
        }
        // The strongest cannot be named before all are known.
        (false, Some(_)) => (Vec::new(), 0),
    }
}

fn shown(scene: &timeline::Scene, index: &FrameIndex) -> Scene {
    Scene {
        start_time: round_millis(index.time_of(scene.first)),
        end_time: round_millis(index.end_of(scene.last)),
        frame: scene.best,
        frame_time: round_millis(index.time_of(scene.best)),
        kind: scene.kind,
        score: scene.score,
        area: scene.area,
    }
}

fn evidence_line((scene, shown): (&timeline::Scene, &Scene)) -> Line {
    let text = match scene.area {
        Some(area) => format!("change in {area}, best at frame {}", scene.best),
        None => format!("shot, best at frame {}", scene.best),
    };
    Line {
        start_time: shown.start_time,
        end_time: shown.end_time,
        frame_interval: Some([scene.first, scene.last]),
        text,
        spoken: false,
    }
}

fn digest(scenes: &[Scene], omitted: usize) -> String {
    let (Some(first), Some(last)) = (scenes.first(), scenes.last()) else {
        return "no scenes listed".to_owned();
    };
    let count = |kind| scenes.iter().filter(|scene| scene.kind == kind).count();
    format!(
        "{} scenes ({} cuts, {} changes, {omitted} omitted), {}-{}",
        scenes.len(),
        count(SceneKind::Cut),
        count(SceneKind::Change),
        whole_clock(first.start_time),
        whole_clock(last.end_time),
    )
}
