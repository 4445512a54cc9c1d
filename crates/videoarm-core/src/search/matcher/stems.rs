//! Reduces a text to the stems of its words, so that texts can be compared as sets.

use std::collections::BTreeSet;

use crate::text::fold::{Letter, is_unspaced, letters};

/// Words are compared by this many first letters, so that "install" meets "installation".
const STEM_LETTERS: usize = 5;
const MIN_WORD_LETTERS: usize = 3;

/// The stems of the words, and each pair of characters in a script without spaces.
pub(crate) fn stems(text: &str) -> BTreeSet<String> {
    let letters = letters([text]);
    let pairs = (letters.windows(2))
        .filter(|pair| pair.iter().all(|letter| is_unspaced(letter.folded)))
        .map(|pair| pair.iter().map(|letter| letter.folded).collect());
    let stem = |word: &[Letter]| {
        let word: String = word.iter().map(|letter| letter.folded).collect();
        if word.starts_with(char::is_numeric) {
            return Some(word);
        }
        let singular = word.strip_suffix('s');
        let singular = singular.filter(|rest| rest.len() >= MIN_WORD_LETTERS);
        let stem = String::from_iter(singular.unwrap_or(&word).chars().take(STEM_LETTERS));
        (stem.len() >= MIN_WORD_LETTERS && !stem.starts_with(is_unspaced)).then_some(stem)
    };
    let words = letters.chunk_by(|_, next| !next.starts_word);
    words.filter_map(stem).chain(pairs).collect()
}
