//! The state of a task's reviews: a fold over the ledger's rows, and nothing else.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::followup::{Batch, Plan, Visual};
use crate::ids::{id_number, is_id, next_id, numbered_id};

/// The task's own review, which exists from the start.
pub(crate) const OWN_REVIEW: &str = "main";

/// One change to one review, as a row of the ledger.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    /// The review that it changes.
    pub review_id: String,
    #[serde(flatten)]
    pub(crate) change: Change,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
pub(crate) enum Change {
    New,
    Plan(Plan),
    Open(Batch),
    /// Closes a batch. Its indices are those that were viewed.
    Ack(Batch),
    Stop {
        reason: StopReason,
    },
    Finish,
}

/// Why a review is stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StopReason {
    /// Release the pending batch; the review can go on later
    Cleanup,
    /// Cancel the review; only when the user said so
    UserCancelled,
}

/// How far a review has got.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// It is open, whether or not it has a plan.
    #[default]
    Reading,
    /// All the images that it chose were acknowledged.
    Finished,
    /// The user cancelled it. Only a new plan reopens it.
    Cancelled,
}

/// One reader of images, with its own plan and receipts.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Consumer {
    /// `main` for the task's own review, and such as `w-0001` for a worker's.
    pub id: String,
    /// Whether its review is open.
    pub state: State,
    /// `None` until it has chosen the images to see.
    pub plan: Option<Plan>,
    /// The batch that it was handed and has not acknowledged.
    pub pending: Option<Batch>,
    /// The images that it acknowledged itself.
    pub viewed: BTreeSet<u32>,
    /// The images of batches that were acknowledged without them. They can still be credited.
    pub(crate) passed_over: BTreeSet<u32>,
    /// What each closed batch was acknowledged with, so that a repeated ack is known.
    pub(crate) receipts: BTreeMap<String, BTreeSet<u32>>,
}

/// The state of all the reviews of a task.
#[derive(Debug, Clone, PartialEq)]
pub struct Reviews {
    /// The task's own comes first.
    pub consumers: Vec<Consumer>,
    pub(crate) images: BTreeSet<u32>,
    /// The images that any consumer has acknowledged.
    pub acknowledged: BTreeSet<u32>,
    last_batch: u64,
    /// Above every index that any row names, even where the image's own row is damaged: a new
    /// image must not inherit an acknowledgement.
    next_image: u32,
}

impl Event {
    pub(crate) fn has_valid_ids(&self) -> bool {
        let is_review = self.review_id == OWN_REVIEW || is_id("w", &self.review_id);
        is_review && self.batch().is_none_or(|batch| is_id("b", &batch.batch_id))
    }

    fn batch(&self) -> Option<&Batch> {
        match &self.change {
            Change::Open(batch) | Change::Ack(batch) => Some(batch),
            _ => None,
        }
    }

    /// The images of the batch that it opens, if it opens one.
    pub fn opened(&self) -> Option<&BTreeSet<u32>> {
        match &self.change {
            Change::Open(batch) => Some(&batch.indices),
            _ => None,
        }
    }
}

impl Consumer {
    fn new(id: &str) -> Self {
        let id = id.to_owned();
        Self {
            id,
            ..Self::default()
        }
    }
}

impl Default for Reviews {
    fn default() -> Self {
        Self {
            consumers: vec![Consumer::new(OWN_REVIEW)],
            images: BTreeSet::new(),
            acknowledged: BTreeSet::new(),
            last_batch: 0,
            next_image: 0,
        }
    }
}

impl Reviews {
    pub(crate) fn add_image(&mut self, index: u32) {
        self.images.insert(index);
        self.next_image = self.next_image.max(index.saturating_add(1));
        for consumer in &mut self.consumers {
            let chose_all = (consumer.plan.as_ref()).is_some_and(|p| p.visual == Visual::All);
            if chose_all && consumer.state == State::Finished {
                consumer.state = State::Reading;
            }
        }
    }

    pub(crate) fn apply(&mut self, event: &Event) {
        if let Some(batch) = event.batch() {
            let number = id_number("b", &batch.batch_id);
            self.last_batch = self.last_batch.max(number.unwrap_or(0));
            let past_batch = batch.indices.last().map(|last| last.saturating_add(1));
            self.next_image = self.next_image.max(past_batch.unwrap_or(0));
        }
        let position = self.consumers.iter().position(|c| c.id == event.review_id);
        let position = position.unwrap_or_else(|| {
            self.consumers.push(Consumer::new(&event.review_id));
            self.consumers.len() - 1
        });
        let consumer = &mut self.consumers[position];
        match &event.change {
            Change::New => {}
            Change::Plan(plan) => {
                consumer.plan = Some(plan.clone());
                consumer.state = State::Reading;
            }
            Change::Open(batch) => {
                consumer.pending = Some(batch.clone());
                consumer.state = State::Reading;
            }
            Change::Ack(batch) => {
                let closed = (consumer.pending).take_if(|open| open.batch_id == batch.batch_id);
                (consumer.passed_over)
                    .extend(closed.iter().flat_map(|all| &all.indices - &batch.indices));
                consumer.viewed.extend(&batch.indices);
                self.acknowledged.extend(&batch.indices);
                (consumer.receipts).insert(batch.batch_id.clone(), batch.indices.clone());
            }
            Change::Stop { reason } => {
                consumer.pending = None;
                if *reason == StopReason::UserCancelled {
                    consumer.state = State::Cancelled;
                }
            }
            Change::Finish => consumer.state = State::Finished,
        }
    }

    pub(crate) fn consumer(&self, id: &str) -> Option<&Consumer> {
        self.consumers.iter().find(|consumer| consumer.id == id)
    }

    /// The images that count as viewed for `consumer`. What workers acknowledge counts toward the
    /// task's own review, but not the reverse.
    pub fn credited<'a>(&'a self, consumer: &'a Consumer) -> &'a BTreeSet<u32> {
        match consumer.id == OWN_REVIEW {
            true => &self.acknowledged,
            false => &consumer.viewed,
        }
    }

    pub(crate) fn chosen(&self, consumer: &Consumer) -> BTreeSet<u32> {
        match &consumer.plan {
            Some(plan) if plan.visual == Visual::All => self.images.clone(),
            Some(plan) => &plan.indices & &self.images,
            None => BTreeSet::new(),
        }
    }

    /// The images that its plan chose and that it has no credit for.
    pub fn missing(&self, consumer: &Consumer) -> BTreeSet<u32> {
        &self.chosen(consumer) - self.credited(consumer)
    }

    /// The index that the task's next image gets.
    pub fn next_image_index(&self) -> u32 {
        self.next_image
    }

    pub(crate) fn next_batch_id(&self) -> String {
        numbered_id("b", self.last_batch + 1)
    }

    pub(crate) fn next_worker_id(&self) -> String {
        next_id("w", self.consumers.iter().map(|consumer| &consumer.id))
    }
}
