//! Turns the matches on successive screens into hits: one for each time that the phrase shows.

use std::collections::HashMap;

use itertools::Itertools;

use super::kinship::{Kinship, Occurrence, replaces};
use crate::media::time::Span;
use crate::ocr::{TextLine, layout};
use crate::search::hits::{Excerpt, Hit, MAX_TEXT_CHARS, excerpts, joined};
use crate::search::matcher::Query;
use crate::search::searched::Channel;
use crate::text::fold::folded;
use crate::text::shorten;
use videoarm_geometry::Rect;

/// On screen a hit is its whole line, unless that is longer than any screen is wide.
const CONTEXT_CHARS: usize = 240;
/// Text that is hidden for less than this, as by a pointer, is still the same appearance.
const GAP_SECONDS: f64 = 1.0;

/// A hit whose line may still be on screen.
struct Open {
    hit: Hit,
    /// Its line as it was last seen, and when it read so.
    last: Occurrence,
    shown: Span,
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
            .extract_if(.., |open| follows - open.shown.end > GAP_SECONDS);
        self.closed.extend(ended.map(|open| open.hit));
        let (mut searched, mut showing) = (HashMap::new(), Vec::new());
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
                    speaker: None,
                };
                showing.push((hit, Occurrence::new(line, one.matched.clone())));
            }
            searched.insert(texts, found);
        }
        // The lines that have stayed claim their hits first, so that a new neighbour takes none.
        showing
            .sort_by_cached_key(|(_, one)| !self.open.iter().any(|open| open.last.reads_as(one)));
        for (hit, occurrence) in showing {
            self.note(hit, occurrence, follows);
        }
        let replaced = self.open.extract_if(.., |open| {
            open.shown.end <= follows && lines.iter().any(|line| replaces(line, &open.last.line))
        });
        self.closed.extend(replaced.map(|open| open.hit));
        self.searched = searched;
        self.searched.values().any(|found| !found.is_empty())
    }

    fn note(&mut self, hit: Hit, last: Occurrence, follows: f64) {
        let mut shown = hit.span;
        let kinship = |open: &Open| match open.last.reads_as(&last) {
            true => Some(Kinship::Same),
            // Two lines that show at once are the same only if they say the same.
            false if open.shown.end > follows => None,
            // A phrase that is typed on or rubbed out has ended.
            false => (open.last.kinship(open.shown.end - open.shown.start, &last))
                .filter(|&kinship| kinship != Kinship::Typed || hit.score >= open.hit.score),
        };
        let related = (self.open.iter_mut()).filter_map(|open| Some((kinship(open)?, open)));
        let Some((kinship, open)) = related.min_by_key(|&(kinship, _)| kinship) else {
            return self.open.push(Open { hit, last, shown });
        };
        if kinship == Kinship::Same {
            shown = joined(open.shown, shown);
        }
        // While a line is being typed, the phrase is there only once it is whole.
        let span = match kinship == Kinship::Typed && hit.score > open.hit.score {
            true => hit.span,
            false => joined(open.hit.span, hit.span),
        };
        let fullness = |hit: &Hit| (kinship != Kinship::Same).then(|| folded(&hit.text).len());
        let rank = |hit: &Hit| (hit.score, !hit.text.contains(layout::DOUBT), fullness(hit));
        if rank(&hit) > rank(&open.hit) {
            open.hit = hit;
        }
        (open.hit.span, open.last, open.shown) = (span, last, shown);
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::hits::rank;

    /// Each text shows for 5 s. One that ends in `?` is doubtful, and one in `~` nearly so. Each
    /// newline moves the rest down a row.
    fn hits(query: &str, screens: &[&str]) -> Vec<(String, f64, f64)> {
        hits_at_a_pace(5.0, query, screens)
    }

    fn hits_at_a_pace(seconds: f64, query: &str, screens: &[&str]) -> Vec<(String, f64, f64)> {
        let query = Query::new(query).unwrap();
        let mut search = ScreenSearch::new(&query);
        for (number, text) in (0..).zip(screens) {
            let line = |(row, text): (usize, &str)| TextLine {
                area: Rect::new(
                    0..7 * text.trim_end_matches(['?', '~']).len(),
                    16 * row..16 * row + 12,
                ),
                text: text.trim_end_matches(['?', '~']).to_owned(),
                confidence: match text.chars().last() {
                    Some('?') => 0.4,
                    Some('~') => 0.7,
                    _ => 1.0,
                },
            };
            let rows = text.lines().enumerate().filter(|(_, row)| !row.is_empty());
            let lines = Vec::from_iter(rows.map(line));
            let (start, end) = (f64::from(number) * seconds, f64::from(number + 1) * seconds);
            search.add(0, Span { start, end }, start, &lines);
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
        let screens = ["$ npm install left-l~", "$ npm install left-pad"];
        assert_eq!(
            exact_spans(5.0, "npm install left-pad", &screens),
            [(5.0, 10.0)]
        );
    }

    fn exact_spans(seconds: f64, query: &str, screens: &[&str]) -> Vec<(f64, f64)> {
        let hits = hits_at_a_pace(seconds, query, screens).into_iter();
        let exact = hits.filter(|(text, ..)| text.contains(query));
        exact.map(|(_, start, end)| (start, end)).collect()
    }

    #[test]
    fn a_span_lasts_while_the_line_around_its_phrase_is_edited_moved_or_misread() {
        for screens in [
            [
                "f(a, Sign in)",
                "f(a, size: 12, Sign in)",
                "f(size: 12, Sign in)",
            ],
            [
                "Button(onTap: go, Sign in)",
                "\nonTap: go, Sign in",
                "\n\nSign in",
            ],
            [
                "bui1d(Bui Sign in",
                "7 build(Bui Sign in",
                "7 buiid(B Sign in",
            ],
            [
                "Sign in on port 8080",
                "Sign in an port 8880?",
                "Sign in on porl 8080~",
            ],
            ["7 go(Sign in)", "\n8 go(Sign in)", "\n\n9 go(Sign in)"],
            ["Sign in", "\n\n\n\n\n\n▶Sign in", "Sign in"],
            ["a＝b: Sign in", "•a=b: Sign in", "a＝b: Sign in"],
            ["Sign in to go on", "Slgn ln to go on?", "Sign in to go on"],
            ["Sign in to go on", "Sig  in to go on", "Sign in to go on"],
            [
                "v3..0, so Sign in to go on",
                "\n\n\n\n\n\nv3.6.0, so Sign in to go on",
                "v3.6.0, so Sign in to go on",
            ],
        ] {
            assert_eq!(
                exact_spans(5.0, "Sign in", &screens),
                [(0.0, 15.0)],
                "{screens:?}"
            );
        }
        let typed = ["ping 10", "ping 10.0", "ping 10.0.0.17"];
        assert_eq!(exact_spans(0.5, "ping", &typed), [(0.0, 1.5)]);
    }

    #[test]
    fn a_span_ends_with_its_phrase_or_its_line() {
        for screens in [
            ["Status: ready", "Status: failed"],
            ["Status 200~", "Status 500~"],
            ["Status", "\n\n\n\n\n\nStatus of the work"],
            ["git Status", "git Statuses"],
        ] {
            let expected = [(0.0, 5.0), (5.0, 10.0)];
            assert_eq!(
                exact_spans(5.0, "Status", &screens),
                expected,
                "{screens:?}"
            );
        }
    }

    #[test]
    fn a_new_line_does_not_take_over_its_neighbour_s_span() {
        let screens = ["\nimport os", "import os, sys\nimport os"];
        let expected = [("import os", 0.0, 10.0), ("import os, sys", 5.0, 10.0)];
        let expected = expected.map(|(text, start, end)| (text.to_owned(), start, end));
        assert_eq!(hits("import", &screens), expected);
    }
}
