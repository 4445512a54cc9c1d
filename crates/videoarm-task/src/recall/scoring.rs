//! Scores one record's text against the keywords, and finds the place worth showing.

use videoarm_core::search::matcher::Keywords;
use videoarm_core::text::fold::{Folding, composed};
use videoarm_core::text::shorten;

use crate::ids::evidence_id;

const EXCERPT_CHARS: usize = 200;
const CHARS_BEFORE_MATCH: usize = 60;

// What one keyword adds to a score. A match within a word of the text counts 1.
const DIGEST_WEIGHT: f64 = 0.75;
const COMMAND_WEIGHT: f64 = 0.5;
const OWN_ID_SCORE: f64 = 10.0;

pub(crate) struct Scorer {
    pub(crate) folding: Folding,
    keywords: Keywords,
    /// For each keyword, the evidence id that it spells, if any.
    ids: Vec<Option<String>>,
}

impl Scorer {
    pub(crate) fn new(arguments: &[String]) -> Self {
        let mut folding = Folding::for_search();
        let words = Vec::from_iter(arguments.iter().flat_map(|words| words.split_whitespace()));
        Self {
            keywords: Keywords::new(&mut folding, &words),
            ids: Vec::from_iter(words.iter().map(|word| evidence_id(&folding.fold(word)))),
            folding,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.ids.is_empty()
    }

    /// Scores a record by its id, the ids that it cites, and its text, digest and command line.
    /// `None` unless every keyword matches.
    pub(crate) fn score(
        &mut self,
        own_id: &str,
        cites: &[String],
        texts: [&str; 3],
    ) -> Option<f64> {
        let [text, digest, cmd] = texts.map(|text| self.folding.fold(text));
        let mut score = 0.0;
        for (nth, id) in self.ids.iter().enumerate() {
            let strengths = [
                self.keywords.strength(nth, &text),
                self.keywords.strength(nth, &digest) * DIGEST_WEIGHT,
                self.keywords.strength(nth, &cmd) * COMMAND_WEIGHT,
                f64::from(id.as_deref() == Some(own_id)) * OWN_ID_SCORE,
                f64::from(id.as_ref().is_some_and(|id| cites.contains(id))),
            ];
            score += (strengths.into_iter().filter(|&s| s > 0.0)).reduce(f64::max)?;
        }
        if self.keywords.phrase_in(&text).is_some() {
            score += self.ids.len() as f64;
        }
        Some((score * 100.0).round() / 100.0)
    }

    /// An excerpt around the best match in `pieces`, and which piece the match starts in.
    pub(crate) fn locate(&mut self, pieces: &[impl AsRef<str>]) -> Option<(usize, String)> {
        let pieces = Vec::from_iter(pieces.iter().map(|piece| composed(piece.as_ref())));
        let text = joined(&pieces);
        let folded = self.folding.fold(&text);
        let offset = (self.keywords).best_place(&folded, EXCERPT_CHARS - CHARS_BEFORE_MATCH)?;
        let before = self.folding.chars_before(&text, offset);
        let mut chars = 0;
        let piece = pieces.iter().position(|piece| {
            chars += piece.chars().count() + 1;
            chars > before
        })?;
        Some((piece, excerpt(&text, before)))
    }
}

/// Joins the pieces into one line, so that a phrase may run across them.
pub(crate) fn joined(pieces: &[impl AsRef<str>]) -> String {
    let pieces: Vec<_> = pieces.iter().map(AsRef::as_ref).collect();
    pieces.join(" ").replace('\n', " ")
}

/// The part of `text` around the character at `position`.
pub(crate) fn excerpt(text: &str, position: usize) -> String {
    let last_start = text.chars().count().saturating_sub(EXCERPT_CHARS - 1);
    let start = position.saturating_sub(CHARS_BEFORE_MATCH).min(last_start);
    let ellipsis = (start > 0).then_some('…');
    let rest = text.chars().skip(start).take(EXCERPT_CHARS + 1);
    let text = String::from_iter(ellipsis.into_iter().chain(rest));
    shorten(&text, EXCERPT_CHARS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn score(query: &str, text: &str) -> Option<f64> {
        Scorer::new(&[query.to_owned()]).score("", &[], [text, "", ""])
    }

    #[test]
    fn a_phrase_beats_whole_words_which_beat_parts_of_words() {
        let texts = [
            "the red car",
            "car, car, car is red",
            "car is red",
            "scared",
        ];
        let scores = texts.map(|text| score("RED car", text).unwrap());
        assert!(scores.is_sorted_by(|a, b| a > b), "{scores:?}");
        assert_eq!(score("red car", "only red"), None);
    }

    #[test]
    fn accents_do_not_count_on_either_side() {
        assert_eq!(
            score("cafe ÉLAN", "café elan"),
            score("cafe elan", "cafe elan")
        );
        assert!(score("cafe", "café").is_some());
        assert_eq!(score("\u{301}", "café 日本"), None);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn the_excerpt_holds_the_match(before in "[^nNℕ]{0,300}", after in "\\PC{0,300}") {
            let found = Scorer::new(&["needle".to_owned()]).locate(&[before.as_str(), "a NEEDLE.", &after]);
            let (piece, excerpt) = found.unwrap();
            prop_assert_eq!(piece, 1);
            prop_assert!(excerpt.contains("NEEDLE") && excerpt.chars().count() <= EXCERPT_CHARS);
        }
    }
}
