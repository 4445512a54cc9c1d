//! Beginning a task with a question: what it is told about its video, and how it is to end.

use std::path::Path;

use serde_json::{Value, json};
use videoarm_core::media::{Media, Meta};
use videoarm_core::system::{Context, Result};
use videoarm_core::{Source, Video};
use videoarm_task::beginning::{Beginning, PathRule};
use videoarm_task::identity::VideoIdentity;
use videoarm_task::memory::DEFAULT_MAX_ITERATIONS;
use videoarm_task::review::PendingBatch;
use videoarm_task::review::indices::Indices;

use crate::requests::memory::{self, ANSWER_PLACEHOLDER, Action, Answer, ViewedArg};
use crate::requests::shared::{EvidenceArg, MemoryArg};
use crate::session::{Next, Session};

/// The named task goes on, and with no name a new one begins.
pub(crate) fn beginning<'a>(
    session: &Session,
    memory: &MemoryArg,
    question: &'a str,
    options: &'a [String],
) -> Result<Beginning<'a>> {
    Ok(Beginning {
        paths: session.task_paths(memory)?,
        rule: match memory.memory {
            Some(_) => PathRule::GoOn,
            None => PathRule::Unused,
        },
        question,
        options,
        max_iterations: DEFAULT_MAX_ITERATIONS,
    })
}

/// The command that ends the task, but for the answer itself.
pub(crate) fn answer(
    session: &Session,
    memory: &Path,
    batch: Option<&PendingBatch>,
    ids: &[String],
) -> Next {
    session.offer(memory::Request {
        action: Action::Answer(Answer {
            answer: ANSWER_PLACEHOLDER.to_owned(),
            confidence: 0.9,
            seen: None,
            evidence: EvidenceArg { ids: ids.to_vec() },
            viewed: ViewedArg {
                viewed: batch.map(|batch| Indices(batch.indices.clone())),
                review_id: None,
            },
        }),
        memory: MemoryArg::at(memory),
    })
}

/// The video, and the memory file's `metadata`.
///
/// A site that states the duration spares the download; the frame keys are then null.
pub(crate) fn measure(ctx: &Context, source: &Source) -> Result<(VideoIdentity, Value)> {
    if let (Source::Url(_), Some(download)) = (source, source.download(ctx)?) {
        let page = download.page(ctx)?;
        if download.cached_video().is_none() && page.duration.is_some() {
            let metadata = json!({"duration": page.duration, "fps": null, "total_frames": null, "title": page.title});
            return Ok((
                VideoIdentity::of_run(ctx, source, None, page.duration),
                metadata,
            ));
        }
    }
    let outline = Video::open(ctx, source.clone()).outline()?;
    let (meta, file) = (&outline.meta, Some(outline.path.as_path()));
    let video = VideoIdentity::of_run(ctx, source, file, Some(meta.duration));
    Ok((video, describe(ctx, source, meta, outline.has_video)?))
}

/// The memory file's `metadata` for a video that is at hand.
pub(crate) fn metadata_of(ctx: &Context, source: &Source, media: &Media) -> Result<Value> {
    describe(ctx, source, &media.meta(), media.index.is_some())
}

fn describe(ctx: &Context, source: &Source, meta: &Meta, has_video: bool) -> Result<Value> {
    let mut metadata = json!({
        "duration": meta.duration,
        "fps": meta.fps,
        "total_frames": meta.total_frames,
        "has_audio": meta.has_audio,
        "has_video": has_video,
    });
    if let Some(download) = source.download(ctx)? {
        metadata["title"] = download.page(ctx)?.title.into();
    }
    Ok(metadata)
}
