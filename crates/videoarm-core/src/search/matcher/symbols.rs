//! Compares what stands between the letters of a match with what the query has there, so that
//! `count != 0` is not `count == 0`, nor 12.5 1.25.

use std::ops::Range;

use super::tokens::{Kind, tokens};
use crate::text::fold::Letter;

/// The scores of a match whose letters are right.
const OTHER_PUNCTUATION: f64 = 0.98;
const UNASKED_SYMBOL: f64 = 0.9;
const OTHER_SYMBOL: f64 = 0.8;
/// Punctuation that means something only in code, and that OCR often gets wrong.
const CODE_PUNCTUATION: &str = "()[]{}_/\\|;";

/// The digits and symbols of a text. Two lines that differ in them are different lines.
pub(crate) fn signs(text: &str) -> String {
    let signs = tokens(text).flat_map(|token| {
        let is_sign = move |&c: &char| {
            token.kind == Kind::Symbol || token.kind == Kind::Word && (c.is_numeric() || c == '.')
        };
        token.written.chars().filter(is_sign)
    });
    signs.collect()
}

/// What stands before one letter, spaces aside.
#[derive(Debug, Clone, Default)]
pub(super) struct Gap {
    symbols: String,
    punctuation: String,
}

/// The gap before each of `letters`, and the one after the last.
pub(super) fn gaps(pieces: &[&str], letters: &[Letter]) -> Vec<Gap> {
    let mut gaps = vec![Gap::default(); letters.len() + 1];
    for (piece, text) in pieces.iter().enumerate() {
        for token in tokens(text) {
            for (at, c) in token.written.char_indices() {
                let place = (piece, token.offset + at);
                let gap = &mut gaps[letters.partition_point(|one| (one.piece, one.offset) < place)];
                match token.kind {
                    Kind::Symbol => gap.symbols.push(if "−–".contains(c) { '-' } else { c }),
                    Kind::Word if c == '.' => gap.symbols.push(c),
                    Kind::Punctuation if CODE_PUNCTUATION.contains(c) => gap.punctuation.push(c),
                    _ => {}
                }
            }
        }
    }
    gaps
}

/// The most that a match at `letters` may score, where the query has the gaps `asked`.
pub(super) fn ceiling(
    asked: &[Gap],
    pieces: &[&str],
    text: &[Letter],
    letters: Range<usize>,
) -> f64 {
    let (first, last) = (text[letters.start], text[letters.end - 1]);
    let skipped = text.partition_point(|one| one.piece < first.piece);
    let own = text[skipped..]
        .iter()
        .take_while(|one| one.piece <= last.piece);
    let own = Vec::from_iter(own.map(|one| Letter {
        piece: one.piece - first.piece,
        ..*one
    }));
    let found = gaps(&pieces[first.piece..=last.piece], &own);
    let found = &found[letters.start - skipped..=letters.end - skipped];
    let symbols =
        |gaps: &[Gap]| String::from_iter(gaps[1..gaps.len() - 1].iter().map(|gap| &*gap.symbols));
    let ([before, .., after], [found_before, .., found_after]) = (asked, found) else {
        return 1.0;
    };
    let inner = || asked.iter().zip(found).take(asked.len() - 1).skip(1);
    // Letters that were added or lost shift the gaps, so there only the symbols' order counts.
    let is_other = match asked.len() == found.len() {
        true => inner()
            .any(|(asked, found)| !asked.symbols.is_empty() && asked.symbols != found.symbols),
        false => !symbols(asked).is_empty() && symbols(asked) != symbols(found),
    };
    let rest = &pieces[last.piece][last.offset..];
    let rest = rest.trim_start_matches(char::is_alphanumeric);
    let goes_on =
        rest.starts_with(['+', '#']) || last.folded.is_ascii_digit() && found_after.symbols == ".";
    let has_sign = first.folded.is_ascii_digit()
        && pieces[first.piece][..first.offset].ends_with(['-', '.'])
        && found_before.symbols.ends_with(['-', '.']);
    let has_punctuation =
        |(asked, found): (&Gap, &Gap)| found.punctuation.contains(&asked.punctuation);
    if is_other
        || !found_before.symbols.ends_with(&before.symbols)
        || !found_after.symbols.starts_with(&after.symbols)
    {
        OTHER_SYMBOL
    } else if symbols(asked) != symbols(found)
        || goes_on && after.symbols.is_empty()
        || has_sign && before.symbols.is_empty()
    {
        UNASKED_SYMBOL
    } else if asked.len() == found.len() && !asked.iter().zip(found).all(has_punctuation) {
        OTHER_PUNCTUATION
    } else {
        1.0
    }
}
