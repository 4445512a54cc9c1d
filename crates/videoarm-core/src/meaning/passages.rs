//! Cuts speech and screen text into the passages that get a vector.

use itertools::Itertools;
use videoarm_encoders::unit_length;

use super::vectors::{Vectors, total};
use crate::media::FrameIndex;
use crate::ocr::Sighting;
use crate::search::matcher::stems;
use crate::speech::Segment;
use crate::speech::segment::join;
use crate::system::{Error, Result};
use crate::track::Item;
use crate::track::pieces::span_of;

/// A passage of speech lasts twice this, about fifty words, and overlaps each neighbour by half.
/// They lie on a grid of time, so that they are the same in any range and in any language.
const STEP_SECONDS: f64 = 10.0;
/// Less speech than this, about five minutes of talk, needs no outline.
pub(crate) const MIN_OUTLINED_PASSAGES: usize = 24;
/// A shorter line is a label, which only its own words can find.
const MIN_LINE_WORDS: usize = 2;

/// Texts that can be ranked by meaning.
pub(crate) struct Passages {
    pub(crate) items: Vec<Item>,
    /// The pieces of each. Neighbours share one, which is then embedded only once.
    pieces: Vec<Vec<String>>,
}

/// Passages, each with a vector of length 1.
pub(crate) struct Embedded<'a> {
    pub(super) items: &'a [Item],
    pub(super) own: Vec<Vec<f32>>,
    pub(super) vectors: &'a Vectors,
}

impl From<Vec<Item>> for Passages {
    fn from(items: Vec<Item>) -> Self {
        let pieces = items.iter().map(|one| vec![one.text.clone()]).collect();
        Self { items, pieces }
    }
}

impl Passages {
    /// Each gets the mean of its pieces' vectors, weighted by their lengths.
    pub(crate) fn embedded<'a>(&'a self, vectors: &'a Vectors) -> Result<Embedded<'a>> {
        let texts = self.pieces.iter().flatten().map(String::as_str);
        let mut found = vectors.of_passages(&texts.collect_vec())?.into_iter();
        let mean = |pieces: &Vec<String>| {
            let weighted = |(piece, vector): (&String, Vec<f32>)| {
                Vec::from_iter(vector.iter().map(|value| value * piece.len().max(1) as f32))
            };
            let sum = total(&pieces.iter().zip(&mut found).map(weighted).collect_vec());
            unit_length(sum).map_err(Error::internal)
        };
        Ok(Embedded {
            items: &self.items,
            own: self.pieces.iter().map(mean).try_collect()?,
            vectors,
        })
    }
}

/// In order of time.
pub(crate) fn of_speech(segments: &[Segment]) -> Passages {
    let step_of = |segment: &Segment| (segment.start / STEP_SECONDS) as u64;
    let steps = segments
        .chunk_by(|a, b| step_of(a) == step_of(b))
        .collect_vec();
    let passage = |place: usize| {
        let follows = |at: usize| step_of(&steps[at][0]) <= step_of(&steps[at - 1][0]) + 2;
        let next = steps.get(place + 1).filter(|_| follows(place + 1));
        // The last step of a run is already in the passage before.
        if next.is_none() && place > 0 && follows(place) {
            return None;
        }
        let own = [&steps[place]].into_iter().chain(next);
        let said = own.clone().copied().flatten();
        let end = said.map(|segment| segment.end).fold(0.0, f64::max);
        let pieces = Vec::from_iter(own.map(|step| join(step.iter().map(|one| &one.text))));
        Some((Item::new(steps[place][0].start, end, join(&pieces)), pieces))
    };
    let (items, pieces) = (0..steps.len()).filter_map(passage).unzip();
    Passages { items, pieces }
}

/// Each sure line, where it first shows.
pub(crate) fn of_screen(sightings: &[Sighting], index: &FrameIndex) -> Passages {
    let lines = sightings
        .iter()
        .filter(|one| !one.line.is_doubtful() && stems(&one.line.text).len() >= MIN_LINE_WORDS);
    let item = |one: &Sighting| Item {
        span: span_of(index, &(one.first..=one.last)),
        text: one.line.text.clone(),
        seen: Some((one.seen, one.line.area)),
    };
    Vec::from_iter(lines.unique_by(|one| &one.line.text).map(item)).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passages_overlap_by_half_and_span_no_long_silence() {
        let said = [
            (1.0, "a"),
            (9.0, "b"),
            (15.0, "c"),
            (22.0, "d"),
            (300.0, "e"),
        ];
        let segments = said.map(|(start, text)| Segment::new(start, start + 5.0, text));
        let found = (of_speech(&segments).items)
            .into_iter()
            .map(|one| (one.span.start, one.text));
        let expected = [(1.0, "a b c"), (15.0, "c d"), (300.0, "e")];
        assert_eq!(
            found.collect_vec(),
            expected.map(|(start, text)| (start, text.to_owned()))
        );
    }
}
