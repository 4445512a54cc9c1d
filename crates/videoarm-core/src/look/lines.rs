//! Filters the lines that OCR found: which are legible, which are new, and which are on every
//! slide.

use itertools::Itertools;

use crate::ocr::{Sighting, TextLine, layout};
use crate::search::matcher::{signs, stems};
use crate::text::fold::folded;
use crate::track::Frames;
use crate::views::is_prose;

/// OCR seldom reads a line the same way twice, but two readings are at least this similar.
const SAME_LINE_SHARE: f64 = 0.8;
/// A line is read at least this much less surely while something covers it.
const MIN_CONFIDENCE_LOST: f32 = 0.15;
/// Where this share of a line is neither letter, digit nor space, it is an icon or a border.
const MAX_SYMBOL_SHARE: f64 = 0.45;
/// A number with fewer digits, alone on its line, is a line number or a misread icon.
const MIN_NUMBER_DIGITS: usize = 4;
/// A line is a footer or a menu if it is on this fraction of the slides, and on at least
/// `MIN_BOILERPLATE_SLIDES` of them.
const BOILERPLATE_SHARE: f64 = 0.2;
const MIN_BOILERPLATE_SLIDES: usize = 4;

/// Shorter lines in footage are dropped, because OCR reads leaves and bricks as short words. One that
/// is read unsurely needs several words.
const MIN_CAPTION_BYTES: usize = 7;
const MIN_DOUBTFUL_CAPTION_WORDS: usize = 2;
/// What may stand between the numbers of a sum, a score, a price or a time.
const FIGURE_SIGNS: &str = " +-−×÷*/=.,:%$€£";

/// A line, and the frame in which it was read.
pub(super) type Line<'a> = (u64, &'a TextLine);

pub(super) const SEPARATOR: &str = " | ";

pub(super) fn joined(lines: &[Line]) -> String {
    (lines.iter().map(|(_, line)| layout::marked(line))).join(SEPARATOR)
}

/// The strict test, for pictures in which OCR finds much that is no text.
pub(super) fn is_long_prose(line: &TextLine, min_bytes: usize) -> bool {
    is_prose(line) && folded(&line.text).len() >= min_bytes
}

/// Whether a line of footage is surely text.
pub(super) fn is_a_caption(line: &TextLine) -> bool {
    if !line.is_doubtful() {
        return is_long_prose(line, MIN_CAPTION_BYTES);
    }
    let words = (stems(&line.text).into_iter()).filter(|one| one.chars().all(char::is_alphabetic));
    words.count() >= MIN_DOUBTFUL_CAPTION_WORDS
}

/// The lenient test, which also passes code, short words, long numbers and figures such as `2×6`.
pub(super) fn is_legible(text: &str) -> bool {
    let is_symbol = |c: &char| !c.is_alphanumeric() && !c.is_whitespace();
    let symbols = text.chars().filter(is_symbol).count() as f64;
    let has_a_word = (stems(text).iter()).any(|term| !term.starts_with(char::is_numeric));
    let digits = text.chars().filter(char::is_ascii_digit).count();
    let numbers = text
        .split(|c| FIGURE_SIGNS.contains(c))
        .filter(|part| !part.is_empty());
    let is_figures = symbols > 0.0
        && numbers.clone().count() > 1
        && numbers.map(str::len).sum::<usize>() == digits;
    is_figures
        || (has_a_word || digits >= MIN_NUMBER_DIGITS)
            && symbols <= MAX_SYMBOL_SHARE * text.chars().count() as f64
}

/// What readings are compared by.
struct Wording {
    letters: String,
    /// Its digits and symbols.
    signs: String,
}

impl Wording {
    fn of(line: &TextLine) -> Self {
        Self {
            letters: folded(&line.text),
            signs: signs(&line.text),
        }
    }

    /// Whether it is `other`, read a little differently. A changed number or symbol makes another
    /// line, and so does more at its end.
    fn is_like(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.letters, &other.letters);
        self.signs == other.signs
            && ours.len().abs_diff(theirs.len()) as f64
                <= (1.0 - SAME_LINE_SHARE) * theirs.len() as f64
            && !self.goes_on_from(other)
            && strsim::normalized_levenshtein(ours, theirs) >= SAME_LINE_SHARE
    }

    fn goes_on_from(&self, other: &Self) -> bool {
        self.letters.len() > other.letters.len() && self.letters.starts_with(&other.letters)
    }
}

