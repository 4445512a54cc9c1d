//! Decides whether two matches, one after the other, are one appearance of a phrase.
//!
//! The line around a phrase may be typed on, edited, partly covered, moved or misread. It is
//! another line only where something in it has given way to something else.

use std::ops::Range;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use crate::ocr::TextLine;
use crate::search::matcher::signs;
use crate::text::fold::{folded, is_unspaced};

/// From this confidence on, a reading is hardly ever wrong in a letter.
const MIN_CERTAIN_CONFIDENCE: f32 = 0.9;
/// The share of a line's letters that may be misread, if it is doubtful and if it is not.
const MAX_DOUBTFUL_LOSS: f64 = 0.35;
const MAX_SURE_LOSS: f64 = 0.2;
/// An edit moves a phrase by up to this many of its line's heights.
const NEAR_HEIGHTS: usize = 3;
/// A line that has moved further is known by at least this many letters besides the phrase.
const MIN_CONTEXT_LETTERS: usize = 8;
/// A number that gains digits within this time is being typed. A slower one is another value.
const TYPING_SECONDS: f64 = 1.0;

/// A line that holds a match.
#[derive(Clone)]
pub(super) struct Occurrence {
    pub(super) line: TextLine,
    /// The matched words, whole and with the symbols that cling to them.
    phrase: String,
}

/// Why two occurrences are one appearance. The surest reason sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kinship {
    /// The whole line reads the same.
    Same,
    /// The phrase has stayed, and the line has been edited or reads differently.
    Edited,
    /// The phrase itself has gained or lost an end.
    Typed,
}

impl Occurrence {
    /// `matched` is in bytes of the line's text.
    pub(super) fn new(line: TextLine, matched: Range<usize>) -> Self {
        let clings = |c: char| c.is_alphanumeric() && !is_unspaced(c) || "+#-.".contains(c);
        let text = &line.text;
        let start = text.get(..matched.start).unwrap_or("");
        let end = text.get(matched.end..).unwrap_or("");
        let (start, end) = (
            start.trim_end_matches(clings),
            end.trim_start_matches(clings),
        );
        let phrase = text[start.len()..text.len() - end.len()].to_owned();
        Self { line, phrase }
    }

    pub(super) fn reads_as(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|one| one.line.text.nfkc().filter(|&c| c != ' '));
        self.line.text == other.line.text || ours.eq(theirs)
    }

    /// What `later` is to this one, which showed for `seconds`. `None` for another line.
    pub(super) fn kinship(&self, seconds: f64, later: &Self) -> Option<Kinship> {
        let confidence = self.line.confidence.min(later.line.confidence);
        let is_certain = confidence >= MIN_CERTAIN_CONFIDENCE;
        let is_doubtful = self.line.is_doubtful() || later.line.is_doubtful();
        let has_moved = 2 * self.line.area.y.abs_diff(later.line.area.y) > later.line.area.height;
        // A line that is pushed up or down gets another number in the gutter.
        let lines = [self, later].map(|one| match one.line.text.split_once(' ') {
            Some((first, rest)) if has_moved && first.parse::<u16>().is_ok() => rest,
            _ => one.line.text.as_str(),
        });
        let [ours, theirs] = lines.map(shapes);
        let (letters, lost) = (ours.len().min(theirs.len()), lost(&ours, &theirs));
        let reach = NEAR_HEIGHTS * later.line.area.height;
        let is_near = self.line.area.grown(0, reach).overlaps(later.line.area);
        let [before, after] = [self, later].map(|one| shapes(&one.phrase));
        if !is_near && ours != theirs && letters < before.len() + MIN_CONTEXT_LETTERS {
            return None;
        }
        let loss = match (is_certain, is_doubtful) {
            (true, _) => 0.0,
            (_, true) => MAX_DOUBTFUL_LOSS,
            _ => MAX_SURE_LOSS,
        };
        if lost as f64 > loss * letters as f64
            || !is_doubtful && has_other_signs(lines)
            || is_certain && is_near && has_another_number(lines, seconds < TYPING_SECONDS)
        {
            return None;
        }
        let phrases = [self, later].map(|one| one.phrase.as_str());
        let is_end_of = |a: &[char], b: &[char]| b.starts_with(a) || b.ends_with(a);
        let slack = later.line.area.height / 3;
        // Where the line is as long as it was, its missing letters are only hidden.
        let is_as_long = self.line.area.width.abs_diff(later.line.area.width) <= slack;
        if has_other_signs(phrases) {
            None
        } else if before == after || is_as_long {
            Some(Kinship::Edited)
        } else if is_end_of(&before, &after) || is_end_of(&after, &before) {
            Some(Kinship::Typed)
        } else if is_certain {
            None
        } else if before.len().abs_diff(after.len()) > 1 {
            // The caret after a part of the phrase is often read as a letter.
            Some(Kinship::Typed)
        } else {
            Some(Kinship::Edited)
        }
    }
}

