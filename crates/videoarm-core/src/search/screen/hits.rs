//! Turns the matches on successive screens into hits: one for each time that a line shows.

use std::collections::HashMap;

use itertools::Itertools;
use unicode_normalization::UnicodeNormalization;

use crate::media::time::Span;
use crate::ocr::{TextLine, layout};
use crate::search::hits::{Excerpt, Hit, MAX_TEXT_CHARS, excerpts, joined};
use crate::search::matcher::{Query, signs};
use crate::search::searched::Channel;
use crate::text::shorten;
use videoarm_geometry::Rect;

/// On screen a hit is its whole line, unless that is longer than any screen is wide.
const CONTEXT_CHARS: usize = 240;
/// Text that is hidden for less than this, as by a pointer, is still the same appearance.
const GAP_SECONDS: f64 = 1.0;
/// A doubtful reading is at least this like the line that it is of.
const MIN_MISREAD_LIKENESS: f64 = 0.85;

/// A hit whose line may still be on screen.
struct Open {
    hit: Hit,
    /// Its line as it was last seen, and until when.
    line: TextLine,
    until: f64,
}

/// Takes screens in order of time. A line that stays on screen is one hit.
pub(super) struct ScreenSearch<'a> {
    query: &'a Query,
    /// The matches in each block of the last screen, since most blocks stay the same on the next.
    searched: HashMap<Vec<String>, Vec<Excerpt>>,
    open: Vec<Open>,
    closed: Vec<Hit>,
}

impl<'a> ScreenSearch<'a> {
    pub(super) fn new(query: &'a Query) -> Self {
        Self {
            query,
            searched: HashMap::new(),
            open: Vec::new(),
            closed: Vec::new(),
        }
    }

    /// Returns whether the screen holds a match. An earlier hit goes on if it lasted until
    /// `follows`, which is before `span` where the frames in between were not examined.
    pub(super) fn add(&mut self, frame: u64, span: Span, follows: f64, lines: &[TextLine]) -> bool {
        let ended = self
            .open
            .extract_if(.., |open| follows - open.until > GAP_SECONDS);
        self.closed.extend(ended.map(|open| open.hit));
        let mut searched = HashMap::new();
        for block in layout::blocks(lines) {
            let texts: Vec<String> = block.iter().map(|line| line.text.clone()).collect();
            let found = self.searched.remove(&texts).unwrap_or_else(|| {
                let texts = Vec::from_iter(texts.iter().map(String::as_str));
                excerpts(self.query, &texts, CONTEXT_CHARS)
            });
            for one in &found {
                let (first, last) = one.pieces.clone().into_inner();
                let lead = level_with(block[first], block[..first].iter().rev());
                let tail = level_with(block[last], block[last + 1..].iter());
                let area_of = |lines: &[&TextLine]| {
                    lines
                        .iter()
                        .map(|line| line.area)
                        .fold(block[first].area, Rect::union)
                };
                let line = TextLine {
                    area: area_of(&block[first..=last]),
                    text: one.text.clone(),
                    confidence: block[first..=last]
                        .iter()
                        .map(|line| line.confidence)
                        .fold(1.0, f32::min),
                };
                let text = (texts[first - lead..first].iter().cloned())
                    .chain([layout::marked(&line)])
                    .chain(texts[last + 1..=last + tail].iter().cloned())
                    .join(" ");
                let hit = Hit {
                    channel: Channel::Screen,
                    span,
                    text: shorten(&text, 2 * MAX_TEXT_CHARS),
                    score: one.score,
                    seen: Some((frame, area_of(&block[first - lead..=last + tail]))),
                };
                self.note(hit, line, follows);
            }
            searched.insert(texts, found);
        }
        let replaced = self.open.extract_if(.., |open| {
            open.until <= follows && lines.iter().any(|line| replaces(line, &open.line))
        });
        self.closed.extend(replaced.map(|open| open.hit));
        self.searched = searched;
        self.searched.values().any(|found| !found.is_empty())
    }

