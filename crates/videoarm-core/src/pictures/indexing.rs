//! Decodes frames, embeds those that are chosen, and saves them as it goes.

use std::time::{Duration, Instant};

use super::choose;
use super::index::{Fate, PictureIndex};
use super::query::Query;
use super::thumbnail::Thumbnail;
use crate::frames::decode::{Pixels, Render};
use crate::system::{Result, cores};
use crate::track::{Driver, Store, Track, finished};

/// The number changes with the file's layout, and with how frames are chosen or embedded.
const KEY: &str = "pictures-1";
const MIN_SAVE_INTERVAL: Duration = Duration::from_secs(2);
/// The file is written whole, so a long video's is saved less often: this many times as long as
/// saving takes.
const WORK_PER_SAVE: u32 = 30;

/// How the frames of a step are treated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    /// Each gets a vector.
    Sweep,
    /// Some are passed over.
    Fill,
    /// Like the sweep, for frames that were passed over.
    CloserLook,
}

/// The track of embeddings. Its pieces are frames, and one file holds them all, because whether a
/// frame is embedded depends on its neighbours.
pub(super) struct Indexing<'a> {
    pub index: PictureIndex,
    /// How the frames that are added next are treated.
    pub step: Step,
    store: Store<'a>,
    query: &'a Query,
    /// The pictures of the last embedded frames, which have no vector yet.
    waiting: Vec<Vec<u8>>,
}

impl Track for Indexing<'_> {
    type Piece = u64;

    fn key(&self) -> &str {
        KEY
    }

    fn activity(&self) -> &'static str {
        match self.step {
            Step::Sweep => "sweeping pictures",
            Step::Fill => "embedding pictures",
            Step::CloserLook => "looking closer",
        }
    }

    fn is_done(&self, frame: &u64) -> bool {
        let fate = self.index.fates.get(frame);
        fate.is_some_and(|&fate| fate != Fate::Passed || self.step == Step::Fill)
    }

    fn reload(&mut self) {
        let (model, dimensions) = (self.query.encoder.key(), self.query.vector.len());
        let saved = (self.store).get_with(model, |from| PictureIndex::read(from, dimensions));
        self.index = saved.unwrap_or_default();
    }

    fn compute(&mut self, driver: &Driver, frames: &[u64]) -> Result<()> {
        let outcome = self.decode_and_embed(driver, frames);
        finished(outcome.clone())?;
        self.save().and(outcome)
    }
}

impl<'a> Indexing<'a> {
    /// Begins with what is saved.
    pub fn new(driver: &Driver<'a>, query: &'a Query) -> Self {
        let mut indexing = Self {
            index: PictureIndex::default(),
            step: Step::Sweep,
            store: driver.store(KEY),
            query,
            waiting: Vec::new(),
        };
        indexing.reload();
        indexing
    }

    /// Records that the closer look has been taken.
    pub fn settle_closer_look(&mut self, driver: &Driver) -> Result<()> {
        if self.index.owes_closer_look {
            let _sole_writer = driver.lock(self)?;
            self.index.owes_closer_look = false;
            self.save()?;
        }
        Ok(())
    }

    fn decode_and_embed(&mut self, driver: &Driver, frames: &[u64]) -> Result<()> {
        let (times, side, step) = (
            driver.index()?,
            self.query.encoder.picture_side(),
            self.step,
        );
        let render = Render {
            crop: None,
            width: side as u32,
            height: side as u32,
            pixels: Pixels::Rgb,
        };
        let (batch_size, mut save_at) = (2 * cores(), Instant::now() + MIN_SAVE_INTERVAL);
        driver.decode(frames, &render, |frame, picture| {
            let (thumbnail, is_wanted) = (Thumbnail::of(picture, side), step != Step::Fill);
            let time_of = |frame| times.time_of(frame);
            let fate = choose::fate(&self.index, &time_of, frame, &thumbnail, is_wanted);
            self.index.fates.insert(frame, fate);
            self.index.owes_closer_look |= step != Step::CloserLook;
            if let Fate::Embedded(_) = fate {
                self.index.thumbnails.push(thumbnail);
                self.waiting.push(picture.to_vec());
            }
            if self.waiting.len() >= batch_size {
                self.embed_waiting()?;
            }
            let now = Instant::now();
            if now >= save_at && self.waiting.is_empty() {
                self.save()?;
                save_at = now + MIN_SAVE_INTERVAL.max(now.elapsed() * WORK_PER_SAVE);
            }
            // The frame is saved however the run ends.
            driver.ctx.budget.note_progress();
            Ok(())
        })
    }

    fn embed_waiting(&mut self) -> Result<()> {
        if !self.waiting.is_empty() {
            for vector in self.query.encoder.embed_pictures(&self.waiting)? {
                self.index.push_vector(&vector);
            }
            self.waiting.clear();
        }
        Ok(())
    }

    fn save(&mut self) -> Result<()> {
        self.embed_waiting()?;
        (self.store).put_with(self.query.encoder.key(), |to| self.index.write(to))
    }
}
