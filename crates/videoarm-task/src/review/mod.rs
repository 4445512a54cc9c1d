//! Keeps count of which images were handed out, and which of those a reader says it looked at.
//! An acknowledgement is the reader's word: nothing here describes an image.

pub mod indices;
mod limits;
#[cfg(test)]
mod model;
mod rules;

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

pub(crate) use crate::review_state::OWN_REVIEW;
pub use crate::review_state::{Consumer, Event, Reviews, State, StopReason};
pub use limits::{DEFAULT_BATCH_IMAGES, MAX_BATCH_IMAGES};
pub(crate) use rules::OnDisk;
pub use rules::{Review, new_consumer};

use super::followup::Step;
use super::identity::short_name;
use super::ledger::{Evidence, Image};
use super::store::Task;
use videoarm_core::system::{Context, Result, files};

/// Keeps a full batch of crowded images within the size of a reply.
const MAX_TIMES_PER_IMAGE: usize = 60;

/// A batch that was handed out and awaits its acknowledgement, as a reply gives it.
#[derive(Debug, Clone, Serialize)]
pub struct PendingBatch {
    pub(crate) batch_id: String,
    /// The indices that can be acknowledged.
    pub indices: BTreeSet<u32>,
    /// The images, in the order of their indices.
    pub images: Vec<BatchImage>,
}

/// An image in a pending batch.
#[derive(Debug, Clone, Serialize)]
pub struct BatchImage {
    /// Its index in the task.
    pub index: u32,
    /// The task's copy of the file.
    pub path: PathBuf,
    /// The first run that made it.
    pub evidence_id: String,
    /// The video that it shows, if that is not the task's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub video: Option<String>,
    /// The videos that it shows, if there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub videos: Vec<String>,
    /// The time of each frame in seconds, or of only the first and the last where there are very
    /// many.
    pub times: Vec<f64>,
}

/// The review of this id, or the task's own.
pub fn of<'a>(task: &'a Task, review_id: Option<&str>) -> Result<Review<'a>> {
    Ok(Review {
        reviews: &task.reviews,
        consumer: rules::find_consumer(&task.reviews, review_id)?,
        paths: &task.paths,
        on_disk: Box::new(|index| {
            let found = task.image(index);
            found.map_or(OnDisk::Vanished, |(_, image)| on_disk(image))
        }),
        batch_bytes: limits::MAX_BATCH_BYTES,
    })
}

pub(crate) fn on_disk(image: &Image) -> OnDisk {
    let Some(found) = image.path.metadata().ok().filter(|found| found.is_file()) else {
        return OnDisk::Vanished;
    };
    match files::sha256_of_file(&image.path) {
        Ok(sha256) if sha256 == image.sha256 => OnDisk::Intact { bytes: found.len() },
        Ok(_) => OnDisk::Changed,
        Err(_) => OnDisk::Vanished,
    }
}

/// Opens the images of evidence that is about to be appended, but for those viewed before.
pub(super) fn open_evidence(
    ctx: &Context,
    task: &Task,
    review_id: &str,
    evidence: &Evidence,
) -> Result<Option<Event>> {
    let mut review = of(task, Some(review_id))?.for_caller(ctx);
    review.on_disk = Box::new(|index| {
        let found = evidence.images.iter().find(|image| image.index == index);
        found.map_or(OnDisk::Vanished, on_disk)
    });
    let wanted = &evidence.image_indices().collect() - &review.consumer.viewed;
    let event = review.open(&wanted, MAX_BATCH_IMAGES)?;
    if let Some(opened) = event.as_ref().and_then(Event::opened)
        && *opened != wanted
    {
        ctx.warn(format!(
            "images {} did not fit in the batch; after the ack, fetch them with: {}",
            indices::mention(&(&wanted - opened)),
            review.worded(Step::Fetch(&wanted - opened))
        ));
    }
    Ok(event)
}

/// `None` where the review has no pending batch, or does not exist.
pub fn pending_batch<'a>(task: &'a Task, review_id: &str) -> Option<PendingBatch> {
    let batch = task.reviews.consumer(review_id)?.pending.as_ref()?;
    let images = batch.indices.iter().filter_map(|&index| task.image(index));
    let images = images.map(|(evidence, image)| {
        let parts = task.evidence.iter().filter_map(|row| {
            let part = row.images.iter().find(|part| part.index == image.index)?;
            Some((row, part))
        });
        // A later run that made the same image has it too.
        let mut known = BTreeSet::new();
        let is_new =
            |(row, _): &(&'a Evidence, &Image)| known.insert(image.shared.then_some(&row.video));
        let parts = Vec::from_iter(parts.filter(is_new));
        let cells = parts.iter().flat_map(|(_, part)| &part.cells);
        let mut times: Vec<_> = cells.map(|cell| cell.time).collect();
        let is_of_another = !image.shared && evidence.video != task.video().name;
        let videos = parts.iter().filter(|_| image.shared);
        if times.len() > MAX_TIMES_PER_IMAGE {
            times.drain(1..times.len() - 1);
        }
        BatchImage {
            index: image.index,
            path: image.path.clone(),
            evidence_id: evidence.id.clone(),
            video: is_of_another.then(|| short_name(&evidence.video)),
            videos: videos.map(|(row, _)| short_name(&row.video)).collect(),
            times,
        }
    });
    Some(PendingBatch {
        batch_id: batch.batch_id.clone(),
        indices: batch.indices.clone(),
        images: images.collect(),
    })
}

/// What brings the review nearer to its end; `None` once it is finished.
pub fn next_step(task: &Task, review_id: &str) -> Option<Step> {
    of(task, Some(review_id)).ok()?.step()
}
