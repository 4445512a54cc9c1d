//! `videoarm-review`: hands out a task's images in batches, and takes receipts for them.

use std::collections::BTreeSet;
use std::ops::Range;

use serde::Serialize;
use videoarm_core::message;
use videoarm_core::system::{Code, Context, Error, Result};
use videoarm_task::coverage::{self, Coverage, Timeline};
use videoarm_task::followup::{Plan, Visual};
use videoarm_task::ledger::Evidence;
use videoarm_task::review::indices::mention;
use videoarm_task::review::{self, Consumer, Event, MAX_BATCH_IMAGES, PendingBatch, Review, State};
use videoarm_task::store::{Task, Writer};

use crate::completion::{Completion, IncompleteReason};

use crate::requests::memory;
use crate::requests::review::{Action, Request, Selection};
use crate::requests::shared::MemoryArg;
use crate::session::{Next, Session};

const LISTED_VIDEOS: usize = 4;
const LISTED_CONSUMERS: usize = 80;

/// A review's state after the action, and its next step.
#[derive(Debug, Serialize)]
pub struct Reply {
    #[serde(flatten)]
    pub(crate) verdict: Option<Verdict>,
    pub(crate) review_id: String,
    pub(crate) state: State,
    pub(crate) plan: Option<Plan>,
    pub(crate) acknowledged_indices: BTreeSet<u32>,
    pub(crate) missing_indices: BTreeSet<u32>,
    pub(crate) pending_batch: Option<PendingBatch>,
    pub(crate) consumers: Vec<Receipts>,
    pub(crate) coverage: Vec<Coverage>,
    pub(crate) next_action: Option<Next>,
    #[serde(flatten)]
    pub(crate) completion: Completion,
}

/// What `finish` adds.
#[derive(Debug, Serialize)]
pub(crate) struct Verdict {
    pub(crate) finished: bool,
    pub(crate) reasons: Vec<String>,
}

/// What one consumer saw itself.
#[derive(Debug, Serialize)]
pub(crate) struct Receipts {
    pub(crate) review_id: String,
    pub(crate) state: State,
    pub(crate) acknowledged_indices: BTreeSet<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) pending_batch_id: Option<String>,
}

/// Carries out one action. A refused one changes nothing.
pub fn run(session: &Session, request: Request) -> Result<Reply> {
    let (ctx, paths) = (&session.ctx, session.task_paths(&request.memory)?);
    let mut review_id = request.review_id;
    let action = request.action.unwrap_or(Action::Status { skip: 0 });
    let mut writer = match action {
        Action::Status { .. } | Action::Replay => {
            let task = Task::read(ctx, &paths)?;
            decide(ctx, &task, review_id.as_deref(), &action)?;
            return reply(session, &task, review_id.as_deref(), &action);
        }
        _ => Writer::open(ctx, &paths)?,
    };
    if let Some(event) = decide(ctx, &writer.task, review_id.as_deref(), &action)? {
        review_id = Some(event.review_id.clone());
        writer.append_event(event)?;
    }
    reply(session, &writer.release(), review_id.as_deref(), &action)
}

fn decide(ctx: &Context, task: &Task, id: Option<&str>, action: &Action) -> Result<Option<Event>> {
    let review = review::of(task, id)?.for_caller(ctx);
    match action {
        Action::Status { .. } => Ok(None),
        Action::Plan { visual, images } => {
            review.plan(plan_of((*visual).into(), resolve(images, task)?)?)
        }
        Action::Next { images, limit } => {
            if *limit as usize > MAX_BATCH_IMAGES {
                ctx.warn(format!("a batch holds at most {MAX_BATCH_IMAGES} images"));
            }
            let asked = resolve(images, task)?;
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
        Action::Stop { reason } => Ok(review.stop((*reason).into())),
        Action::New => review::new_consumer(&task.reviews).map(Some),
    }
}

/// `None` where neither flag was given.
fn resolve(selection: &Selection, task: &Task) -> Result<Option<BTreeSet<u32>>> {
    let mut indices = selection.indices.clone().map(|indices| indices.0);
    for id in &selection.evidence.ids {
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

fn plan_of(visual: Visual, indices: Option<BTreeSet<u32>>) -> Result<Plan> {
    let indices = indices.unwrap_or_default();
    match (visual == Visual::Selected, indices.is_empty()) {
        (true, true) => Err(Error::usage(
            message!("<visual> selected names no images"),
            message!("Add <indices> 0,2 or <evidence> ID, or choose <visual> none."),
        )),
        (false, false) => Err(Error::usage(
            message!("<indices> and <evidence> go only with <visual> selected"),
            message!("Choose <visual> selected, or leave them out."),
        )),
        _ => Ok(Plan { visual, indices }),
    }
}

/// Where the lists of indices are too long, they cover a window of the images, and `next` the rest.
fn reply(
    session: &Session,
    task: &Task,
    review_id: Option<&str>,
    action: &Action,
) -> Result<Reply> {
    let review = review::of(task, review_id)?;
    let timelines = coverage::timelines(task);
    if timelines.len() > LISTED_VIDEOS {
        session.ctx.warn(message!(
            "coverage lists {} of {} videos; `<@memory> show` has them all",
            LISTED_VIDEOS,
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
        next_action: next_action(session, task, &review, action),
        completion: Completion::whole(session),
    };
    let start = if let Action::Status { skip } = *action {
        skip
    } else {
        0
    };
    let from = |skip| Request {
        action: Some(Action::Status { skip }),
        memory: MemoryArg::at(&task.paths.memory),
        review_id: Some(id.clone()),
    };
    let left = task.reviews.next_image_index().saturating_sub(start);
    let count = session.pager(from(start)).fit(left as usize, |count| {
        reply.list(&review, start..start + count as u32);
        session.form.size(&reply)
    }) as u32;
    reply.list(&review, start..start + count);
    if count < left {
        reply.completion =
            Completion::partial(session, IncompleteReason::Page, from(start + count));
    }
    let unlisted = task.reviews.consumers.len() - reply.consumers.len();
    if unlisted > 0 {
        let warning = message!(
            "{} consumers are not listed; ask for one with <review_id>",
            unlisted
        );
        reply.completion.warnings.push(session.word(&warning));
    }
    Ok(reply)
}

/// Once a run's images are all viewed, no plan is called for: the loop goes on with the memory.
fn next_action(session: &Session, task: &Task, review: &Review, action: &Action) -> Option<Next> {
    let (path, consumer) = (&review.paths.memory, review.consumer);
    let is_all_viewed = |(run, _): (&Evidence, _)| {
        (run.image_indices()).all(|index| task.reviews.acknowledged.contains(&index))
    };
    if let Action::Ack { viewed_indices, .. } = action
        && consumer.plan.is_none()
        && consumer.pending.is_none()
        && (viewed_indices
            .0
            .iter()
            .filter_map(|&index| task.image(index)))
        .all(is_all_viewed)
    {
        return Some(session.offer(memory::Request {
            action: memory::Action::Show(memory::Show { skip: 0 }),
            memory: MemoryArg::at(path),
        }));
    }
    (review.step()).map(|step| session.offer_step(path, &consumer.id, step))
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
