//! Finds keywords as plain substrings of folded text, which is fast enough for a long ledger.
//! Symbols and punctuation count.

use std::cmp::Reverse;

use memchr::memmem::Finder;

use super::tokens::continues_word;
use crate::text::fold::Folding;

/// More occurrences than this add nothing, so a long transcript does not win by length.
const COUNTED_OCCURRENCES: usize = 4;
const WHOLE_WORD_BONUS: f64 = 0.5;
const REPEAT_BONUS: f64 = 0.1;
/// Only this many occurrences of each keyword are considered for the best place.
const TRIED_OCCURRENCES: usize = 200;

/// Words to look for. The texts that its methods take have been through the same [`Folding`].
pub struct Keywords {
    words: Vec<Finder<'static>>,
    /// All of them in the order given, where there are several.
    phrase: Option<Finder<'static>>,
}

impl Keywords {
    /// Takes words that have no spaces.
    pub fn new(folding: &mut Folding, words: &[&str]) -> Self {
        // A word of nothing but accents stays as it is: an empty one would match everywhere.
        let fold = |word: &&str| match folding.fold(word) {
            folded if folded.is_empty() => (*word).to_owned(),
            folded => folded,
        };
        let words = Vec::from_iter(words.iter().map(fold));
        let finder = |words: &String| Finder::new(words).into_owned();
        Self {
            phrase: (words.len() > 1).then(|| finder(&words.join(" "))),
            words: words.iter().map(finder).collect(),
        }
    }

    /// Scores the keyword at `nth`: 0 where the text lacks it, 1 within a word, more as a whole
    /// word, and a little more for each repeat.
    pub fn strength(&self, nth: usize, text: &str) -> f64 {
        let (mut count, mut has_whole) = (0, false);
        for (_, is_whole) in places(&self.words[nth], text) {
            (count, has_whole) = (count + 1, has_whole || is_whole);
            if has_whole && count >= COUNTED_OCCURRENCES {
                break;
            }
        }
        match count.min(COUNTED_OCCURRENCES) {
            0 => 0.0,
            count => {
                1.0 + f64::from(has_whole) * WHOLE_WORD_BONUS + (count - 1) as f64 * REPEAT_BONUS
            }
        }
    }

    /// The byte at which the text has all the keywords in order.
    pub fn phrase_in(&self, text: &str) -> Option<usize> {
        self.phrase.as_ref()?.find(text.as_bytes())
    }

    /// The byte at which the best match starts: the phrase, or else the occurrence that has the
    /// most other keywords within `reach` bytes after it, a whole word if possible.
    pub fn best_place(&self, text: &str, reach: usize) -> Option<usize> {
        let merit = |&(at, is_whole): &(usize, bool)| {
            let near = &text.as_bytes()[at..text.len().min(at + reach)];
            let company = self.words.iter().filter(|word| word.find(near).is_some());
            (company.count(), is_whole, Reverse(at))
        };
        let all = (self.words.iter()).flat_map(|word| places(word, text).take(TRIED_OCCURRENCES));
        (self.phrase_in(text)).or_else(|| Some(all.max_by_key(merit)?.0))
    }
}

/// Each byte at which the word starts, and whether it is a whole word there.
fn places<'a>(word: &'a Finder, text: &'a str) -> impl Iterator<Item = (usize, bool)> {
    word.find_iter(text.as_bytes()).map(|at| {
        let (before, after) = (&text[..at], &text[at + word.needle().len()..]);
        let is_within_word = before.ends_with(continues_word) || after.starts_with(continues_word);
        (at, !is_within_word)
    })
}
