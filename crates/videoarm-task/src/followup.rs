//! What a task's messages offer to do next, as data. Each front end words it in its own way.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Something for the caller to do on a task.
#[derive(Debug, Clone, PartialEq)]
pub enum Followup {
    /// Take a step in a review.
    Review {
        /// The review to take it in.
        review_id: String,
        /// What to do.
        step: Step,
    },
    /// Take back the finding of this id.
    Retract(String),
}

/// Words a follow-up on the task whose memory file is given, such as a command to paste.
pub type Wording = Arc<dyn Fn(&Path, Followup) -> String + Send + Sync>;

/// A step that brings a review nearer to `finished`.
#[derive(Debug, Clone, PartialEq)]
pub enum Step {
    /// Choose the images to see.
    Plan(Plan),
    /// Open the plan's next batch.
    Next,
    /// Open a batch of these images.
    Fetch(BTreeSet<u32>),
    /// Acknowledge these images of the pending batch.
    Ack(Batch),
    /// End the review, as all that it chose has been seen.
    Finish,
}

/// The images that a review has to see before it can finish.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    /// Which of the task's images are chosen.
    pub visual: Visual,
    /// Empty unless `visual` is `selected`.
    pub indices: BTreeSet<u32>,
}

/// Which images a plan chooses.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Visual {
    /// Every image, those made later too
    All,
    /// The images named
    Selected,
    /// No images
    None,
}

/// Images that are handed out, or acknowledged, together.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    /// Such as `b-0003`. No two batches of a task share one.
    pub batch_id: String,
    /// The images, by their indices in the task.
    pub indices: BTreeSet<u32>,
}
