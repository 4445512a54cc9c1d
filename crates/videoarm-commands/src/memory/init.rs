//! `videoarm-memory init`: begins a task without ever losing the one before it.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use videoarm_core::system::{Code, Context, Error, Result};
use videoarm_core::text::{redact_urls, shorten};
use videoarm_core::{Source, Video};
use videoarm_task::identity::VideoIdentity;
use videoarm_task::memory::Memory;
use videoarm_task::paths::TaskPaths;
use videoarm_task::store::{self, Writer};

use crate::completion::{Completion, Outcome};
use crate::requests::memory::{Action, Init, Request};
use crate::requests::shared::{MemoryArg, VideoArgs};
use crate::requests::{audio, extract_frames};
use crate::session::{Next, Session};

#[derive(Debug, Serialize)]
pub struct Reply {
    pub memory_path: PathBuf,
    pub metadata: Value,
    /// Where the task that had the path is now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_aside: Option<PathBuf>,
    pub next_action: Next,
    #[serde(flatten)]
    pub completion: Completion,
}

/// What becomes of the file at the path.
enum Predecessor {
    MoveAside,
    /// A command began it with no question; its evidence stays.
    Continue(Memory),
}

pub fn run(session: &Session, paths: &TaskPaths, request: Init) -> Result<Outcome<Reply>> {
    let session = &session.with_budget(request.video.budget.seconds);
    let reply = begin(session, paths, &request);
    let again = Request {
        action: Action::Init(request),
        memory: MemoryArg::at(&paths.memory),
    };
    Outcome::of(session, reply, again)
}

fn begin(session: &Session, paths: &TaskPaths, request: &Init) -> Result<Reply> {
    let ctx = &session.ctx;
    let source = request.video.source()?;
    // Refuses before a download, and again below, under the lock.
    predecessor(
        ctx,
        paths,
        request,
        &VideoIdentity::of_run(ctx, &source, None, None),
    )?;
    let (video, metadata) = measure(ctx, &source)?;
    let paths = &match request.new {
        true => paths.unused_beside()?,
        false => paths.clone(),
    };
    let lock = paths.lock_for_writing(ctx)?;
    let (mut memory, moved_aside) = match predecessor(ctx, paths, request, &video)? {
        Predecessor::Continue(memory) => (memory, None),
        Predecessor::MoveAside => (
            Memory::new(&video.name, ""),
            store::move_aside(paths, &lock)?,
        ),
    };
    memory.set("question", request.question.as_str());
    memory.set("options", request.options.clone());
    memory.set("metadata", metadata.clone());
    memory.set("max_iterations", request.max_iterations);
    let mut writer = Writer::with_memory(ctx, paths, lock, memory)?;
    writer.save_memory()?;
    writer.register(Some(&video))?;

    let has_pictures = metadata["has_video"] != false;
    Ok(Reply {
        memory_path: paths.memory.clone(),
        metadata,
        moved_aside,
        next_action: first_look(session, paths, &source, has_pictures),
        completion: Completion::whole(session),
    })
}

fn first_look(session: &Session, paths: &TaskPaths, source: &Source, has_pictures: bool) -> Next {
    let (video, memory) = (VideoArgs::of(source), MemoryArg::at(&paths.memory));
    match has_pictures {
        true => session.offer(extract_frames::Request {
            video,
            review: true,
            memory,
            ..Default::default()
        }),
        false => session.offer(audio::Request {
            video,
            format: Some(audio::Format::Text),
            memory,
            ..Default::default()
        }),
    }
}

fn predecessor(
    ctx: &Context,
    paths: &TaskPaths,
    request: &Init,
    video: &VideoIdentity,
) -> Result<Predecessor> {
    if request.new || request.replace {
        return Ok(Predecessor::MoveAside);
    }
    let Some(memory) = Memory::read(ctx, paths)?.filter(|old| old.answer().is_none()) else {
        return Ok(Predecessor::MoveAside);
    };
    let meanings = VideoIdentity::meanings_of(ctx, memory.video_path(), paths.folder());
    if memory.question().trim().is_empty() && meanings.iter().any(|old| old.is_same(video)) {
        return Ok(Predecessor::Continue(memory));
    }
    Err(Error::new(
        Code::TaskExists,
        format!(
            "{} holds an unanswered task: \"{}\"",
            paths.memory.display(),
            shorten(&redact_urls(memory.question()), 100)
        ),
        "Add --new for a path of your own, or --replace to move that task aside. \
         To go on with it, run `videoarm-memory show`.",
    ))
}

/// A site that states the duration spares the download; the frame keys are then null.
fn measure(ctx: &Context, source: &Source) -> Result<(VideoIdentity, Value)> {
    let mut metadata = json!({"duration": null, "fps": null, "total_frames": null});
    if let Some(download) = source.download(ctx)? {
        let page = download.page(ctx)?;
        metadata["title"] = page.title.into();
        let is_remote = matches!(source, Source::Url(_)) && download.cached_video().is_none();
        if is_remote && page.duration.is_some() {
            metadata["duration"] = page.duration.into();
            return Ok((
                VideoIdentity::of_run(ctx, source, None, page.duration),
                metadata,
            ));
        }
    }
    let media = Video::open(ctx, source.clone()).media()?;
    let meta = media.meta();
    metadata["duration"] = meta.duration.into();
    metadata["fps"] = meta.fps.into();
    metadata["total_frames"] = meta.total_frames.into();
    metadata["has_audio"] = meta.has_audio.into();
    metadata["has_video"] = media.index.is_some().into();
    let video = VideoIdentity::of_run(ctx, source, Some(&media.path), Some(meta.duration));
    Ok((video, metadata))
}
