//! `videoarm-review`: hands out a task's images in batches, and takes receipts for them.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::Serialize;

use super::memory::EvidenceArg;
use super::outcome::{Completion, IncompleteReason, MAX_REPLY_CHARS, json_chars};
use crate::system::{Code, Context, Error, Result};
use crate::task::coverage::{self, Coverage, Timeline};
use crate::task::place::MemoryArg;
use crate::task::review::indices::{Indices, mention};
use crate::task::review::{
    self, Consumer, DEFAULT_BATCH_IMAGES, Event, MAX_BATCH_IMAGES, PendingBatch, Plan, Review,
    State, StopReason, Visual,
};
use crate::task::store::{Task, Writer};

const LISTED_VIDEOS: usize = 4;
const LISTED_CONSUMERS: usize = 80;

const EXAMPLES: &str = "Examples:
  videoarm-review plan --visual all --memory task.json
  videoarm-review next --memory task.json
  videoarm-review ack --batch-id b-0001 --viewed-indices 0,1 --memory task.json
  videoarm-review finish --memory task.json";

/// Hands out a task's images in batches, and records which were looked at
#[derive(Debug, clap::Parser)]
#[command(name = "videoarm-review", after_help = EXAMPLES)]
pub struct Request {
    #[command(subcommand)]
    pub action: Option<Action>,

    /// A worker's review, from `new` [default: main, the task's own]
    #[arg(long, value_name = "ID", global = true, display_order = 799)]
    pub review_id: Option<String>,