    fn note(&mut self, hit: Hit, line: TextLine, follows: f64) {
        let until = hit.span.end;
        // Two lines that show at once are the same only if they say the same.
        let kinship = |open: &Open| kinship(&open.line, &line, open.until <= follows);
        let related = self
            .open
            .iter_mut()
            .filter_map(|open| Some((kinship(open)?, open)));
        let Some((kinship, open)) = related.min_by_key(|&(kinship, _)| kinship) else {
            return self.open.push(Open { hit, line, until });
        };
        // While a line is being typed, the phrase is there only once it is whole.
        let span = match hit.score.total_cmp(&open.hit.score) {
            std::cmp::Ordering::Greater if kinship == Kinship::Edited => hit.span,
            std::cmp::Ordering::Less if kinship == Kinship::Edited => open.hit.span,
            _ => joined(open.hit.span, hit.span),
        };
        let is_fuller = kinship == Kinship::Edited && hit.text.len() > open.hit.text.len();
        let is_surer = open.hit.text.contains(layout::DOUBT) && !line.is_doubtful();
        if hit.score > open.hit.score || hit.score == open.hit.score && (is_fuller || is_surer) {
            open.hit = hit;
        }
        (open.hit.span, open.line, open.until) = (span, line, until);
    }

    pub(super) fn finish(mut self) -> Vec<Hit> {
        self.closed
            .extend(self.open.into_iter().map(|open| open.hit));
        self.closed
    }
}

/// How many of the first `neighbours` are on the row of `line`, which a wide gap cuts into parts.
fn level_with<'a>(line: &TextLine, neighbours: impl Iterator<Item = &'a &'a TextLine>) -> usize {
    let overlaps = neighbours.map(|other| line.area.intersection(other.area).height);
    (overlaps.take_while(|rows| rows * 2 >= line.area.height)).count()
}

/// Whether `line` stands where `earlier` did, with its words and another number or symbol. The
/// earlier one is then gone, and not just hidden.
fn replaces(line: &TextLine, earlier: &TextLine) -> bool {
    let letters = |line: &TextLine| line.text.replace(|c: char| !c.is_alphabetic(), "");
    line.area.overlaps(earlier.area)
        && !line.is_doubtful()
        && letters(line) == letters(earlier)
        && signs(&line.text) != signs(&earlier.text)
}

/// Why two readings are of one line. The surest reason sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kinship {
    Same,
    Misread,
    /// More has been typed, or an end is hidden.
    Edited,
}

/// `None` for different lines. Another number or another symbol always makes one.
fn kinship(earlier: &TextLine, later: &TextLine, has_ended: bool) -> Option<Kinship> {
    let [ours, theirs] = [earlier, later].map(|line| match line.text.is_ascii() {
        true => line.text.replace(' ', ""),
        false => String::from_iter(line.text.nfkc().filter(|&c| c != ' ')),
    });
    if ours == theirs {
        return Some(Kinship::Same);
    }
    if !has_ended {
        return None;
    }
    let is_here = earlier.area.overlaps(later.area);
    let (short, long) = if ours.len() < theirs.len() {
        (&ours, &theirs)
    } else {
        (&theirs, &ours)
    };
    let is_numeric = |c: char| c.is_ascii_digit() || ".-".contains(c);
    let splits_a_number =
        |before: &str, after: &str| before.ends_with(is_numeric) && after.starts_with(is_numeric);
    let is_part = |(at, _)| {
        let (before, after) = (&long[..at], &long[at + short.len()..]);
        !splits_a_number(before, short) && !splits_a_number(short, after)
    };
    if is_here && long.match_indices(short.as_str()).any(is_part) {
        return Some(Kinship::Edited);
    }
    let is_alike = || match earlier.is_doubtful() || later.is_doubtful() {
        true => strsim::normalized_levenshtein(&ours, &theirs) >= MIN_MISREAD_LIKENESS,
        false => shapes(&ours).eq(shapes(&theirs)),
    };
    (signs(&earlier.text) == signs(&later.text) && is_alike()).then_some(Kinship::Misread)
}

