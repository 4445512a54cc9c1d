//! Decodes frames, embeds those that are chosen, and saves them as it goes.

use std::time::{Duration, Instant};

use super::choose;
use super::index::{Decision, PictureIndex};
use super::query::Query;
use super::thumbnail::Thumbnail;
use crate::frames::decode::{Pixels, Render};
use crate::system::{Result, cores};
use crate::track::{Driver, Store, Track, finished};

/// The cache key. Raise its number when the file's layout changes, or how frames are chosen or
/// embedded.
const KEY: &str = "pictures-1";
const MIN_SAVE_INTERVAL: Duration = Duration::from_secs(2);
/// The file is written whole, so the work between two saves lasts at least this many times as long
/// as a save.
const WORK_PER_SAVE: u32 = 30;

/// How the frames of a step are treated.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    /// Every frame gets a vector.
    Sweep,
    /// A frame is skipped unless it differs enough from its embedded neighbours.
    Fill,
    /// Every frame gets a vector, even one that was skipped before.
    Refine,
}

/// The track of embeddings. Its pieces are frames, and one file holds them all, because whether a
/// frame is embedded depends on its neighbours.
pub(super) struct Indexing<'a> {
    pub(crate) index: PictureIndex,
    /// How the frames that are added next are treated.
    pub(crate) step: Step,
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
            Step::Refine => "looking closer",
        }
    }

    fn is_done(&self, frame: &u64) -> bool {
        let decision = self.index.decisions.get(frame);
        decision.is_some_and(|&decision| decision != Decision::Skipped || self.step == Step::Fill)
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
    pub(crate) fn new(driver: &Driver<'a>, query: &'a Query) -> Self {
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

    /// Records that the best moments have been refined.
    pub(crate) fn mark_refined(&mut self, driver: &Driver) -> Result<()> {
        if self.index.needs_refining {
            let _sole_writer = driver.lock(self)?;
            self.index.needs_refining = false;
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
            let decision = choose::decision(&self.index, &time_of, frame, &thumbnail, is_wanted);
            self.index.decisions.insert(frame, decision);
            self.index.needs_refining |= step != Step::Refine;
            if let Decision::Embedded(_) = decision {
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
