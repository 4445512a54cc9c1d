//! The text of some frames.

use std::collections::{BTreeMap, BTreeSet};

use crate::ocr::{self, Language, TextLine};
use crate::system::{Error, Result};
use crate::track::Driver;

/// The legible lines of each frame that has been read, in display pixels.
#[derive(Default)]
pub(crate) struct Screens(BTreeMap<u64, Vec<TextLine>>);

impl Screens {
    /// Reads those of `frames` that it lacks: all of them or none.
    pub(crate) fn read(
        &mut self,
        driver: &Driver,
        frames: impl IntoIterator<Item = u64>,
        language: &Language,
    ) -> Result<()> {
        let last = driver.index()?.last_frame();
        let lacking = frames
            .into_iter()
            .filter(|frame| *frame <= last && !self.0.contains_key(frame));
        let frames = Vec::from_iter(BTreeSet::from_iter(lacking));
        if frames.is_empty() {
            return Ok(());
        }
        for (&frame, lines) in frames
            .iter()
            .zip(ocr::lines_of_alike_frames(driver, &frames, language)?)
        {
            let mut lines = lines.ok_or_else(Error::out_of_budget)?;
            lines.retain(|line| !line.text.trim().is_empty());
            self.0.insert(
                frame,
                ocr::layout::rows(&lines)
                    .into_iter()
                    .flatten()
                    .cloned()
                    .collect(),
            );
        }
        Ok(())
    }

    /// In the order of reading. None for a frame that was not read.
    pub(crate) fn at(&self, frame: u64) -> &[TextLine] {
        self.0.get(&frame).map_or(&[], Vec::as_slice)
    }

    /// Those that have been read.
    pub(crate) fn frames(&self) -> impl Iterator<Item = u64> {
        self.0.keys().copied()
    }
}
