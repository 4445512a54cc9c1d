//! Runs random sessions against the rules and against a plain model of what they promise.

use std::collections::BTreeSet;
use std::path::Path;

use proptest::prelude::*;
use videoarm_core::system::Code;

use super::*;
use crate::followup::{Plan, Step, Visual};
use crate::paths::TaskPaths;

type Set = BTreeSet<u32>;

const MIB: u64 = 1 << 20;

#[derive(Debug, Clone)]
enum Move {
    Extract {
        mib: u64,
    },
    Spoil(usize),
    NewWorker,
    Plan(Visual, Set),
    Next(Option<Set>, usize),
    /// Of the pending batch; each bit of the mask keeps one of its images.
    Ack(u16),
    AckStray,
    AckWrongBatch,
    AckAgain,
    Finish,
    Stop(StopReason),
}

fn moves() -> impl Strategy<Value = Move> {
    let set = || prop::collection::btree_set(0..8u32, 1..4);
    prop_oneof![
        6 => prop::sample::select(vec![0, 0, 0, 0, 0, 3, 9]).prop_map(|mib| Move::Extract { mib }),
        1 => (0..20usize).prop_map(Move::Spoil),
        1 => Just(Move::NewWorker),
        2 => Just(Move::Plan(Visual::All, Set::new())),
        1 => Just(Move::Plan(Visual::None, Set::new())),
        2 => set().prop_map(|set| Move::Plan(Visual::Selected, set)),
        6 => (prop::option::of(set()), 1..20usize).prop_map(|(set, limit)| Move::Next(set, limit)),
        5 => any::<u16>().prop_map(Move::Ack),
        1 => Just(Move::AckStray),
        1 => Just(Move::AckWrongBatch),
        1 => Just(Move::AckAgain),
        3 => Just(Move::Finish),
        1 => Just(Move::Stop(StopReason::Cleanup)),
        1 => Just(Move::Stop(StopReason::UserCancelled)),
    ]
}

#[derive(Debug, Default, Clone)]
struct Reader {
    plan: Option<(Visual, Set)>,
    pending: Option<(String, Set)>,
    last_ack: Option<(String, Set)>,
    viewed: Set,
    finished: bool,
    cancelled: bool,
}

struct World {
    paths: TaskPaths,
    reviews: Reviews,
    /// Each image's size; `None` once it is spoiled.
    disk: Vec<Option<u64>>,
    readers: Vec<Reader>,
    batch_ids: BTreeSet<String>,
}

