//! The arguments of `videoarm-review`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use videoarm_core::system::Result;
use videoarm_task::followup::{self, Step};
use videoarm_task::review::indices::Indices;
use videoarm_task::review::{self, DEFAULT_BATCH_IMAGES};

use super::choices::choices;
use super::rules::positive;
use super::shared::{EvidenceArg, MemoryArg};
use super::values;

fn default_limit() -> u32 {
    DEFAULT_BATCH_IMAGES as u32
}

const EXAMPLES: &str = "Examples:
  videoarm-review plan --visual all --memory task.json
  videoarm-review next --memory task.json
  videoarm-review ack --batch-id b-0001 --viewed-indices 0,1 --memory task.json
  videoarm-review finish --memory task.json";

/// Hands out a task's images in batches, and records which were looked at
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Parser)]
#[command(name = "videoarm-review", after_help = EXAMPLES)]
pub struct Request {
    /// `None` asks for the status.
    #[command(subcommand)]
    pub action: Option<Action>,

    /// The task.
    #[command(flatten)]
    #[serde(flatten)]
    pub memory: MemoryArg,

    /// A worker's review, from `new` [default: main, the task's own]
    #[arg(long, value_name = "ID", global = true, display_order = 799)]
    pub review_id: Option<String>,
}

/// What to do with the review.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Subcommand)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Show the review's state and its next step (the default)
    #[command(after_help = "Examples:\n  videoarm-review status --memory task.json")]
    Status {
        /// List images from this index on; `next` sets it when they do not fit in one reply
        #[arg(long, value_name = "N", default_value_t = 0)]
        #[serde(default)]
        skip: u32,
    },
    /// Choose the images to look at; keeps acknowledgements, and reopens an ended review
    #[command(after_help = "Examples:
  videoarm-review plan --visual all --memory task.json
  videoarm-review plan --visual selected --indices 0,2 --memory task.json")]
    Plan {
        /// Which images the review has to see before it can finish
        #[arg(long)]
        visual: Visual,
        /// The images that are meant.
        #[command(flatten)]
        #[serde(flatten)]
        images: Selection,
    },
    /// Open a batch: the images named, or else the next ones of the plan
    #[command(after_help = "Examples:
  videoarm-review next --memory task.json
  videoarm-review next --evidence ev-2 --limit 8 --memory task.json")]
    Next {
        /// The images that are meant.
        #[command(flatten)]
        #[serde(flatten)]
        images: Selection,
        /// The most images in the batch, up to 12
        #[arg(long, value_name = "N", default_value_t = default_limit())]
        #[serde(default = "default_limit")]
        limit: u32,
    },
    /// Close the pending batch, saying which of its images were looked at
    #[command(after_help = "Examples:
  videoarm-review ack --batch-id b-0001 --viewed-indices 0,1 --memory task.json
  videoarm-review ack --batch-id b-0001 --viewed-indices '[]' --memory task.json")]
    Ack {
        /// The pending batch's id
        #[arg(long, value_name = "ID")]
        batch_id: String,
        /// Such as 0,1; [] releases the batch with no credit
        #[arg(long, value_name = "LIST")]
        #[serde(
            serialize_with = "values::text",
            deserialize_with = "values::from_text"
        )]
        #[schemars(with = "values::Integers")]
        viewed_indices: Indices,
    },
    /// Show the pending batch again, after checking its images
    #[command(after_help = "Examples:\n  videoarm-review replay --memory task.json")]
    Replay,
    /// End the review, if the plan is met and no batch is pending
    #[command(after_help = "Examples:\n  videoarm-review finish --memory task.json")]
    Finish,
    /// Put the review down without finishing it
    #[command(after_help = "Examples:\n  videoarm-review stop --reason cleanup --memory task.json")]
    Stop {
        /// Why
        #[arg(long)]
        reason: StopReason,
    },
    /// Make a review with its own plan and receipts, for a parallel worker
    #[command(after_help = "Examples:\n  videoarm-review new --memory task.json")]
    New,
}

/// Images, by index or by the run that made them.
#[derive(Debug, Default, Clone, Serialize, Deserialize, JsonSchema, clap::Args)]
pub struct Selection {
    /// Images by index, such as 0,2 or 4-9
    #[arg(long, value_name = "LIST")]
    #[serde(default, with = "values::Integers")]
    pub(crate) indices: Option<Indices>,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) evidence: EvidenceArg,
}

choices! {
    /// Which images a plan asks for.
    pub Visual for followup::Visual {
        /// Every image, those made later too
        All,
        /// The images of --indices and --evidence
        Selected,
        /// No images
        None,
    }
}

choices! {
    /// Why a review is put down.
    pub StopReason for review::StopReason {
        /// Release the pending batch; the review can go on later
        Cleanup,
        /// Cancel the review; only when the user said so
        UserCancelled,
    }
}

impl Request {
    pub(super) fn check(&self) -> Result<()> {
        match self.action {
            Some(Action::Next { limit, .. }) => positive("limit", Some(limit)),
            _ => Ok(()),
        }
    }
}

impl From<Step> for Action {
    fn from(step: Step) -> Self {
        let next = |indices| Self::Next {
            images: Selection {
                indices,
                ..Selection::default()
            },
            limit: default_limit(),
        };
        match step {
            Step::Plan(plan) => Self::Plan {
                visual: plan.visual.into(),
                images: Selection {
                    indices: (plan.visual == followup::Visual::Selected)
                        .then_some(Indices(plan.indices)),
                    ..Selection::default()
                },
            },
            Step::Next => next(None),
            Step::Fetch(indices) => next(Some(Indices(indices))),
            Step::Ack(batch) => Self::Ack {
                batch_id: batch.batch_id,
                viewed_indices: Indices(batch.indices),
            },
            Step::Finish => Self::Finish,
        }
    }
}
