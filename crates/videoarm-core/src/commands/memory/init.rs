//! `videoarm-memory init`: begins a task without ever losing the one before it.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};

use super::task_video;
use super::typed::Typed;
use crate::commands::input::{Source, VideoArgs};
use crate::commands::outcome::{Completion, Outcome};
use crate::media::Media;
use crate::system::command_line::CommandLine;
use crate::system::text::{redact_urls, shorten};
use crate::system::{Code, Context, Error, Result};
use crate::task::memory::{DEFAULT_MAX_ITERATIONS, Memory};
use crate::task::place::Place;
use crate::task::store::{self, Writer};
use crate::task::video::Video;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Request {
    #[command(flatten)]
    pub video: VideoArgs,

    /// What is to be found out
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub question: String,

    /// One choice of a multiple-choice question; repeat it for each
    #[arg(long = "option", value_name = "TEXT", allow_hyphen_values = true)]
    pub options: Vec<String>,

    /// How many rounds of looking the advice allows for
    #[arg(long, value_name = "N", default_value_t = DEFAULT_MAX_ITERATIONS, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    pub max_iterations: u64,

    /// Use a path that no task has, in the folder of the usual one; the reply names it
    #[arg(long, conflicts_with = "replace")]
    pub new: bool,

    /// Move an unanswered task at the path aside, where it would otherwise be refused
    #[arg(long)]
    pub replace: bool,
}

#[derive(Debug, Serialize)]
pub struct Reply {
    pub memory_path: PathBuf,
    pub metadata: Value,
    /// Where the task that had the path is now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_aside: Option<PathBuf>,
    pub next_action: String,
    #[serde(flatten)]
    pub completion: Completion,
}

/// What becomes of the file at the path.
enum Predecessor {
    MoveAside,
    /// A command began it with no question; its evidence stays.
    Continue(Memory),
}

pub fn run(ctx: &Context, place: &Place, mut request: Request) -> Result<Outcome<Reply>> {
    let ctx = &ctx.with_budget(request.video.budget.seconds);
    let mut typed = Typed::default();
    request.question = typed.text("--question", request.question)?;
    request.options = typed.texts("--option", request.options)?;
    Outcome::of(ctx, begin(ctx, place, &request), &again(place, &request)?)
}

fn begin(ctx: &Context, place: &Place, request: &Request) -> Result<Reply> {
    let source = request.video.source()?;
    // Refuses before a download, and again below, under the lock.
    predecessor(ctx, place, request, &task_video(ctx, &source, None, None))?;
    let (video, metadata) = measure(ctx, &source)?;
    let place = &match request.new {
        true => place.unused_beside()?,
        false => place.clone(),
    };
    let lock = place.lock_for_writing(ctx)?;
    let (mut memory, moved_aside) = match predecessor(ctx, place, request, &video)? {
        Predecessor::Continue(memory) => (memory, None),
        Predecessor::MoveAside => (
            Memory::new(&video.name, ""),
            store::move_aside(place, &lock)?,
        ),
    };
    memory.set("question", request.question.as_str());
    memory.set("options", request.options.clone());
    memory.set("metadata", metadata.clone());
    memory.set("max_iterations", request.max_iterations);
    let mut writer = Writer::with_memory(ctx, place, lock, memory)?;
    writer.save_memory()?;
    writer.register(Some(&video))?;

    let has_pictures = metadata["has_video"] != false;
    let first_look = match has_pictures {
        true => place.command("videoarm-extract-frames --review"),
        false => place.command("videoarm-audio --format text"),
    };
    Ok(Reply {
        memory_path: place.memory.clone(),
        metadata,
        moved_aside,
        next_action: first_look.flag("--video", source.as_given()).to_string(),
        completion: Completion::whole(ctx),
    })
}

fn predecessor(
    ctx: &Context,
    place: &Place,
    request: &Request,
    video: &Video,
) -> Result<Predecessor> {
    if request.new || request.replace {
        return Ok(Predecessor::MoveAside);
    }
    let Some(memory) = Memory::read(ctx, place)?.filter(|old| old.answer().is_none()) else {
        return Ok(Predecessor::MoveAside);
    };
    let meanings = Video::meanings_of(ctx, memory.video_path(), place.folder());
    if memory.question().trim().is_empty() && meanings.iter().any(|old| old.is_same(video)) {
        return Ok(Predecessor::Continue(memory));
    }
    Err(Error::new(
        Code::TaskExists,
        format!(
            "{} holds an unanswered task: \"{}\"",
            place.memory.display(),
            shorten(&redact_urls(memory.question()), 100)
        ),
        "Add --new for a path of your own, or --replace to move that task aside. \
         To go on with it, run `videoarm-memory show`.",
    ))
}

/// A site that states the duration spares the download; the frame keys are then null.
fn measure(ctx: &Context, source: &Source) -> Result<(Video, Value)> {
    let mut metadata = json!({"duration": null, "fps": null, "total_frames": null});
    if let Some(download) = source.download(ctx)? {
        let page = download.page(ctx)?;
        metadata["title"] = page.title.into();
        let is_remote = matches!(source, Source::Url(_)) && download.cached_video().is_none();
        if is_remote && page.duration.is_some() {
            metadata["duration"] = page.duration.into();
            return Ok((task_video(ctx, source, None, page.duration), metadata));
        }
    }
    let media = Media::open(ctx, &source.fetch_video(ctx)?)?;
    let meta = media.meta();
    metadata["duration"] = meta.duration.into();
    metadata["fps"] = meta.fps.into();
    metadata["total_frames"] = meta.total_frames.into();
    metadata["has_audio"] = meta.has_audio.into();
    metadata["has_video"] = media.index.is_some().into();
    let video = task_video(ctx, source, Some(&media.path), Some(meta.duration));
    Ok((video, metadata))
}

fn again(place: &Place, request: &Request) -> Result<CommandLine> {
    let line = (place.command("videoarm-memory init"))
        .flag("--video", request.video.source()?.as_given())
        .flag("--question", &request.question)
        .flag("--max-iterations", request.max_iterations)
        .switch("--new", request.new)
        .switch("--replace", request.replace);
    let line = (request.options.iter()).fold(line, |line, option| line.flag("--option", option));
    Ok(request.video.budget.add_to(line))
}