/// Whether `line` stands where `earlier` did, with its words and another number or symbol. The
/// earlier one is then gone, and not just hidden.
pub(super) fn replaces(line: &TextLine, earlier: &TextLine) -> bool {
    let letters = |line: &TextLine| line.text.replace(|c: char| !c.is_alphabetic(), "");
    line.area.overlaps(earlier.area)
        && !line.is_doubtful()
        && letters(line) == letters(earlier)
        && signs(&respelled(&line.text)) != signs(&respelled(&earlier.text))
}

/// The letters and digits, with those that OCR takes for each other made equal.
fn shapes(text: &str) -> Vec<char> {
    let shape = |c: char| match c {
        'i' | '1' => 'l',
        '0' => 'o',
        _ => c,
    };
    folded(text).chars().map(shape).collect()
}

/// How much of the shorter is not in the longer, by their longest common subsequence. It is 0
/// where something was only put in or only taken out.
fn lost(ours: &[char], theirs: &[char]) -> usize {
    let mut common = vec![0; theirs.len() + 1];
    for one in ours {
        let mut diagonal = 0;
        for (at, other) in theirs.iter().enumerate() {
            let best = (diagonal + usize::from(one == other)).max(common[at].max(common[at + 1]));
            diagonal = std::mem::replace(&mut common[at + 1], best);
        }
    }
    ours.len().min(theirs.len()) - common[theirs.len()]
}

/// Whether a digit or a symbol has taken the place of another.
fn has_other_signs(texts: [&str; 2]) -> bool {
    let [ours, theirs] = texts.map(|text| Vec::from_iter(signs(&respelled(text)).chars()));
    lost(&ours, &theirs) > 0
}

/// Whether each text has a number that the other lacks, as with `15` and `-15`.
fn has_another_number(texts: [&str; 2], may_grow: bool) -> bool {
    let texts = texts.map(respelled);
    let [ours, theirs] = texts.each_ref().map(|text| {
        let runs = text.split(|c: char| !c.is_ascii_digit() && !".-".contains(c));
        let runs = runs.map(|run| run.trim_end_matches(['.', '-']));
        Vec::from_iter(runs.filter(|run| !run.is_empty()))
    });
    let is_kept = |a: &str, b: &str| a == b || may_grow && (a.starts_with(b) || b.starts_with(a));
    let lacks = |all: &[&str], one: &str| !all.iter().any(|other| is_kept(one, other));
    ours.iter().any(|one| lacks(&theirs, one)) && theirs.iter().any(|one| lacks(&ours, one))
}

/// With one width of symbols, and without the digits that stand for a letter inside a word, as in `bui1d`.
fn respelled(text: &str) -> String {
    let padded = [' '].into_iter().chain(text.nfkc()).chain([' ']);
    let spelled = padded.tuple_windows().map(|(before, c, after)| match c {
        '0' | '1' if before.is_ascii_alphabetic() && after.is_ascii_alphabetic() => 'l',
        _ => c,
    });
    spelled.collect()
}
