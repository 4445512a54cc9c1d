//! Decodes frames, embeds those that are chosen, and saves them as it goes.
//!
//! One process at a time adds to a video's index. Another waits, and then finds the work done.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::choose;
use super::index::{Fate, PictureIndex};
use super::query::Query;
use super::thumbnail::Thumbnail;
use crate::frames::decode::{Pixels, Render, decode};
use crate::media::Media;
use crate::pace::Pace;
use crate::system::cache::WorkLock;
use crate::system::{Result, cores};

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

pub(super) struct Indexing<'a> {
    pub index: PictureIndex,
    pace: &'a Pace<'a>,
    media: &'a Media,
    query: &'a Query,
    file_name: String,
    /// Taken when there is first something to add.
    sole_writer: Option<WorkLock>,
    /// The pictures of the last embedded frames, which have no vector yet.
    waiting: Vec<Vec<u8>>,
}

impl<'a> Indexing<'a> {
    /// Begins with what is saved.
    pub fn new(pace: &'a Pace<'a>, media: &'a Media, query: &'a Query) -> Self {
        let file_name = PictureIndex::file_name(query.encoder.key());
        Self {
            index: PictureIndex::load(&media.cache, &file_name, query.vector.len()),
            pace,
            media,
            query,
            file_name,
            sole_writer: None,
            waiting: Vec::new(),
        }
    }

    /// Those of `frames` for which `step` has work to do.
    pub fn missing(&self, frames: &[u64], step: Step) -> Vec<u64> {
        let is_missing = |frame: &u64| match self.index.fates.get(frame) {
            Some(Fate::Passed) => step != Step::Fill,
            fate => fate.is_none(),
        };
        frames.iter().copied().filter(is_missing).collect()
    }

    /// `frames` must increase. What was done is saved, also when the budget ends it.
    pub fn add(&mut self, frames: &[u64], step: Step) -> Result<()> {
        if self.missing(frames, step).is_empty() {
            return Ok(());
        }
        self.pace.check()?;
        self.become_writer()?;
        let missing = self.missing(frames, step);
        if missing.is_empty() {
            return Ok(());
        }
        self.index.owes_closer_look |= step != Step::CloserLook;
        match self.decode_and_embed(&missing, step) {
            Err(error) if !error.is_out_of_budget() => Err(error),
            outcome => self.save().and(outcome),
        }
    }

    pub fn settle_closer_look(&mut self) -> Result<()> {
        if self.index.owes_closer_look {
            self.become_writer()?;
            self.index.owes_closer_look = false;
            self.save()?;
        }
        Ok(())
    }

    fn become_writer(&mut self) -> Result<()> {
        if self.sole_writer.is_none() {
            let (cache, name) = (&self.media.cache, &self.file_name);
            let held = self.pace.ctx.wait_for_lock(cache, name);
            self.index = PictureIndex::load(cache, name, self.query.vector.len());
            self.sole_writer = Some(held?);
        }
        Ok(())
    }

    fn decode_and_embed(&mut self, frames: &[u64], step: Step) -> Result<()> {
        let (pace, media) = (self.pace, self.media);
        let ((_, times), side) = (media.video()?, self.query.encoder.picture_side());
        let render = Render {
            crop: None,
            width: side as u32,
            height: side as u32,
            pixels: Pixels::Rgb,
        };
        let activity = match step {
            Step::Sweep => "sweeping pictures",
            Step::Fill => "embedding pictures",
            Step::CloserLook => "looking closer",
        };
        let (ctx, batch_size) = (pace.decoding_context(), 2 * cores());
        let (mut done, mut save_at) = (0, Instant::now() + MIN_SAVE_INTERVAL);
        decode(&ctx, media, frames, &render, |frame, picture| {
            let (thumbnail, is_wanted) = (Thumbnail::of(picture, side), step != Step::Fill);
            let time_of = |frame| times.time_of(frame);
            let fate = choose::fate(&self.index, &time_of, frame, &thumbnail, is_wanted);
            self.index.fates.insert(frame, fate);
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
            done += 1;
            (ctx.progress).update(activity, Some(done as f64 / frames.len() as f64));
            pace.note_progress();
            if done < frames.len() {
                pace.check()?;
            }
            Ok(ControlFlow::Continue(()))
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
        self.index.save(&self.media.cache, &self.file_name)
    }
}
