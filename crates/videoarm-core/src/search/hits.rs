//! Turns matches in speech and chapters into ranked hits, one for each appearance.

use std::ops::{Range, RangeInclusive};

use serde::Serialize;

use super::matcher::{MAX_WORDS_SCORE, MIN_EXACT_SCORE, Match, Query};
use super::searched::Channel;
use crate::media::time::Span;
use crate::pictures::WEAK_SCORE;
use crate::text::fold::{self, is_unspaced};
use crate::text::shorten;
use crate::track::Item;
use videoarm_geometry::Rect;

/// Characters kept on either side of a match.
const CONTEXT_CHARS: usize = 80;
pub(super) const MAX_TEXT_CHARS: usize = 500;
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
    /// Who says it, where that is known and it is one person.
    pub speaker: Option<String>,
}

/// How closely a hit's text has the words of the query.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Closeness {
    /// The whole phrase, with its symbols.
    Exact,
    /// The phrase with other symbols, a few wrong letters, or a word that goes on.
    Near,
    /// Its words, apart or in another order.
    Words,
}

impl Hit {
    /// `None` for a picture, which has no words.
    pub fn closeness(&self) -> Option<Closeness> {
        (self.channel != Channel::Picture).then_some(match self.score {
            MIN_EXACT_SCORE.. => Closeness::Exact,
            ..=MAX_WORDS_SCORE => Closeness::Words,
            _ => Closeness::Near,
        })
    }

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
            speaker: None,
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

fn absorb(hit: &mut Hit, later: Hit) {
    let span = joined(hit.span, later.span);
    if later.score > hit.score {
        *hit = later;
    }
    hit.span = span;
}

pub(super) fn joined(a: Span, b: Span) -> Span {
    Span {
        start: a.start.min(b.start),
        end: a.end.max(b.end),
    }
}

pub(super) struct Excerpt {
    pub(super) pieces: RangeInclusive<usize>,
    pub(super) text: String,
    /// The bytes of `text` from the match's first letter to its last.
    pub(super) matched: Range<usize>,
    pub(super) score: f64,
}

/// Each match with the rest of the pieces that it lies in, cut short where they are long.
pub(super) fn excerpts(query: &Query, pieces: &[&str], context_chars: usize) -> Vec<Excerpt> {
    let letters = fold::letters(pieces.iter().copied());
    let excerpt = |found: Match| {
        let (first, last) = (letters[found.letters.start], letters[found.letters.end - 1]);
        let before = pieces[first.piece][..first.offset].char_indices();
        let from = before.rev().nth(context_chars).map_or(0, |(at, _)| at);
        let mut text = String::from(if from > 0 { "…" } else { "" });
        let (start, mut end) = (text.len() + first.offset - from, 0);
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
            if index == last.piece {
                let mut rest = piece[last.offset..].chars();
                rest.next();
                end = text.len() - rest.as_str().len();
            }
            if piece.len() < pieces[index].len() {
                text.push('…');
            }
        }
        Excerpt {
            pieces: first.piece..=last.piece,
            text: shorten(&text, MAX_TEXT_CHARS),
            matched: start..end,
            score: (found.score * 100.0).round() / 100.0,
        }
    };
    query
        .matches(pieces, &letters)
        .into_iter()
        .map(excerpt)
        .collect()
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
