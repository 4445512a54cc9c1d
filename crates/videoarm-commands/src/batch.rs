//! The review's pending batch, as the commands that make images close and open it.

use serde::Serialize;
use videoarm_core::system::Result;
use videoarm_task::evidence::{self, Recorded, Run};
use videoarm_task::review::PendingBatch;

use crate::requests::shared::{MemoryArg, ViewedFirstArg};
use crate::session::{Next, Session};

/// The further keys of a reply to `--review`.
#[derive(Debug, Serialize)]
pub(crate) struct OpenedBatch {
    pub(crate) pending_batch: Option<PendingBatch>,
    pub(crate) next_action: Option<Next>,
}

/// Acknowledges the images that `--viewed` lists, and says whether it was given. The flag is taken
/// out of the request, as a `next` that repeated it would close the batch that follows.
pub(crate) fn acknowledge_first(
    session: &Session,
    viewed: &mut ViewedFirstArg,
    memory: &MemoryArg,
    review_id: Option<&str>,
) -> Result<bool> {
    let Some(indices) = viewed.viewed.take() else {
        return Ok(false);
    };
    evidence::acknowledge(
        &session.ctx,
        &session.task_paths(memory)?,
        review_id,
        &indices.0,
    )?;
    Ok(true)
}

/// Appends the run to its task, and opens its images as the review's pending batch.
pub(crate) fn record_for_review(
    session: &Session,
    memory: &MemoryArg,
    review_id: Option<&str>,
    run: Run,
) -> Result<(Recorded, OpenedBatch)> {
    let (mut recorded, batch) = record_all_for_review(session, memory, review_id, vec![run])?;
    Ok((recorded.remove(0), batch))
}

/// Like [`record_for_review`], for runs that share an image.
pub(crate) fn record_all_for_review(
    session: &Session,
    memory: &MemoryArg,
    review_id: Option<&str>,
    runs: Vec<Run>,
) -> Result<(Vec<Recorded>, OpenedBatch)> {
    let destination = session.destination(memory)?;
    let (recorded, opened) =
        evidence::record_for_review(&session.ctx, destination, review_id, runs)?;
    let memory = recorded.iter().find_map(|one| one.memory_path.as_ref());
    let step = opened.next_step.zip(memory);
    let batch = OpenedBatch {
        pending_batch: opened.pending_batch,
        next_action: step.map(|(step, memory)| session.offer_step(memory, &opened.review_id, step)),
    };
    Ok((recorded, batch))
}
