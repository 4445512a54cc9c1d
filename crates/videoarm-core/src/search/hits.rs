//! Turns matches in speech, chapters and screens into ranked hits, one for each appearance.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::matcher::{Match, Query};
use super::searched::Channel;
use crate::geometry::Rect;
use crate::media::time::Span;
use crate::ocr::{TextLine, layout};
use crate::pictures::WEAK_SCORE;
use crate::text::fold::{self, is_unspaced};
use crate::text::shorten;
use crate::track::Item;

/// Characters kept on either side of a match.
const CONTEXT_CHARS: usize = 80;
/// On screen a hit is its whole line, unless that is longer than any screen is wide.
const SCREEN_CONTEXT_CHARS: usize = 240;
const MAX_TEXT_CHARS: usize = 500;
/// Text that is hidden for less than this, as by a pointer, is still the same appearance.
const SCREEN_GAP_SECONDS: f64 = 1.0;
const MAX_SPOKEN_HIT_SECONDS: f64 = 30.0;

/// One place where the words are.
#[derive(Debug, Clone, PartialEq)]
pub struct Hit {
    /// Where it was found.
    pub channel: Channel,
    /// When it is said or shown.
    pub span: Span,
    /// The match with its surroundings. Empty for a picture.
    pub text: String,
    /// From 0 to 1.
    pub score: f64,
    /// For a hit on screen: the frame in which it was read, and where. For a picture: its best
    /// frame, and all of that.
    pub seen: Option<(u64, Rect)>,
}

impl Hit {
    /// Whether it is a picture hit that is more likely wrong than right. The model always has a
    /// best frame, even where nothing matches.
    pub fn is_weak(&self) -> bool {
        self.channel == Channel::Picture && self.score < WEAK_SCORE
    }
}

/// The best first; of equals, the earliest.
pub(super) fn rank(hits: &mut [Hit]) {
    hits.sort_by(|a, b| (b.score.total_cmp(&a.score)).then(a.span.start.total_cmp(&b.span.start)));
}

/// A match may run from one segment into the next. Matches in the same segment make one hit.
pub(super) fn in_items(query: &Query, channel: Channel, segments: &[Item]) -> Vec<Hit> {
    let texts: Vec<&str> = segments.iter().map(|segment| &*segment.text).collect();
    let mut hits: Vec<Hit> = Vec::new();
    for found in excerpts(query, &texts, CONTEXT_CHARS) {
        let seen = segments[*found.pieces.start()].seen;
        let spans = segments[found.pieces].iter().map(|segment| segment.span);
        let Some(span) = spans.reduce(joined) else {
            continue;
        };
        let hit = Hit {
            channel,
            span,
            text: found.text,
            score: found.score,
            seen,
        };
        let overlaps = |before: &&mut Hit| {
            span.start < before.span.end && span.end - before.span.start <= MAX_SPOKEN_HIT_SECONDS
                || span == before.span
        };
        match hits.last_mut().filter(overlaps) {
            Some(before) => absorb(before, hit),
            None => hits.push(hit),
        }
    }
    hits
}

/// Takes screens in order of time. A line that stays on screen is one hit.
pub(super) struct ScreenSearch<'a> {
    query: &'a Query,
    /// The matches in each block of the last screen, since most blocks stay the same on the next.
    searched: HashMap<Vec<String>, Vec<Excerpt>>,
    /// The hits whose line may still be on screen.
    open: Vec<Hit>,
    closed: Vec<Hit>,
}

impl<'a> ScreenSearch<'a> {
    pub(crate) fn new(query: &'a Query) -> Self {
        Self {
            query,
            searched: HashMap::new(),
            open: Vec::new(),
            closed: Vec::new(),
        }
    }

    /// Returns whether the screen holds a match. An earlier hit goes on if it lasted until
    /// `follows`, which is before `span` where the frames in between were not examined.
    pub(crate) fn add(&mut self, frame: u64, span: Span, follows: f64, lines: &[TextLine]) -> bool {
        let has_ended = |hit: &mut Hit| follows - hit.span.end > SCREEN_GAP_SECONDS;
        self.closed.extend(self.open.extract_if(.., has_ended));
        let mut searched = HashMap::new();
        for block in layout::blocks(lines) {
            let texts: Vec<String> = block.iter().map(|line| line.text.clone()).collect();
            let found = self.searched.remove(&texts).unwrap_or_else(|| {
                let texts = Vec::from_iter(texts.iter().map(String::as_str));
                excerpts(self.query, &texts, SCREEN_CONTEXT_CHARS)
            });
            for one in &found {
                let (first, last) = one.pieces.clone().into_inner();
                let lead = level_with(block[first], block[..first].iter().rev());
                let tail = level_with(block[last], block[last + 1..].iter());
                let row = &block[first - lead..=last + tail];
                let areas = row.iter().map(|line| line.area);
                let mut text = (texts[first - lead..first].iter())
                    .chain([&one.text])
                    .chain(&texts[last + 1..=last + tail]);
                self.note(Hit {
                    channel: Channel::Screen,
                    span,
                    text: shorten(&text.join(" "), 2 * MAX_TEXT_CHARS),
                    score: one.score,
                    seen: areas.reduce(Rect::union).map(|area| (frame, area)),
                });
            }
            searched.insert(texts, found);
        }
        self.searched = searched;
        self.searched.values().any(|found| !found.is_empty())
    }