impl World {
    fn review(&self, who: usize) -> Review<'_> {
        let on_disk = |index: u32| self.disk[index as usize].map(|bytes| OnDisk::Intact { bytes });
        Review {
            reviews: &self.reviews,
            consumer: &self.reviews.consumers[who],
            paths: &self.paths,
            on_disk: Box::new(move |index| on_disk(index).unwrap_or(OnDisk::Changed)),
            batch_bytes: 8 * MIB,
        }
    }

    /// By way of its JSON, as a restart would meet it.
    fn apply(&mut self, event: Option<Event>) {
        if let Some(event) = event {
            let row = serde_json::to_string(&event).unwrap();
            self.reviews.apply(&serde_json::from_str(&row).unwrap());
        }
    }

    fn credited(&self, who: usize) -> Set {
        let counted = if who == 0 {
            &self.readers[..]
        } else {
            &self.readers[who..=who]
        };
        counted.iter().flat_map(|one| one.viewed.clone()).collect()
    }

    fn missing(&self, who: usize) -> Set {
        let chosen = match self.readers[who].plan.clone() {
            Some((Visual::All, _)) => (0..self.disk.len() as u32).collect(),
            plan => plan.map(|(_, indices)| indices).unwrap_or_default(),
        };
        &chosen - &self.credited(who)
    }

    fn all_exist(&self, indices: &Set) -> bool {
        (indices.last()).is_none_or(|&last| (last as usize) < self.disk.len())
    }

    fn play(&mut self, who: usize, played: Move) {
        let pending = self.readers[who].pending.clone();
        let (batch_id, batch) = pending.clone().unwrap_or_default();
        match played {
            Move::Extract { mib } => {
                self.reviews.add_image(self.reviews.next_image_index());
                self.disk.push(Some(mib * MIB + 1));
            }
            Move::Spoil(nth) if nth < self.disk.len() => self.disk[nth] = None,
            Move::Spoil(_) => {}
            Move::NewWorker => {
                self.apply(new_consumer(&self.reviews).ok());
                self.readers.push(Reader::default());
            }
            Move::Plan(visual, indices) => self.plan(who, visual, indices),
            Move::Next(asked, limit) => self.next(who, asked, limit),
            Move::Ack(mask) if pending.is_some() => {
                let kept = (0..).zip(batch).filter(|(bit, _)| mask >> bit & 1 == 1u16);
                self.ack(who, batch_id, kept.map(|(_, index)| index).collect());
            }
            Move::AckStray if pending.is_some() => {
                let refused = self.review(who).ack(&batch_id, &[999].into());
                assert_eq!(refused.unwrap_err().code, Code::BadIndex);
            }
            Move::Ack(_) | Move::AckStray | Move::AckWrongBatch => {
                let others = self
                    .readers
                    .iter()
                    .filter_map(|other| other.pending.clone());
                let mut wrong = others.filter(|(id, _)| *id != batch_id);
                let (id, indices) = wrong.next().unwrap_or(("b-9999".to_owned(), Set::new()));
                assert_eq!(
                    self.review(who).ack(&id, &indices).unwrap_err().code,
                    Code::WrongBatch
                );
            }
            Move::AckAgain => {
                if let Some((id, viewed)) = &self.readers[who].last_ack {
                    assert_eq!(self.review(who).ack(id, viewed).unwrap(), None);
                }
            }
            Move::Finish => {
                let reader = &self.readers[who];
                let may = reader.plan.is_some() && pending.is_none() && !reader.cancelled;
                let may = may && self.missing(who).is_empty();
                assert_eq!(self.review(who).obstacles().is_empty(), may);
                let event = self.review(who).finish();
                self.apply(event);
                self.readers[who].finished = may;
            }
            Move::Stop(reason) => {
                let event = self.review(who).stop(reason);
                self.apply(event);
                self.readers[who].pending = None;
                self.readers[who].cancelled |= reason == StopReason::UserCancelled;
            }
        }
        (0..self.readers.len()).for_each(|who| self.compare(who));
    }

    fn plan(&mut self, who: usize, visual: Visual, indices: Set) {
        let planned = self.review(who).plan(Plan {
            visual,
            indices: indices.clone(),
        });
        if !self.all_exist(&indices) {
            return assert_eq!(planned.unwrap_err().code, Code::BadIndex);
        }
        self.apply(planned.unwrap());
        let reader = &mut self.readers[who];
        (reader.plan, reader.finished, reader.cancelled) = (Some((visual, indices)), false, false);
    }

    fn next(&mut self, who: usize, asked: Option<Set>, limit: usize) {
        let (reader, opened) = (
            &self.readers[who],
            self.review(who).next(asked.as_ref(), limit),
        );
        let refusal = match &asked {
            _ if reader.cancelled || reader.finished => Some(Code::ReviewEnded),
            _ if reader.pending.is_some() => Some(Code::BatchPending),
            Some(asked) => (!self.all_exist(asked)).then_some(Code::BadIndex),
            None => reader.plan.is_none().then_some(Code::NoPlan),
        };
        if let Some(code) = refusal {
            return assert_eq!(opened.unwrap_err().code, code);
        }
        let wanted = asked.unwrap_or_else(|| self.missing(who));
        let size = |index: &u32| self.disk[*index as usize].unwrap_or(99 * MIB);
        let Ok(event) = opened else {
            return assert!(wanted.iter().any(|index| size(index) > 8 * MIB));
        };
        let batch = event
            .as_ref()
            .and_then(Event::opened)
            .cloned()
            .unwrap_or_default();
        assert!(batch.is_subset(&wanted) && batch.is_empty() == wanted.is_empty());
        assert!(batch.len() <= limit.min(12) && batch.iter().map(size).sum::<u64>() <= 8 * MIB);
        self.apply(event);
        if let Some(pending) = &self.reviews.consumers[who].pending {
            assert!(
                self.batch_ids.insert(pending.batch_id.clone()),
                "an id was used twice"
            );
            self.readers[who].pending = Some((pending.batch_id.clone(), batch));
        }
    }

    fn ack(&mut self, who: usize, batch_id: String, viewed: Set) {
        let acked = self.review(who).ack(&batch_id, &viewed);
        if viewed
            .iter()
            .any(|&index| self.disk[index as usize].is_none())
        {
            return assert_eq!(acked.unwrap_err().code, Code::ImageChanged);
        }
        self.apply(acked.unwrap());
        let reader = &mut self.readers[who];
        reader.viewed.extend(&viewed);
        (reader.pending, reader.last_ack) = (None, Some((batch_id, viewed)));
    }

    fn compare(&mut self, who: usize) {
        let missing = self.missing(who);
        self.readers[who].finished &= missing.is_empty();
        let (reader, consumer) = (&self.readers[who], &self.reviews.consumers[who]);
        let state = match (reader.cancelled, reader.finished) {
            (true, _) => State::Cancelled,
            (false, true) => State::Finished,
            (false, false) => State::Reading,
        };
        assert_eq!(consumer.state, state);
        assert_eq!(consumer.viewed, reader.viewed);
        assert_eq!(*self.reviews.credited(consumer), self.credited(who));
        assert_eq!(self.reviews.missing(consumer), missing);
        assert_eq!(
            consumer.pending.clone().map(|b| (b.batch_id, b.indices)),
            reader.pending
        );
    }

    fn follow_steps(&mut self, who: usize) {
        for _ in 0..2 * self.disk.len() + 6 {
            let step = self.review(who).step();
            match step {
                None => return assert!(self.readers[who].finished),
                Some(Step::Plan(plan)) => self.play(who, Move::Plan(plan.visual, plan.indices)),
                Some(Step::Next) => self.play(who, Move::Next(None, DEFAULT_BATCH_IMAGES)),
                Some(Step::Ack(batch)) => self.ack(who, batch.batch_id, batch.indices),
                Some(Step::Fetch(_)) => panic!("only messages offer to fetch evidence"),
                Some(Step::Finish) => self.play(who, Move::Finish),
            }
        }
        panic!("the steps do not end");
    }
}

proptest! {
    #![proptest_config(videoarm_testkit::seeded_cases(500))]

    #[test]
    fn the_rules_match_the_model_and_their_steps_reach_finished(
        session in prop::collection::vec((0..6usize, moves()), 0..80),
    ) {
        let mut world = World {
            paths: TaskPaths::for_test(Path::new("/nowhere/task.json")).unwrap(),
            reviews: Reviews::default(),
            disk: Vec::new(),
            readers: vec![Reader::default()],
            batch_ids: BTreeSet::new(),
        };
        for (who, played) in session {
            world.play(who % world.readers.len(), played);
        }
        (0..world.readers.len()).for_each(|who| world.follow_steps(who));
    }
}