/// The letters and digits, with those that OCR takes for each other made equal.
fn shapes(text: &str) -> impl Iterator<Item = char> {
    let shape = |c: char| match c {
        'I' => 'l',
        'C' | 'O' | 'S' | 'V' | 'W' | 'X' | 'Z' => c.to_ascii_lowercase(),
        _ => c,
    };
    text.chars().filter(|c| c.is_alphanumeric()).map(shape)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::hits::rank;

    /// Each text shows for 5 s. One that ends in `?` is doubtful.
    fn hits(query: &str, screens: &[&str]) -> Vec<(String, f64, f64)> {
        hits_at_a_pace(5.0, query, screens)
    }

    fn hits_at_a_pace(seconds: f64, query: &str, screens: &[&str]) -> Vec<(String, f64, f64)> {
        let query = Query::new(query).unwrap();
        let mut search = ScreenSearch::new(&query);
        for (number, text) in (0..).zip(screens) {
            let line = TextLine {
                area: Rect::of_size(90, 12),
                text: text.trim_end_matches('?').to_owned(),
                confidence: if text.ends_with('?') { 0.4 } else { 1.0 },
            };
            let (start, end) = (f64::from(number) * seconds, f64::from(number + 1) * seconds);
            search.add(0, Span { start, end }, start, &[line]);
        }
        let mut hits = search.finish();
        rank(&mut hits);
        hits.into_iter()
            .map(|hit| (hit.text, hit.span.start, hit.span.end))
            .collect()
    }

    #[test]
    fn a_line_is_one_hit_while_it_stays_and_another_when_it_returns() {
        let screens = [
            "Upload failed: 500",
            "Upload faited: 500?",
            "Upload failed: 500",
            "Upload failed: 503",
            "Ready",
            "Upload failed: 500",
        ];
        let spans = hits("failed", &screens)
            .into_iter()
            .map(|(_, start, end)| (start, end));
        assert_eq!(
            Vec::from_iter(spans),
            [(0.0, 15.0), (15.0, 20.0), (25.0, 30.0)]
        );
    }

    #[test]
    fn lines_that_differ_in_a_symbol_a_number_or_a_word_are_never_merged() {
        for pair in [
            ["count == 0", "count != 0"],
            ["count: 15.00", "count: -15.00"],
            ["count 1.25", "count 12.5"],
            ["count 12", "count 12.5"],
            [
                "count the users of the cluster in zone a",
                "count the users of the cluster in zone b",
            ],
        ] {
            let expected = [
                (pair[1].to_owned(), 5.0, 10.0),
                (pair[0].to_owned(), 0.0, 5.0),
            ];
            assert_eq!(hits("count", &pair).len(), 2, "{pair:?}");
            assert_eq!(hits(pair[1], &pair)[0], expected[0]);
            assert_eq!(hits(pair[0], &pair)[0], expected[1]);
        }
    }

    #[test]
    fn a_span_bridges_a_moment_in_which_its_line_is_hidden_but_not_another_value() {
        let spans = |between: &str| {
            let hits = hits_at_a_pace(0.5, "Total 138", &["Total 138", between, "Total 138"]);
            let own = hits.into_iter().filter(|(text, ..)| text == "Total 138");
            Vec::from_iter(own.map(|(_, start, end)| (start, end)))
        };
        assert_eq!(spans("Loading"), [(0.0, 1.5)]);
        assert_eq!(spans("Total 188"), [(0.0, 0.5), (1.0, 1.5)]);
    }

    #[test]
    fn a_typed_phrase_shows_from_when_it_is_whole() {
        let screens = ["$ npm instal", "$ npm install", "$ npm install left-pad"];
        assert_eq!(
            hits("npm install", &screens),
            [(screens[2].to_owned(), 5.0, 15.0)]
        );
    }
}
