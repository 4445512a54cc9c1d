//! Whether a run's images are still as they were made, and were looked at.

use std::collections::BTreeSet;

use super::problem::Problem;
use crate::followup::Step;
use crate::ledger::Evidence;
use crate::review::{self, indices::mention};
use crate::store::Task;

pub(super) fn problem(task: &Task, evidence: &Evidence) -> Option<Problem> {
    let (id, images) = (&evidence.id, evidence.images.iter());
    let spoiled = images.filter(|i| !review::on_disk(i).is_intact());
    let spoiled: Vec<_> = spoiled.map(|image| image.index).collect();
    if !spoiled.is_empty() {
        return Some(Problem {
            fault: format!("{id}: {} changed or vanished", images_named(&spoiled)),
            remedy: "extract those frames again, and cite the new id".into(),
        });
    }
    let unseen = Vec::from_iter(unacknowledged(task, evidence));
    if unseen.is_empty() {
        return None;
    }
    let own = review::of(task, None).ok()?;
    let remedy = match own.consumer.pending {
        Some(_) => format!(
            "look at the pending batch, then run: {}",
            own.worded(own.step()?)
        ),
        None => {
            let fetch = own.worded(Step::Fetch(unseen.iter().copied().collect()));
            format!("fetch, look and acknowledge: {fetch}")
        }
    };
    let fault = format!("{id}: nobody acknowledged {}", images_named(&unseen));
    Some(Problem {
        fault,
        remedy: remedy.into(),
    })
}

/// The indices of its images that no review has credit for.
pub fn unacknowledged(task: &Task, evidence: &Evidence) -> BTreeSet<u32> {
    &evidence.image_indices().collect() - &task.reviews.acknowledged
}

fn images_named(indices: &[u32]) -> String {
    let plural = if indices.len() == 1 { "" } else { "s" };
    format!("image{plural} {}", mention(indices))
}