/// Leaves out each sighting that another at its place outdoes: a line that is still being typed,
/// which would be taken for whole, the briefer of two readings of one line, and a poor reading of a
/// line that the pointer or a panel covers in part.
/// Only what shows up to frame `last` counts as typed.
pub(super) fn best_readings<'a>(sightings: &[&'a Sighting], last: u64) -> Vec<&'a Sighting> {
    let all = Vec::from_iter(sightings.iter().map(|&one| (one, Wording::of(&one.line))));
    let is_outdone = |(one, wording): &(&Sighting, Wording)| {
        let is_rival = |other: &Sighting| {
            other.line.area.overlaps(one.line.area)
                && (other.first > one.last || other.last < one.first)
                && !other.line.is_doubtful()
        };
        let mut rivals = all.iter().filter(|(other, _)| is_rival(other));
        rivals.any(|(other, theirs)| {
            (one.last + 1..=last).contains(&other.first) && theirs.goes_on_from(wording)
                || other.last - other.first > one.last - one.first
                    && theirs.letters != wording.letters
                    && wording.is_like(theirs)
                || other.line.confidence > one.line.confidence + MIN_CONFIDENCE_LOST
                    && wording.signs == theirs.signs
                    && strsim::normalized_levenshtein(&wording.letters, &theirs.letters) >= 0.5
        })
    };
    let kept = all.iter().filter(|one| !is_outdone(one));
    kept.map(|&(one, _)| one).collect()
}

/// The frames around `frame` in which `line` shows, however it is read or moved.
pub(super) fn frames_showing(line: &TextLine, frame: u64, sightings: &[&Sighting]) -> Frames {
    let own = Wording::of(line);
    let is_it = |one: &&&Sighting| {
        let other = Wording::of(&one.line);
        other.is_like(&own)
            || other.letters.contains(&own.letters)
            || one.line.confidence + MIN_CONFIDENCE_LOST < line.confidence
                && one.line.area.overlaps(line.area)
    };
    let spans = sightings
        .iter()
        .filter(is_it)
        .map(|one| (one.first, one.last))
        .sorted();
    let joined = spans.coalesce(|a, b| {
        if b.0 <= a.1 + 1 {
            Ok((a.0, a.1.max(b.1)))
        } else {
            Err((a, b))
        }
    });
    let mut joined = joined.map(|(first, last)| first..=last);
    joined
        .find(|frames| frames.contains(&frame))
        .unwrap_or(frame..=frame)
}

/// Whether one of `others` stands at its place and has its words, give or take a letter.
pub(super) fn is_one_of(line: &TextLine, others: &[Line]) -> bool {
    let mut there = Seen::default();
    there.add(
        others
            .iter()
            .map(|&(_, other)| other)
            .filter(|other| other.area.overlaps(line.area)),
    );
    there.has(line)
}

/// Lines that have been on screen.
#[derive(Default)]
pub(super) struct Seen(Vec<Wording>);

impl Seen {
    pub(crate) fn add<'a>(&mut self, lines: impl IntoIterator<Item = &'a TextLine>) {
        self.0.extend(lines.into_iter().map(Wording::of));
    }

    /// Whether the line was seen, even as part of a longer one or read a little differently.
    pub(crate) fn has(&self, line: &TextLine) -> bool {
        self.has_beside(line, &Self::default())
    }

    /// The same while `others` show. A line that still shows is not this one misread.
    pub(crate) fn has_beside(&self, line: &TextLine, others: &Self) -> bool {
        let own = Wording::of(line);
        let is_part_of =
            |seen: &Wording| own.signs.is_empty() && seen.letters.contains(&own.letters);
        let still_shows = |seen: &Wording| {
            seen.letters != own.letters
                && others.0.iter().any(|other| other.letters == seen.letters)
        };
        (self.0.iter()).any(|seen| is_part_of(seen) || own.is_like(seen) && !still_shows(seen))
    }
}

/// Drops footers and menus. It counts stems and not whole lines, since OCR reads the same line a
/// little differently on each slide. A slide with nothing else keeps its lines.
pub(super) fn drop_boilerplate(slides: &mut [Vec<Line>]) {
    let terms = slides.iter().flat_map(|lines| stems(&joined(lines)));
    let counts = terms.counts();
    let with_text = slides.iter().filter(|lines| !lines.is_empty()).count();
    let least = MIN_BOILERPLATE_SLIDES.max((with_text as f64 * BOILERPLATE_SHARE) as usize);
    let is_own = |(_, line): &Line| {
        let words = stems(&line.text).into_iter();
        let words = words.filter(|term| !term.starts_with(char::is_numeric));
        let (common, rare): (Vec<_>, Vec<_>) = words.partition(|term| counts[term] >= least);
        rare.len() >= common.len()
    };
    for lines in slides.iter_mut().filter(|lines| lines.iter().any(is_own)) {
        lines.retain(is_own);
    }
}