    fn note(&mut self, hit: Hit) {
        let is_same =
            |open: &&mut Hit| open.text == hit.text || is_same_line(&open.text, &hit.text);
        match self.open.iter_mut().find(is_same) {
            Some(open) => absorb(open, hit),
            None => self.open.push(hit),
        }
    }

    pub(crate) fn finish(mut self) -> Vec<Hit> {
        self.closed.extend(self.open);
        self.closed
    }
}

/// How many of the first `neighbours` are on the row of `line`, which a wide gap cuts into parts.
fn level_with<'a>(line: &TextLine, neighbours: impl Iterator<Item = &'a &'a TextLine>) -> usize {
    let overlaps = neighbours.map(|other| line.area.intersection(other.area).height);
    (overlaps.take_while(|rows| rows * 2 >= line.area.height)).count()
}

/// Whether two lines differ only by an OCR error, more typing or a hidden end. A different number
/// makes a different line.
fn is_same_line(earlier: &str, later: &str) -> bool {
    let (earlier, later) = (fold::folded(earlier), fold::folded(later));
    let digits = |text: &str| text.replace(|c: char| !c.is_numeric(), "");
    later.starts_with(&earlier)
        || earlier.starts_with(&later) && later.len() * 5 >= earlier.len() * 4
        || digits(&earlier) == digits(&later)
            && strsim::normalized_levenshtein(&earlier, &later) >= 0.9
}

fn absorb(hit: &mut Hit, later: Hit) {
    let span = joined(hit.span, later.span);
    if later.score > hit.score {
        *hit = later;
    }
    hit.span = span;
}

fn joined(a: Span, b: Span) -> Span {
    Span {
        start: a.start.min(b.start),
        end: a.end.max(b.end),
    }
}

struct Excerpt {
    pieces: RangeInclusive<usize>,
    text: String,
    score: f64,
}

/// Each match with the rest of the pieces that it lies in, cut short where they are long.
fn excerpts(query: &Query, pieces: &[&str], context_chars: usize) -> Vec<Excerpt> {
    let letters = fold::letters(pieces.iter().copied());
    let excerpt = |found: Match| {
        let (first, last) = (letters[found.letters.start], letters[found.letters.end - 1]);
        let before = pieces[first.piece][..first.offset].char_indices();
        let from = before.rev().nth(context_chars).map_or(0, |(at, _)| at);
        let mut text = String::from(if from > 0 { "…" } else { "" });
        for index in first.piece..=last.piece {
            let mut piece = pieces[index];
            if index == last.piece {
                let after = piece[last.offset..].char_indices().nth(context_chars);
                piece = &piece[..after.map_or(piece.len(), |(at, _)| last.offset + at)];
            }
            if index > first.piece && !text.ends_with(is_unspaced) {
                text.push(' ');
            }
            text.push_str(&piece[if index == first.piece { from } else { 0 }..]);
            if piece.len() < pieces[index].len() {
                text.push('…');
            }
        }
        Excerpt {
            pieces: first.piece..=last.piece,
            text: shorten(&text, MAX_TEXT_CHARS),
            score: (found.score * 100.0).round() / 100.0,
        }
    };
    query.matches(&letters).into_iter().map(excerpt).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn span(start: usize, end: usize) -> Span {
        let (start, end) = (start as f64, end as f64);
        Span { start, end }
    }

    fn in_speech(query: &str, texts: &[&str]) -> Vec<Hit> {
        let timed = |(second, &text)| Item::new(second as f64, second as f64 + 1.0, text);
        let segments: Vec<_> = texts.iter().enumerate().map(timed).collect();
        in_items(&Query::new(query).unwrap(), Channel::Speech, &segments)
    }

    #[test]
    fn a_spoken_hit_spans_its_segments_once() {
        let texts = [
            "Now the dev",
            "server starts.",
            "Wait.",
            "A dev server, a dev server!",
        ];
        let hits = in_speech("dev server", &texts);
        let found: Vec<_> = hits.iter().map(|h| (h.span, h.text.as_str())).collect();
        let expected = [
            (span(0, 2), "Now the dev server starts."),
            (span(3, 4), texts[3]),
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn a_line_is_one_hit_while_it_stays_and_another_when_it_returns() {
        let query = Query::new("failed").unwrap();
        let mut search = ScreenSearch::new(&query);
        let screens = [
            "Upload failed: 500",
            "Upload faited: 500",
            "Upload failed: 500",
            "Upload failed: 503",
            "Ready",
            "Upload failed: 500",
        ];
        for (number, text) in screens.into_iter().enumerate() {
            let line = TextLine {
                area: Rect::of_size(90, 12),
                text: text.to_owned(),
                is_doubtful: false,
            };
            let span = span(number * 5, number * 5 + 5);
            search.add(number as u64, span, span.start, &[line]);
        }
        let mut hits = search.finish();
        rank(&mut hits);
        let spans: Vec<_> = hits.iter().map(|hit| hit.span).collect();
        assert_eq!(spans, [span(0, 15), span(15, 20), span(25, 30)]);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn an_excerpt_is_short_and_holds_the_match(before in "\\PC{0,300}", after in "\\PC{0,300}") {
            let hits = in_speech("needle", &[&format!("{before} needle {after}")]);
            prop_assert!(hits[0].text.contains("needle"));
            prop_assert!(hits[0].text.chars().count() <= 2 * CONTEXT_CHARS + 10);
        }
    }
}
