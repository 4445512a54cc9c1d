//! Keeps what was found and read in the cache: a file for each group's screens, and one for the
//! texts of each frame's originals. No file grows with the video.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use super::group::{Group, Original, Screen, Spot};
use super::language::Language;
use super::words::Reading;
use crate::geometry::Rect;
use crate::media::Media;
use crate::system::cache::WorkLock;
use crate::system::{Context, Result, files};

/// Changes with anything that changes what is found or read.
const VERSION: u32 = 4;
/// Originals lie near the frames that point to them, so a few frames' texts serve most lookups.
const MAX_LOADED_FRAMES: usize = 256;

pub(super) struct TextStore<'a> {
    media: &'a Media,
    crop: Option<Rect>,
    /// What the files of texts begin with.
    texts_name: String,
    loaded: RefCell<HashMap<u64, HashMap<Spot, Reading>>>,
}

impl<'a> TextStore<'a> {
    pub fn new(media: &'a Media, crop: Option<Rect>, language: &Language) -> Self {
        let settings = files::short_hash(&format!("{VERSION} {language} {crop:?}"));
        Self {
            media,
            crop,
            texts_name: format!("text-{settings}"),
            loaded: RefCell::default(),
        }
    }

    /// The sole right to add texts. Another command may have added some in the meantime.
    pub fn lock(&self, ctx: &Context) -> Result<WorkLock> {
        let lock = ctx.wait_for_lock(&self.media.cache, &self.texts_name)?;
        self.loaded.take();
        Ok(lock)
    }

    /// One for each of the group's frames, if its lines have been found.
    pub fn screens(&self, group: &Group) -> Option<Vec<Screen>> {
        match group.frames.is_empty() {
            true => Some(Vec::new()),
            false => self.media.cache.read_json(&self.screens_file(group)),
        }
    }

    pub fn save_screens(&self, group: &Group, screens: &[Screen]) -> Result<()> {
        (self.media.cache).write_json(&self.screens_file(group), &screens)
    }

    /// Empty where the line turned out to be no text; `None` where it has not been read.
    pub fn text(&self, original: Original) -> Option<Reading> {
        let mut loaded = self.loaded.borrow_mut();
        if loaded.len() > MAX_LOADED_FRAMES {
            loaded.clear();
        }
        let load = || HashMap::from_iter(self.saved_texts(original.frame));
        let texts = loaded.entry(original.frame).or_insert_with(load);
        texts.get(&original.spot).cloned()
    }

    /// Hold the [lock](Self::lock).
    pub fn save_texts(&self, texts: Vec<(Original, Reading)>) -> Result<()> {
        let mut by_frame: BTreeMap<u64, Vec<(Spot, Reading)>> = BTreeMap::new();
        for (Original { frame, spot }, text) in texts {
            let saved = || self.saved_texts(frame);
            (by_frame.entry(frame).or_insert_with(saved)).push((spot, text));
        }
        for (frame, texts) in by_frame {
            self.loaded.borrow_mut().remove(&frame);
            (self.media.cache).write_json(&self.texts_file(frame), &texts)?;
        }
        Ok(())
    }

    fn saved_texts(&self, frame: u64) -> Vec<(Spot, Reading)> {
        let texts = self.media.cache.read_json(&self.texts_file(frame));
        texts.unwrap_or_default()
    }

    fn texts_file(&self, frame: u64) -> String {
        format!("{}-{frame}", self.texts_name)
    }

    fn screens_file(&self, group: &Group) -> String {
        let familiar = Vec::from_iter(group.familiar.iter().map(|screen| screen.frame));
        let identity = format!("{VERSION} {:?} {:?} {familiar:?}", self.crop, group.frames);
        format!("lines-{}", files::short_hash(&identity))
    }
}
