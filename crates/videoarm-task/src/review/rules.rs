//! What each action may do. A rule reads the state and gives the row to append, if any, so a
//! refused action changes nothing. No file is touched here.

use std::collections::BTreeSet;

use videoarm_core::message;
use videoarm_core::system::{Code, Context, Error, Result};
use videoarm_core::text::shorten;

use super::indices::mention;
use super::limits::{DEFAULT_BATCH_IMAGES, MAX_BATCH_BYTES, MAX_BATCH_IMAGES};
use crate::followup::{Batch, Followup, Plan, Step, Visual};
use crate::ids::id_number;
use crate::paths::TaskPaths;
use crate::review_state::{Change, Consumer, Event, OWN_REVIEW, Reviews, State, StopReason};

const MAX_CONSUMERS: usize = 1000;

/// What the disk has for an image.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnDisk {
    Intact { bytes: u64 },
    Changed,
    Vanished,
}

impl OnDisk {
    pub(crate) fn is_intact(self) -> bool {
        matches!(self, Self::Intact { .. })
    }
}

/// One consumer's review, and all that its rules consult.
pub struct Review<'a> {
    /// The state of all the task's reviews.
    pub reviews: &'a Reviews,
    /// The reader whose review this is.
    pub consumer: &'a Consumer,
    /// The task's paths, for the steps that messages offer.
    pub paths: &'a TaskPaths,
    pub(crate) on_disk: Box<dyn Fn(u32) -> OnDisk + 'a>,
    /// A batch takes no further image past this size.
    pub(super) batch_bytes: u64,
}

pub(crate) fn find_consumer<'a>(reviews: &'a Reviews, id: Option<&str>) -> Result<&'a Consumer> {
    let id = id.unwrap_or(OWN_REVIEW);
    let mut consumers = reviews.consumers.iter();
    consumers.find(|c| same_id("w", &c.id, id)).ok_or_else(|| {
        let ids: Vec<_> = reviews.consumers.iter().map(|c| c.id.as_str()).collect();
        let ids = shorten(&ids.join(", "), 600);
        Error::new(
            Code::UnknownReview,
            format!("this task has no review {id}"),
            message!("Valid ids are: {}. `<@review> new` makes another.", ids),
        )
    })
}

fn same_id(prefix: &str, known: &str, given: &str) -> bool {
    known == given || id_number(prefix, given).is_some_and(|n| id_number(prefix, known) == Some(n))
}

/// Starts a review for a worker, under the next free id.
pub fn new_consumer(reviews: &Reviews) -> Result<Event> {
    if reviews.consumers.len() >= MAX_CONSUMERS {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("a task has at most {MAX_CONSUMERS} reviews"),
            message!("Use one of them again, with <review_id>."),
        ));
    }
    Ok(Event {
        review_id: reviews.next_worker_id(),
        change: Change::New,
    })
}

