//! The text of some frames.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use videoarm_geometry::Rect;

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
        let sure = self.0.values().flatten().filter(|line| !line.is_doubtful());
        let known = sure
            .unique_by(|line| (line.area, &line.text))
            .cloned()
            .collect_vec();
        for lines in self.0.values_mut() {
            *lines = lines
                .drain(..)
                .flat_map(|line| parted(line, &known))
                .collect();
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

/// Neighbouring labels are read as one line in some frames. If one of the `known` lines stands where
/// this one ends, and reads as it ends, the two are parted again.
fn parted(line: TextLine, known: &[TextLine]) -> Vec<TextLine> {
    let Rect { x, height, .. } = line.area;
    let split = |last: &TextLine| {
        let is_at_its_end = last.area.x > x + 2 * height
            && last.area.right().abs_diff(line.area.right()) <= height / 2
            && line.area.contains(Rect::at(last.area.centre()));
        let (at, _) = line
            .text
            .rmatch_indices(' ')
            .nth(last.text.matches(' ').count())
            .filter(|_| is_at_its_end)?;
        let (first, rest) = (line.text[..at].trim_end(), line.text[at..].trim_start());
        let digits = |text: &str| text.replace(|letter: char| !letter.is_ascii_digit(), "");
        let is_alike =
            strsim::normalized_levenshtein(&rest.to_lowercase(), &last.text.to_lowercase()) >= 0.6
                && digits(rest) == digits(&last.text);
        let width = last.area.width * first.chars().count() / last.text.chars().count();
        let area = Rect {
            width: width.min(last.area.x - x),
            ..line.area
        };
        let rest = if line.is_doubtful() {
            last.clone()
        } else {
            TextLine {
                text: rest.to_owned(),
                ..last.clone()
            }
        };
        is_alike.then(|| {
            vec![
                TextLine {
                    area,
                    text: first.to_owned(),
                    ..line.clone()
                },
                rest,
            ]
        })
    };
    known
        .iter()
        .find_map(split)
        .unwrap_or_else(|| vec![line.clone()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_that_another_frame_has_apart_are_parted_and_a_new_value_stays() {
        let line = |columns, text: &str| TextLine {
            area: Rect::new(columns, 10..28),
            text: text.to_owned(),
            confidence: 1.0,
        };
        let texts = |joined: &str, known: &str| {
            let parts = parted(line(0..240, joined), &[line(200..240, known)]);
            parts.into_iter().map(|part| part.text).collect_vec()
        };
        assert_eq!(texts("Export CSV Apply", "Apply"), ["Export CSV", "Apply"]);
        assert_eq!(texts("Total: 145.00", "149.00"), ["Total: 145.00"]);
    }
}