    #[command(flatten)]
    pub memory: MemoryArg,
}

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Show the review's state and its next step (the default)
    #[command(after_help = "Examples:\n  videoarm-review status --memory task.json")]
    Status {
        /// List images from this index on; `next` sets it when they do not fit in one reply
        #[arg(long, value_name = "N", default_value_t = 0)]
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
        #[command(flatten)]
        images: Selection,
    },
    /// Open a batch: the images named, or else the next ones of the plan
    #[command(after_help = "Examples:
  videoarm-review next --memory task.json
  videoarm-review next --evidence ev-2 --limit 8 --memory task.json")]
    Next {
        #[command(flatten)]
        images: Selection,
        /// The most images in the batch, up to 12
        #[arg(long, value_name = "N", default_value_t = DEFAULT_BATCH_IMAGES as u32, value_parser = clap::value_parser!(u32).range(1..))]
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

#[derive(Debug, clap::Args)]
pub struct Selection {
    /// Images by index, such as 0,2 or 4-9
    #[arg(long, value_name = "LIST")]
    pub indices: Option<Indices>,
    #[command(flatten)]
    pub evidence: EvidenceArg,
}

#[derive(Debug, Serialize)]
pub struct Reply {
    #[serde(flatten)]
    pub verdict: Option<Verdict>,
    pub review_id: String,
    pub state: State,
    pub plan: Option<Plan>,
    pub acknowledged_indices: BTreeSet<u32>,
    pub missing_indices: BTreeSet<u32>,
    pub pending_batch: Option<PendingBatch>,
    pub consumers: Vec<Receipts>,
    pub coverage: Vec<Coverage>,
    pub next_action: Option<String>,
    #[serde(flatten)]
    pub completion: Completion,
}

/// What `finish` adds.
#[derive(Debug, Serialize)]
pub struct Verdict {
    pub finished: bool,
    pub reasons: Vec<String>,
}

/// What one consumer saw itself.
#[derive(Debug, Serialize)]
pub struct Receipts {
    pub review_id: String,
    pub state: State,
    pub acknowledged_indices: BTreeSet<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_batch_id: Option<String>,
}

pub fn run(ctx: &Context, request: Request) -> Result<Reply> {
    let place = request.memory.place()?;
    let mut review_id = request.review_id;
    let action = request.action.unwrap_or(Action::Status { skip: 0 });
    let mut writer = match action {
        Action::Status { .. } | Action::Replay => {
            let task = Task::read(ctx, &place)?;
            decide(ctx, &task, review_id.as_deref(), &action)?;
            return reply(ctx, &task, review_id.as_deref(), &action);
        }
        _ => Writer::open(ctx, &place)?,
    };
    if let Some(event) = decide(ctx, &writer.task, review_id.as_deref(), &action)? {
        review_id = Some(event.review_id.clone());
        writer.append_event(event)?;
    }
    reply(ctx, &writer.release(), review_id.as_deref(), &action)
}

fn decide(ctx: &Context, task: &Task, id: Option<&str>, action: &Action) -> Result<Option<Event>> {
    let review = review::of(task, id)?;
    match action {
        Action::Status { .. } => Ok(None),
        Action::Plan { visual, images } => review.plan(plan_of(*visual, images.resolve(task)?)?),
        Action::Next { images, limit } => {
            if *limit as usize > MAX_BATCH_IMAGES {
                ctx.warn(format!("a batch holds at most {MAX_BATCH_IMAGES} images"));
            }
            let asked = images.resolve(task)?;
            let event = review.next(asked.as_ref(), *limit as usize)?;
            let opened = event
                .as_ref()
                .and_then(Event::opened)
                .cloned()
                .unwrap_or_default();
            let seen_or_opened = task.reviews.credited(review.consumer) | &opened;
            let left = &asked.unwrap_or_default() - &seen_or_opened;
            if !left.is_empty() {
                let left = mention(&left);
                ctx.warn(format!(
                    "images {left} did not fit; repeat this command after the ack"
                ));
            }
            Ok(event)
        }
        Action::Ack {
            batch_id,
            viewed_indices,
        } => review.ack(batch_id, &viewed_indices.0),
        Action::Replay => review.replay().map(|()| None),
        Action::Finish => Ok(review.finish()),
        Action::Stop { reason } => Ok(review.stop(*reason)),
        Action::New => review::new_consumer(&task.reviews).map(Some),
    }
}

impl Selection {
    /// `None` where neither flag was given.
    fn resolve(&self, task: &Task) -> Result<Option<BTreeSet<u32>>> {
        let mut indices = self.indices.clone().map(|indices| indices.0);
        for id in &self.evidence.ids {
            let evidence = task.require_evidence(id)?;
            if evidence.images.is_empty() {
                let with_images = task.evidence.iter().rev().filter(|e| !e.images.is_empty());
                let ids: Vec<_> = with_images.take(10).map(|e| e.id.as_str()).collect();
                return Err(Error::new(
                    Code::BadIndex,
                    format!(
                        "{} has no images, and reading text is not tracked",
                        evidence.id
                    ),
                    format!("The latest evidence with images: [{}].", ids.join(", ")),
                ));
            }
            indices
                .get_or_insert_default()
                .extend(evidence.image_indices());
        }
        Ok(indices)
    }
}

fn plan_of(visual: Visual, indices: Option<BTreeSet<u32>>) -> Result<Plan> {
    let indices = indices.unwrap_or_default();
    match (visual == Visual::Selected, indices.is_empty()) {
        (true, true) => Err(Error::usage(
            "--visual selected names no images",
            "Add --indices 0,2 or --evidence ID, or choose --visual none.",
        )),
        (false, false) => Err(Error::usage(
            "--indices and --evidence go only with --visual selected",
            "Choose --visual selected, or leave them out.",
        )),
        _ => Ok(Plan { visual, indices }),
    }
}

/// Where the lists of indices are too long, they cover a window of the images, and `next` the rest.
fn reply(ctx: &Context, task: &Task, review_id: Option<&str>, action: &Action) -> Result<Reply> {
    let review = review::of(task, review_id)?;
    let timelines = coverage::timelines(task);
    if timelines.len() > LISTED_VIDEOS {
        ctx.warn(format!(
            "coverage lists {LISTED_VIDEOS} of {} videos; `videoarm-memory show` has them all",
            timelines.len()
        ));
    }
    let id = &review.consumer.id;
    let mut reply = Reply {
        verdict: matches!(action, Action::Finish).then(|| Verdict {
            finished: review.consumer.state == State::Finished,
            reasons: review.obstacles(),
        }),
        review_id: id.clone(),
        state: review.consumer.state,
        plan: None,
        acknowledged_indices: BTreeSet::new(),
        missing_indices: BTreeSet::new(),
        pending_batch: review::pending_batch(task, id),
        consumers: Vec::new(),
        coverage: timelines
            .iter()
            .take(LISTED_VIDEOS)
            .map(Timeline::coverage)
            .collect(),
        next_action: review::next_action(task, id),
        completion: Completion::whole(ctx),
    };
    let start = if let Action::Status { skip } = *action {
        skip
    } else {
        0
    };
    let past_images = task.reviews.next_image_index();
    let mut end = past_images.max(start);
    loop {
        reply.list(&review, start..end);
        if end < past_images {
            let next = review.command_for("status").flag("--skip", end);
            reply.completion = Completion::partial(ctx, IncompleteReason::Page, &next);
        }
        if json_chars(&reply) < MAX_REPLY_CHARS - 200 || end - start <= 1 {
            break;
        }
        end = start + (end - start) / 2;
    }
    let unlisted = task.reviews.consumers.len() - reply.consumers.len();
    if unlisted > 0 {
        let warning = format!("{unlisted} consumers are not listed; ask for one with --review-id");
        reply.completion.warnings.push(warning);
    }
    Ok(reply)
}

impl Reply {
    fn list(&mut self, review: &Review, window: Range<u32>) {
        let within = |indices: &BTreeSet<u32>| indices.range(window.clone()).copied().collect();
        let receipts = |consumer: &Consumer| Receipts {
            review_id: consumer.id.clone(),
            state: consumer.state,
            acknowledged_indices: within(&consumer.viewed),
            pending_batch_id: consumer.pending.as_ref().map(|b| b.batch_id.clone()),
        };
        self.plan = review.consumer.plan.as_ref().map(|plan| Plan {
            visual: plan.visual,
            indices: within(&plan.indices),
        });
        self.acknowledged_indices = within(review.reviews.credited(review.consumer));
        self.missing_indices = within(&review.reviews.missing(review.consumer));
        let consumers = review.reviews.consumers.iter().take(LISTED_CONSUMERS);
        self.consumers = consumers.map(receipts).collect();
    }
}
