//! Scores one record's text against the keywords, and finds the place worth showing.

use memchr::memmem::Finder;

use crate::ids::evidence_id;
use videoarm_core::text::fold::{Folding, composed, is_unspaced};
use videoarm_core::text::shorten;

const EXCERPT_CHARS: usize = 200;
const CHARS_BEFORE_MATCH: usize = 60;
/// More occurrences than this add nothing, so a long transcript does not win by length.
const COUNTED_OCCURRENCES: usize = 4;

// What one keyword adds to a score. A match within a word of the text counts 1.
const WHOLE_WORD_BONUS: f64 = 0.5;
const REPEAT_BONUS: f64 = 0.1;
const DIGEST_WEIGHT: f64 = 0.75;
const COMMAND_WEIGHT: f64 = 0.5;
const OWN_ID_SCORE: f64 = 10.0;

struct Keyword {
    finder: Finder<'static>,
    /// Where the keyword has the form of an evidence id.
    id: Option<String>,
}

pub struct Matcher {
    pub folding: Folding,
    keywords: Vec<Keyword>,
    /// All the keywords in the order given, where there are several.
    phrase: Option<Finder<'static>>,
}

/// What a record offers to be searched.
pub struct Searchable<'a> {
    pub id: &'a str,
    pub cites: &'a [String],
    pub text: &'a str,
    pub digest: &'a str,
    pub cmd: &'a str,
}

impl Matcher {
    pub fn new(arguments: &[String]) -> Self {
        let mut folding = Folding::for_search();
        let words = arguments.iter().flat_map(|words| words.split_whitespace());
        // A word of nothing but accents stays as it is: an empty one would match everywhere.
        let fold = |word: &str| match folding.fold(word) {
            folded if folded.is_empty() => word.to_owned(),
            folded => folded,
        };
        let words: Vec<_> = words.map(fold).collect();
        let keyword = |word: &String| Keyword {
            finder: Finder::new(word).into_owned(),
            id: evidence_id(word),
        };
        Self {
            folding,
            keywords: words.iter().map(keyword).collect(),
            phrase: (words.len() > 1).then(|| Finder::new(&words.join(" ")).into_owned()),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.keywords.is_empty()
    }

    /// `None` unless every keyword matches.
    pub fn score(&mut self, record: &Searchable) -> Option<f64> {
        let [text, digest, cmd] =
            [record.text, record.digest, record.cmd].map(|text| self.folding.fold(text));
        let mut score = 0.0;
        for Keyword { finder, id } in &self.keywords {
            let strengths = [
                strength(finder, &text),
                strength(finder, &digest) * DIGEST_WEIGHT,
                strength(finder, &cmd) * COMMAND_WEIGHT,
                if id.as_deref() == Some(record.id) {
                    OWN_ID_SCORE
                } else {
                    0.0
                },
                f64::from(id.as_ref().is_some_and(|id| record.cites.contains(id))),
            ];
            score += strengths
                .into_iter()
                .filter(|&s| s > 0.0)
                .reduce(f64::max)?;
        }
        if self.phrase_in(&text).is_some() {
            score += self.keywords.len() as f64;
        }
        Some((score * 100.0).round() / 100.0)
    }

    fn phrase_in(&self, folded: &str) -> Option<usize> {
        self.phrase.as_ref()?.find(folded.as_bytes())
    }

    /// The byte of `folded` at which the best match starts: the phrase, or else the occurrence
    /// that has the most other keywords soon after it, a whole word if possible.
    fn best_offset(&self, folded: &str) -> Option<usize> {
        const TRIED_OCCURRENCES: usize = 200;
        let bytes = folded.as_bytes();
        let merit = |(at, length): (usize, usize)| {
            let near = &bytes[at..bytes.len().min(at + EXCERPT_CHARS - CHARS_BEFORE_MATCH)];
            let company = self
                .keywords
                .iter()
                .filter(|k| k.finder.find(near).is_some());
            (
                company.count(),
                is_whole_word(folded, at, length),
                std::cmp::Reverse(at),
            )
        };
        let occurrences = self.keywords.iter().flat_map(|Keyword { finder, .. }| {
            let found = finder.find_iter(bytes).take(TRIED_OCCURRENCES);
            found.map(|at| (at, finder.needle().len()))
        });
        (self.phrase_in(folded)).or_else(|| Some(occurrences.max_by_key(|&found| merit(found))?.0))
    }

    /// An excerpt around the best match in `pieces`, and which piece the match starts in.
    pub fn locate(&mut self, pieces: &[impl AsRef<str>]) -> Option<(usize, String)> {
        let pieces: Vec<_> = pieces
            .iter()
            .map(|piece| composed(piece.as_ref()))
            .collect();
        let text = joined(&pieces);
        let folded = self.folding.fold(&text);
        let offset = self.best_offset(&folded)?;
        let before = self.folding.chars_before(&text, offset);
        let mut chars = 0;
        let piece = pieces.iter().position(|piece| {
            chars += piece.chars().count() + 1;
            chars > before
        })?;
        Some((piece, excerpt(&text, before)))
    }
}

/// On one line, so that a phrase may run across pieces.
pub fn joined(pieces: &[impl AsRef<str>]) -> String {
    let pieces: Vec<_> = pieces.iter().map(AsRef::as_ref).collect();
    pieces.join(" ").replace('\n', " ")
}

/// The part of `text` around the character at `position`.
pub fn excerpt(text: &str, position: usize) -> String {
    let last_start = text.chars().count().saturating_sub(EXCERPT_CHARS - 1);
    let start = position.saturating_sub(CHARS_BEFORE_MATCH).min(last_start);
    let ellipsis = (start > 0).then_some('…');
    let rest = text.chars().skip(start).take(EXCERPT_CHARS + 1);
    shorten(
        &ellipsis.into_iter().chain(rest).collect::<String>(),
        EXCERPT_CHARS,
    )
}

/// 0 with no match; more for a whole word, and a little more for each repeat.
fn strength(finder: &Finder, folded: &str) -> f64 {
    let found = finder.find_iter(folded.as_bytes());
    let (mut count, mut is_whole) = (0, false);
    for at in found {
        count += 1;
        is_whole |= is_whole_word(folded, at, finder.needle().len());
        if is_whole && count >= COUNTED_OCCURRENCES {
            break;
        }
    }
    match count.min(COUNTED_OCCURRENCES) {
        0 => 0.0,
        count => 1.0 + f64::from(is_whole) * WHOLE_WORD_BONUS + (count - 1) as f64 * REPEAT_BONUS,
    }
}

fn is_whole_word(text: &str, at: usize, length: usize) -> bool {
    let continues_word = |c: char| c.is_alphanumeric() && !is_unspaced(c);
    !text[..at].ends_with(continues_word) && !text[at + length..].starts_with(continues_word)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn score(query: &str, text: &str) -> Option<f64> {
        let record = Searchable {
            id: "",
            cites: &[],
            text,
            digest: "",
            cmd: "",
        };
        Matcher::new(&[query.to_owned()]).score(&record)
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
            let found = Matcher::new(&["needle".to_owned()]).locate(&[&before, "a NEEDLE.", &after]);
            let (piece, excerpt) = found.unwrap();
            prop_assert_eq!(piece, 1);
            prop_assert!(excerpt.contains("NEEDLE") && excerpt.chars().count() <= EXCERPT_CHARS);
        }
    }
}
