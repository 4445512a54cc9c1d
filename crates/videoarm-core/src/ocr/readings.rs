//! The two things that OCR keeps: the lines found in each group of frames, and the readings of
//! each frame's originals. No file grows with the video.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use super::group::{Group, Original, Screen, Spot};
use super::language::Language;
use super::words::Reading;
use crate::geometry::Rect;
use crate::system::{Result, files};
use crate::track::{Driver, Store};

/// Changes with anything that changes what is found or read.
const VERSION: u32 = 5;
/// Originals lie near the frames that point to them, so a few frames' texts serve most lookups.
const MAX_LOADED_FRAMES: usize = 256;

pub(super) struct Readings<'a> {
    /// All languages share these.
    screens: Store<'a>,
    pub(crate) texts: Store<'a>,
    pub(crate) loaded: RefCell<HashMap<u64, HashMap<Spot, Reading>>>,
}

impl<'a> Readings<'a> {
    pub(crate) fn new(driver: &Driver<'a>, crop: Option<Rect>, language: &Language) -> Self {
        let store = |kind, settings: &str| {
            driver.store(format!("{kind}-{VERSION}-{}", files::short_hash(settings)))
        };
        Self {
            screens: store("lines", &format!("{crop:?}")),
            texts: store("text", &format!("{language} {crop:?}")),
            loaded: RefCell::default(),
        }
    }

    /// One for each of the group's frames, if its lines have been found.
    pub(crate) fn screens(&self, group: &Group) -> Option<Vec<Screen>> {
        match group.frames.is_empty() {
            true => Some(Vec::new()),
            false => self.screens.get(name_of(group)),
        }
    }

    pub(crate) fn save_screens(&self, group: &Group, screens: &[Screen]) -> Result<()> {
        self.screens.put(name_of(group), &screens)
    }

    /// Empty where the line turned out to be no text; `None` where it has not been read.
    pub(crate) fn text(&self, original: Original) -> Option<Reading> {
        let mut loaded = self.loaded.borrow_mut();
        if loaded.len() > MAX_LOADED_FRAMES {
            loaded.clear();
        }
        let load = || HashMap::from_iter(self.saved_texts(original.frame));
        let texts = loaded.entry(original.frame).or_insert_with(load);
        texts.get(&original.spot).cloned()
    }

    /// Adds to the frames' files, so the caller must hold the track's lock.
    pub(crate) fn save_texts(&self, texts: Vec<(Original, Reading)>) -> Result<()> {
        let mut by_frame: BTreeMap<u64, Vec<(Spot, Reading)>> = BTreeMap::new();
        for (Original { frame, spot }, text) in texts {
            let saved = || self.saved_texts(frame);
            (by_frame.entry(frame).or_insert_with(saved)).push((spot, text));
        }
        for (frame, texts) in by_frame {
            self.loaded.borrow_mut().remove(&frame);
            self.texts.put(frame, &texts)?;
        }
        Ok(())
    }

    fn saved_texts(&self, frame: u64) -> Vec<(Spot, Reading)> {
        self.texts.get(frame).unwrap_or_default()
    }
}

fn name_of(group: &Group) -> String {
    let familiar = Vec::from_iter(group.familiar.iter().map(|screen| screen.frame));
    files::short_hash(&format!("{:?} {familiar:?}", group.frames))
}