impl Review<'_> {
    /// Limits its batches to the size that the context's caller can take.
    pub fn for_caller(mut self, ctx: &Context) -> Self {
        if let Some(confinement) = &ctx.confinement {
            self.batch_bytes = self.batch_bytes.min(confinement.max_batch_bytes);
        }
        self
    }

    fn event(&self, change: Change) -> Option<Event> {
        let review_id = self.consumer.id.clone();
        Some(Event { review_id, change })
    }

    /// Chooses the images to see, and reopens a review that has ended. They must all exist.
    pub fn plan(&self, plan: Plan) -> Result<Option<Event>> {
        self.check_known(&plan.indices)?;
        Ok(self.event(Change::Plan(plan)))
    }

    /// Opens a batch of `asked`, or of what the plan still lacks. With none of those, does nothing.
    pub fn next(&self, asked: Option<&BTreeSet<u32>>, limit: usize) -> Result<Option<Event>> {
        self.check_can_open()?;
        if self.consumer.state == State::Finished {
            return Err(self.ended("finished"));
        }
        let wanted = match asked {
            Some(asked) => {
                self.check_known(asked)?;
                // If not all fit, the images with credit are left out, so that repeating the
                // command gets further.
                let fresh = asked - self.reviews.credited(self.consumer);
                let size = |&index: &u32| match (self.on_disk)(index) {
                    OnDisk::Intact { bytes } => bytes,
                    _ => 0,
                };
                let all_fit = asked.len() <= limit.min(MAX_BATCH_IMAGES)
                    && asked.iter().map(size).sum::<u64>() <= self.batch_bytes;
                if all_fit || fresh.is_empty() {
                    asked.clone()
                } else {
                    fresh
                }
            }
            None if self.consumer.plan.is_some() => self.reviews.missing(self.consumer),
            None => {
                return Err(Error::new(
                    Code::NoPlan,
                    "no plan is chosen, so there is no next batch",
                    message!(
                        "Name images with <indices> or <evidence>, or choose a plan: {}",
                        self.worded(self.step_or_finish())
                    ),
                ));
            }
        };
        self.open(&wanted, limit)
    }

    /// A batch of as many of `wanted` as fit.
    pub(crate) fn open(&self, wanted: &BTreeSet<u32>, limit: usize) -> Result<Option<Event>> {
        let first = wanted.iter().take(limit.min(MAX_BATCH_IMAGES));
        let mut total_bytes = 0;
        let mut indices = BTreeSet::new();
        for &index in first {
            let OnDisk::Intact { bytes } = (self.on_disk)(index) else {
                return Err(self.image_changed(index, wanted));
            };
            total_bytes += bytes;
            if total_bytes <= self.batch_bytes || indices.is_empty() && bytes <= MAX_BATCH_BYTES {
                indices.insert(index);
            } else if indices.is_empty() {
                return Err(Error::new(
                    Code::LimitExceeded,
                    format!("image {index} is over 8 MiB, the limit for a batch"),
                    message!("Extract it again as jpg, or with a smaller <max_edge>."),
                ));
            }
        }
        let batch_id = self.reviews.next_batch_id();
        let batch = Some(Batch { batch_id, indices }).filter(|batch| !batch.indices.is_empty());
        Ok(batch.and_then(|batch| self.event(Change::Open(batch))))
    }

    pub(crate) fn check_can_open(&self) -> Result<()> {
        if self.consumer.state == State::Cancelled {
            return Err(self.ended("cancelled"));
        }
        match &self.consumer.pending {
            None => Ok(()),
            Some(batch) => Err(Error::new(
                Code::BatchPending,
                format!(
                    "batch {} (images {}) is still pending",
                    batch.batch_id,
                    mention(&batch.indices)
                ),
                message!(
                    "Look at it first (`<@review> replay` lists it again), then give <viewed> {} to the command that makes more, or run: {}",
                    mention(&batch.indices),
                    self.worded(self.step_or_finish())
                ),
            )),
        }
    }

    /// Closes the pending batch, with credit for `viewed`. Repeating an earlier ack does nothing.
    pub fn ack(&self, batch_id: &str, viewed: &BTreeSet<u32>) -> Result<Option<Event>> {
        let pending = self.consumer.pending.as_ref();
        let Some(batch) = pending.filter(|batch| same_id("b", &batch.batch_id, batch_id)) else {
            return match receipt(self.consumer, batch_id) {
                Some(receipt) if receipt == viewed => Ok(None),
                _ => Err(self.wrong_batch(batch_id)),
            };
        };
        if let Some(stray) = viewed.difference(&batch.indices).next() {
            return Err(not_in_batch(*stray, batch));
        }
        self.check_intact(viewed, &batch.indices)?;
        Ok(self.event(Change::Ack(Batch {
            batch_id: batch.batch_id.clone(),
            indices: viewed.clone(),
        })))
    }

    /// Acknowledges images with no batch named. They may be of the pending batch, which is then
    /// closed, or of an earlier one. Those that have credit already are no error, so a command can
    /// be repeated, and an answer can list all that it rests on.
    pub fn ack_pending(&self, viewed: &BTreeSet<u32>) -> Result<Option<Event>> {
        let pending = self.consumer.pending.as_ref();
        let open = pending.map_or(BTreeSet::new(), |batch| batch.indices.clone());
        let late = &(viewed - &open) - self.reviews.credited(self.consumer);
        if let Some(&stray) = late.difference(&self.consumer.passed_over).next() {
            return Err(match pending {
                Some(batch) => not_in_batch(stray, batch),
                None => Error::new(
                    Code::NoBatch,
                    format!("no batch is pending, so image {stray} cannot be acknowledged"),
                    message!(
                        "Open it with `<@review> next <indices>`, or extract frames with <review>."
                    ),
                ),
            });
        }
        let indices = &(viewed & &open) | &late;
        self.check_intact(&indices, &(&open | &late))?;
        let batch_id = match pending {
            Some(batch) if viewed.is_empty() || !viewed.is_disjoint(&open) => {
                batch.batch_id.clone()
            }
            _ if late.is_empty() => return Ok(None),
            _ => self.reviews.next_batch_id(),
        };
        Ok(self.event(Change::Ack(Batch { batch_id, indices })))
    }

    /// Fails unless there is a pending batch whose images can all be shown again.
    pub fn replay(&self) -> Result<()> {
        match &self.consumer.pending {
            Some(batch) => self.check_intact(&batch.indices, &batch.indices),
            None => Err(Error::new(
                Code::NoBatch,
                "no batch is pending",
                self.next_step_hint(),
            )),
        }
    }

    /// Why the review cannot finish; nothing where it can.
    pub fn obstacles(&self) -> Vec<String> {
        let mut reasons = Vec::new();
        if self.consumer.state == State::Cancelled {
            reasons.push("the review was cancelled; planning again reopens it".to_owned());
        }
        if self.consumer.plan.is_none() {
            reasons.push("no plan is chosen".to_owned());
        }
        if let Some(batch) = &self.consumer.pending {
            reasons.push(format!("batch {} is pending", batch.batch_id));
        }
        let missing = self.reviews.missing(self.consumer);
        if !missing.is_empty() {
            let missing = mention(&missing);
            reasons.push(format!("chosen images are unacknowledged: {missing}"));
        }
        reasons
    }

    /// `None` where the review has ended already, or has [obstacles](Self::obstacles).
    pub fn finish(&self) -> Option<Event> {
        let is_due = self.consumer.state == State::Reading && self.obstacles().is_empty();
        self.event(Change::Finish).filter(|_| is_due)
    }

    /// Releases any pending batch without credit, and cancels the review if the user did.
    pub fn stop(&self, reason: StopReason) -> Option<Event> {
        self.event(Change::Stop { reason })
    }

    /// The next step towards finishing, or `None` once finished. It plans around images that can no
    /// longer be shown.
    pub fn step(&self) -> Option<Step> {
        let consumer = self.consumer;
        Some(match (consumer.state, &consumer.pending, &consumer.plan) {
            (State::Finished, ..) => return None,
            (_, Some(batch), _) => Step::Ack(Batch {
                batch_id: batch.batch_id.clone(),
                indices: self.showable(&batch.indices),
            }),
            (_, None, None) => plan_all(),
            (State::Cancelled, None, Some(plan)) if plan.visual == Visual::All => plan_all(),
            (State::Cancelled, None, Some(_)) => selection(self.reviews.chosen(consumer)),
            (State::Reading, None, Some(_)) => {
                let missing = self.reviews.missing(consumer);
                let upcoming = missing.iter().take(DEFAULT_BATCH_IMAGES).copied().collect();
                if missing.is_empty() {
                    Step::Finish
                } else if self.showable(&upcoming) == upcoming {
                    Step::Next
                } else {
                    let lost = &missing - &self.showable(&missing);
                    selection(&self.reviews.chosen(consumer) - &lost)
                }
            }
        })
    }

    fn step_or_finish(&self) -> Step {
        self.step().unwrap_or(Step::Finish)
    }

    /// The step as a message offers it.
    pub(crate) fn worded(&self, step: Step) -> String {
        let review_id = self.consumer.id.clone();
        self.paths.worded(Followup::Review { review_id, step })
    }

    fn showable(&self, indices: &BTreeSet<u32>) -> BTreeSet<u32> {
        let fits = |image| matches!(image, OnDisk::Intact { bytes } if bytes <= MAX_BATCH_BYTES);
        let showable = indices.iter().filter(|&&index| fits((self.on_disk)(index)));
        showable.copied().collect()
    }

    fn check_known(&self, indices: &BTreeSet<u32>) -> Result<()> {
        let Some(stray) = indices.difference(&self.reviews.images).next() else {
            return Ok(());
        };
        Err(Error::new(
            Code::BadIndex,
            format!("this task has no image {stray}"),
            format!("Valid indices are: {}.", mention(&self.reviews.images)),
        ))
    }

    fn check_intact(&self, indices: &BTreeSet<u32>, among: &BTreeSet<u32>) -> Result<()> {
        let spoiled = (indices.iter()).find(|&&index| !(self.on_disk)(index).is_intact());
        spoiled.map_or(Ok(()), |&index| Err(self.image_changed(index, among)))
    }

    fn image_changed(&self, index: u32, among: &BTreeSet<u32>) -> Error {
        let fate = match (self.on_disk)(index) {
            OnDisk::Vanished => "vanished",
            _ => "changed",
        };
        Error::new(
            Code::ImageChanged,
            format!("image {index} has {fate} since it was extracted"),
            format!(
                "Valid indices are: {}. Extract those frames again if you need them. {}",
                mention(&self.showable(among)),
                self.next_step_hint()
            ),
        )
    }

    fn wrong_batch(&self, batch_id: &str) -> Error {
        let holds_it = |consumer: &&Consumer| {
            let pending = consumer.pending.as_ref();
            pending.is_some_and(|batch| same_id("b", &batch.batch_id, batch_id))
        };
        let holder = self.reviews.consumers.iter().find(holds_it);
        let fault = match (receipt(self.consumer, batch_id), holder) {
            (Some(seen), _) => message!("was closed with viewed images {}", mention(seen)),
            (None, Some(holder)) => message!("belongs to <review_id> {}", holder.id),
            (None, None) => "is not pending".into(),
        };
        let valid = match &self.consumer.pending {
            Some(batch) => format!("The valid batch id is {}.", batch.batch_id),
            None => "This review has no pending batch.".to_owned(),
        };
        let hint = format!("{valid} {}", self.next_step_hint());
        Error::new(
            Code::WrongBatch,
            message!("batch {} {}", batch_id, fault),
            hint,
        )
    }

    fn ended(&self, how: &str) -> Error {
        let plan = self.worded(plan_all());
        Error::new(
            Code::ReviewEnded,
            format!("review {} is {how}", self.consumer.id),
            format!("Planning again reopens it: {plan}"),
        )
    }

    fn next_step_hint(&self) -> String {
        match self.step() {
            Some(step) => format!("To go on: {}", self.worded(step)),
            None => "The review is finished.".to_owned(),
        }
    }
}

fn not_in_batch(index: u32, batch: &Batch) -> Error {
    Error::new(
        Code::BadIndex,
        format!("image {index} is not in batch {}", batch.batch_id),
        format!("Valid indices are {}, or [].", mention(&batch.indices)),
    )
}

fn receipt<'a>(consumer: &'a Consumer, batch_id: &str) -> Option<&'a BTreeSet<u32>> {
    let mut receipts = consumer.receipts.iter();
    let found = receipts.find(|(id, _)| same_id("b", id, batch_id));
    found.map(|(_, viewed)| viewed)
}

fn plan_all() -> Step {
    Step::Plan(Plan {
        visual: Visual::All,
        indices: BTreeSet::new(),
    })
}

fn selection(indices: BTreeSet<u32>) -> Step {
    let visual = match indices.is_empty() {
        true => Visual::None,
        false => Visual::Selected,
    };
    Step::Plan(Plan { visual, indices })
}
