//! `videoarm-memory init`: begins a task without ever losing the one before it.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::Value;
use videoarm_core::Source;
use videoarm_core::system::Result;
use videoarm_task::beginning::{Beginning, PathRule};
use videoarm_task::identity::VideoIdentity;
use videoarm_task::paths::TaskPaths;

use crate::beginning::measure;
use crate::completion::{Completion, Outcome};
use crate::requests::memory::{Action, Init, Request};
use crate::requests::shared::{MemoryArg, VideoArgs};
use crate::requests::{audio, extract_frames};
use crate::session::{Next, Session};

/// A new task, and the first command to run in it.
#[derive(Debug, Serialize)]
pub struct Begun {
    pub(crate) memory_path: PathBuf,
    pub(crate) metadata: Value,
    /// Where the task that had the path is now.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) moved_aside: Option<PathBuf>,
    pub(crate) next_action: Next,
    #[serde(flatten)]
    pub(crate) completion: Completion,
}

pub fn run(session: &Session, memory: MemoryArg, request: Init) -> Result<Outcome<Begun>> {
    let session = &session.with_budget(request.video.budget.seconds);
    let reply = begin(session, &memory, &request);
    let again = Request {
        action: Action::Init(request),
        memory,
    };
    Outcome::of(session, reply, again)
}

fn begin(session: &Session, memory: &MemoryArg, request: &Init) -> Result<Begun> {
    let (ctx, source) = (&session.ctx, request.video.source(&session.ctx)?);
    let beginning = Beginning {
        paths: session.task_paths(memory)?,
        question: &request.question,
        options: &request.options,
        max_iterations: request.max_iterations,
        rule: match (request.new, request.replace) {
            (true, _) if memory.memory.is_some() => PathRule::ThisIfFree,
            (true, _) => PathRule::Unused,
            (_, true) => PathRule::Replace,
            _ => PathRule::KeepUnanswered,
        },
    };
    // Refuses before a download.
    beginning.check(ctx, &VideoIdentity::of_run(ctx, &source, None, None))?;
    let (video, metadata) = measure(ctx, &source)?;
    let (paths, moved_aside) = beginning.begin(ctx, &video, metadata.clone())?;
    let has_pictures = metadata["has_video"] != false;
    Ok(Begun {
        next_action: first_look(session, &paths, &source, has_pictures),
        memory_path: paths.memory,
        metadata,
        moved_aside,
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
