//! The timeline of what is on screen: views, each with the few lines of text that tell it apart.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::kind::Kind;
use super::lines::{
    Line, SEPARATOR, Seen, best_readings, drop_boilerplate, frames_showing, is_a_caption,
    is_legible, is_one_of, joined,
};
use super::question::Question;
use super::spread::best_first;
use super::topic::Topic;
use crate::media::time::Span;
use crate::ocr::{Sighting, TextLine, layout};
use crate::system::Result;
use crate::text::fold::folded;
use crate::text::shorten;
use crate::track::Frames;
use crate::views::heading;
use videoarm_geometry::Rect;

/// The most text that one view gets: as a rule, if it is among those that bear most on the question,
/// and if it is among the very first for a question about text.
const VIEW_CHARS: [usize; 3] = [110, 220, 600];
const MAX_LONGER_VIEWS: usize = 5;
const MAX_FULL_VIEWS: usize = 2;
/// The most lines that are merged for one view, as comparing them takes quadratic time.
const MAX_LINES: usize = 400;
/// A view this brief, with no new text, is most likely a frame of an animation.
const TRANSITION_SECONDS: f64 = 0.15;
/// Naming a time is the surest way to point at a view.
const NAMED_TIME_SCORE: f64 = 100.0;
/// A longer line is no more prominent.
const LONG_LINE_LETTERS: usize = 40;
const CHANGED_LINE_WEIGHT: f64 = 10.0;
const COMMAND_WEIGHT: f64 = 20.0;

/// One state of a screen, one slide, or the stretch around one frame of footage.
#[derive(Debug, Clone)]
pub struct View {
    /// When it is first on screen.
    pub span: Span,
    /// The frame that shows it best.
    pub frame: u64,
    /// The frame that has its text. Footage is read at other frames than those of its grid.
    pub text_frame: u64,
    /// Its heading, or on a screen the lines that have just appeared, with any that bear on the
    /// question. They are joined by ` | `.
    pub text: String,
    /// The frames of its span.
    pub(super) frames: Frames,
    /// How much its text shares with the question; 0 for nothing.
    pub(super) relevance: f64,
    /// How much it deserves an image apart from its text, such as the size of its change.
    pub(super) salience: f64,
    /// Where it differs from the view before.
    pub(super) changed: Option<Rect>,
    /// Its line that bears most on the question.
    pub(super) focus: Option<TextLine>,
    /// The picture model takes it to show what the question describes.
    pub(super) is_a_match: bool,
}

impl View {
    /// A view with no text and no scores yet.
    pub(super) fn new(span: Span, frames: Frames, frame: u64) -> Self {
        Self {
            span,
            frame,
            text_frame: frame,
            text: String::new(),
            frames,
            relevance: 0.0,
            salience: 0.0,
            changed: None,
            focus: None,
            is_a_match: false,
        }
    }

    pub(super) fn priority(&self) -> f64 {
        self.relevance + self.salience
    }
}

/// Gives each view its text and its relevance. Returns the frames in which all of each one's text
/// shows. Where only some frames were read, `has_gaps`, a screen's line is given only where it is first.
pub(super) fn describe(
    views: &mut [View],
    sightings: &[Sighting],
    has_gaps: bool,
    kind: Kind,
    frame_height: usize,
    question: &Question,
) -> Result<Vec<Frames>> {
    let (mut before, mut opening) = (Seen::default(), None::<Vec<Line>>);
    let is_asked_for = |line: &TextLine| question.shares_a_word_with(&line.text);
    let is_about_text = question.topics.has(&[Topic::Text]);
    let own_lines = |view: &View| {
        let mut lines = legible_lines(view, sightings, kind);
        let mut shown = Seen::default();
        let is_shown = |(frame, _): &&Line| kind != Kind::Screen || *frame == view.frame;
        shown.add(lines.iter().filter(is_shown).map(|&(_, line)| line));
        // A caption over footage is seldom read surely, and has no better reading in another view.
        let keeps_doubts = is_about_text && kind == Kind::Footage;
        lines.retain(|(_, line)| !line.is_doubtful() || keeps_doubts || is_asked_for(line));
        if kind != Kind::Slides {
            lines.retain(|(_, line)| !before.has_beside(line, &shown));
        }
        // A label that the pointer or a menu has uncovered again is no news.
        match &opening {
            Some(opening) if kind == Kind::Screen => {
                lines.retain(|(_, line)| !is_one_of(line, opening))
            }
            Some(_) => {}
            None => opening = Some(lines.iter().filter(is_shown).copied().collect()),
        }
        match has_gaps && kind == Kind::Screen {
            true => before.add(lines.iter().map(|&(_, line)| line)),
            false => before = shown,
        }
        lines
    };
    let mut lines: Vec<_> = views.iter().map(own_lines).collect();
    if kind == Kind::Slides {
        drop_boilerplate(&mut lines);
    }
    let texts = lines.iter().flatten().map(|(_, line)| &line.text[..]);
    let texts = texts.unique().collect_vec();
    let scores: HashMap<_, _> = texts
        .iter()
        .copied()
        .zip(question.line_scores(&texts)?)
        .collect();
    let scored =
        |lines: &Vec<Line>| Vec::from_iter(lines.iter().map(|(_, line)| scores[&line.text[..]]));
    let scores = lines.iter().map(scored).collect_vec();
    // The best line counts too, or a long page would win by its length.
    let of_all = question.scores(lines.iter().map(|lines| joined(lines)));
    let relevance = (scores.iter().zip(of_all))
        .map(|(own, all)| {
            let best = own.iter().copied().fold(0.0, f64::max);
            best.midpoint(best.max(all))
        })
        .collect_vec();
    let mut rooms = vec![VIEW_CHARS[0]; views.len()];
    // A page that comes back is given at length only once.
    let best_line = |&place: &usize| {
        let best = scores[place].iter().position_max_by(|a, b| a.total_cmp(b));
        best.map(|at| &lines[place][at].1.text)
    };
    let best = best_first(&relevance).into_iter().unique_by(best_line);
    let best = best.filter(|&place| relevance[place] > 0.0);
    for (rank, place) in best.take(MAX_LONGER_VIEWS).enumerate() {
        let is_full = rank < MAX_FULL_VIEWS && is_about_text;
        rooms[place] = VIEW_CHARS[1 + usize::from(is_full)];
    }
    let describe = |(place, (view, lines)): (usize, (&mut View, &Vec<Line>))| {
        let around = Vec::from_iter(sightings.iter().filter(|one| is_around(view, one)));
        let shown = |&(frame, line): &Line| frames_showing(line, frame, &around);
        view.relevance = relevance[place];
        let kept = choose_text(
            view,
            (lines, &scores[place]),
            kind,
            frame_height,
            rooms[place],
            shown,
        );
        let is_named = |time: &f64| (view.span.start..view.span.end).contains(time);
        view.relevance += NAMED_TIME_SCORE * f64::from(question.times.iter().any(is_named));
        let both = |a: Frames, b: Frames| *a.start().max(b.start())..=*a.end().min(b.end());
        kept.iter().map(shown).fold(view.frames.clone(), both)
    };
    Ok(views
        .iter_mut()
        .zip(&lines)
        .enumerate()
        .map(describe)
        .collect())
}

/// Whether it shows in the view, or in the frame before or after it.
fn is_around(view: &View, sighting: &Sighting) -> bool {
    sighting.first <= view.frames.end() + 1 && sighting.last + 1 >= *view.frames.start()
}

/// The lines of the frame that is nearest to the best one, and then what the view's others add.
fn legible_lines<'a>(view: &View, sightings: &'a [Sighting], kind: Kind) -> Vec<Line<'a>> {
    let nearest = |one: &Sighting| view.frame.clamp(one.first, one.last);
    let is_wanted = |one: &&Sighting| is_around(view, one) && is_legible(&one.line.text);
    let mut within = Vec::from_iter(sightings.iter().filter(is_wanted));
    if kind == Kind::Footage {
        // A short line beside a caption is a name in the credits, or a figure on a board.
        let captions = within.iter().filter(|one| is_a_caption(&one.line));
        let captioned = HashSet::<u64>::from_iter(captions.map(|one| one.seen));
        within.retain(|one| match one.line.is_doubtful() {
            true => is_a_caption(&one.line),
            false => captioned.contains(&one.seen),
        });
    }
    within.sort_by_key(|one| (nearest(one).abs_diff(view.frame), nearest(one)));
    within.truncate(MAX_LINES);
    let within = best_readings(&within, *view.frames.end()).into_iter();
    let within = within.map(|one| (nearest(one), &one.line));
    let within = Vec::from_iter(within.filter(|(frame, _)| view.frames.contains(frame)));
    let (mut lines, mut seen) = (Vec::new(), Seen::default());
    for of_frame in within.chunk_by(|a, b| a.0 == b.0) {
        let added = layout::rows(
            of_frame
                .iter()
                .map(|&(_, line)| line)
                .filter(|line| !seen.has(line)),
        );
        let added = Vec::from_iter(
            added
                .into_iter()
                .flatten()
                .map(|line| (of_frame[0].0, line)),
        );
        seen.add(added.iter().map(|&(_, line)| line));
        lines.extend(added);
    }
    lines
}

/// Keeps as many of `lines` as fit in `room`: the best by the scores in `shared`, or else the most
/// prominent.
/// Except on a slide, they are lines that show together.
fn choose_text<'a>(
    view: &mut View,
    (lines, shared): (&[Line<'a>], &[f64]),
    kind: Kind,
    frame_height: usize,
    room: usize,
    shown: impl Fn(&Line) -> Frames,
) -> Vec<Line<'a>> {
    let best_line = shared.iter().copied().fold(0.0, f64::max);
    let prominence = Vec::from_iter(lines.iter().map(|(_, l)| prominence(l, view.changed)));
    let mut order = best_first(&prominence);
    let best = (order.iter().copied()).find(|&at| best_line > 0.0 && shared[at] == best_line);
    if let Some(best) = best {
        // What was asked about is often in the lines after the one that shares the words.
        let distance = |at: usize| at.abs_diff(best) * if at < best { 3 } else { 1 };
        order.sort_by_key(|&at| (distance(at) > 1 && shared[at] == 0.0, distance(at)));
    }
    if kind == Kind::Slides {
        // The heading comes from the nearest OCR result alone, as each further one may add noise.
        let nearest = lines.iter().take_while(|(frame, _)| *frame == lines[0].0);
        let heading = heading(nearest.map(|&(_, line)| line), frame_height / 2)
            .and_then(|heading| lines.iter().position(|&(_, line)| line == heading));
        order.retain(|&at| best.is_some() || Some(at) == heading);
        order.sort_by_key(|&at| Some(at) != heading);
    }

    let leading = best.or(order.first().copied().filter(|_| kind == Kind::Footage));
    let frame = leading.map_or(view.frame, |at| lines[at].0);
    let (mut used, mut kept) = (0, Vec::new());
    for at in order {
        let size = lines[at].1.text.chars().count() + SEPARATOR.len();
        let is_shown =
            || kind == Kind::Slides || lines[at].0 == frame || shown(&lines[at]).contains(&frame);
        if (kept.is_empty() || used + size <= room) && is_shown() {
            used += size;
            kept.push(at);
        }
    }
    kept.sort_unstable();
    let kept = Vec::from_iter(kept.into_iter().map(|at| lines[at]));
    (view.text, view.text_frame) = (shorten(&joined(&kept), room), frame);
    if let Some((frame, line)) = best.map(|at| lines[at]) {
        (view.frame, view.focus) = (frame, Some(line.clone()));
    }
    if lines.is_empty() && view.span.length() < TRANSITION_SECONDS {
        view.salience *= 0.5;
    }
    kept
}

/// Favours a long line in large type, within the area that changed. A shell command counts more
/// than its output.
fn prominence(line: &TextLine, changed: Option<Rect>) -> f64 {
    let letters = folded(&line.text).chars().count().min(LONG_LINE_LETTERS);
    let is_in_change = changed.is_none_or(|area| area.overlaps(line.area));
    let is_command = line.text.contains("$ ");
    let weight = |holds: bool, weight: f64| if holds { weight } else { 1.0 };
    (line.area.height * letters) as f64
        * weight(is_in_change, CHANGED_LINE_WEIGHT)
        * weight(is_command, COMMAND_WEIGHT)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One view and one OCR result for each screen. A line in capitals is in large type.
    fn views(kind: Kind, question: &str, screens: &[&[&str]]) -> Vec<View> {
        sampled_views(kind, question, screens, false)
    }

    fn sampled_views(kind: Kind, question: &str, screens: &[&[&str]], has_gaps: bool) -> Vec<View> {
        let line = |(row, text): (usize, &&str)| {
            let height = if text.to_uppercase() == *text { 40 } else { 20 };
            TextLine {
                area: Rect::new(0..300, row * 50..row * 50 + height),
                text: text.to_string(),
                confidence: 1.0,
            }
        };
        let screen = |(frame, lines): (u64, &&[&str])| {
            let seen = |line| Sighting {
                line,
                first: frame,
                last: frame,
                seen: frame,
            };
            Vec::from_iter(lines.iter().enumerate().map(line).map(seen))
        };
        let view = |frame: u64| {
            let (start, end) = (frame as f64, frame as f64 + 1.0);
            View::new(Span { start, end }, frame..=frame, frame)
        };
        let mut views = Vec::from_iter((0..screens.len() as u64).map(view));
        let screens = Vec::from_iter((0..).zip(screens).flat_map(screen));
        describe(
            &mut views,
            &screens,
            has_gaps,
            kind,
            400,
            &Question::by_words(question),
        )
        .unwrap();
        views
    }

    fn texts(views: &[View]) -> Vec<&str> {
        views.iter().map(|view| view.text.as_str()).collect()
    }

    #[test]
    fn a_screen_s_view_has_the_lines_that_have_just_appeared() {
        let views = views(
            Kind::Screen,
            "Which error shows?",
            &[
                &["Settings", "Total 138.00", "|~=x]"],
                &["Settings", "Total 188.00"],
                &["Settings.", "Total 188.00", "Error: disk is full"],
                &["Settings", "Total 188.00"],
            ],
        );
        assert_eq!(
            texts(&views),
            [
                "Settings | Total 138.00",
                "Total 188.00",
                "Error: disk is full",
                ""
            ]
        );
        assert!(views[2].relevance > 0.0 && views[2].focus.as_ref().unwrap().area.y == 100);
    }

    #[test]
    fn a_line_like_one_that_still_shows_is_new() {
        let screens: [&[&str]; 2] = [&["Your choice: a"], &["Your choice: a", "Your choice: x"]];
        assert_eq!(
            texts(&views(Kind::Screen, "", &screens)),
            ["Your choice: a", "Your choice: x"]
        );
    }

    #[test]
    fn a_line_that_comes_back_is_new_only_where_every_frame_was_read() {
        let screens: [&[&str]; 4] = [&["Inbox"], &["Saving failed"], &[], &["Saving failed"]];
        let last = |has_gaps| {
            sampled_views(Kind::Screen, "", &screens, has_gaps)
                .remove(3)
                .text
        };
        assert_eq!([last(false), last(true)], ["Saving failed", ""]);
    }

    #[test]
    fn two_title_cards_within_one_view_of_footage_are_not_mixed() {
        let card = |frame: u64, text: &str| Sighting {
            line: TextLine {
                area: Rect::new(0..300, 0..20),
                text: text.to_owned(),
                confidence: 1.0,
            },
            first: frame,
            last: frame,
            seen: frame,
        };
        let cards = [
            card(2, "Directed by Ann Smith"),
            card(8, "Music composed by Bob Jones"),
        ];
        let span = Span {
            start: 0.0,
            end: 10.0,
        };
        for (question, frame, text) in [
            ("", 8, &cards[1].line.text),
            ("Who directed?", 2, &cards[0].line.text),
        ] {
            let (mut views, question) = ([View::new(span, 0..=9, 4)], Question::by_words(question));
            describe(&mut views, &cards, true, Kind::Footage, 400, &question).unwrap();
            assert_eq!((views[0].text_frame, &views[0].text), (frame, text));
        }
    }

    #[test]
    fn a_line_that_has_grown_is_new() {
        let screens: [&[&str]; 2] = [&["npm install cypress"], &["npm install cypress cli"]];
        assert_eq!(texts(&views(Kind::Screen, "", &screens)), screens.concat());
    }

    #[test]
    fn a_slide_has_its_heading_and_more_only_where_it_bears_on_the_question() {
        let slides: [&[&str]; 2] = [
            &["Acme Corp", "GOALS", "Ship it"],
            &["Acme Corp", "DATES", "Deadline on Friday"],
        ];
        let found = views(Kind::Slides, "When is the deadline?", &slides);
        assert_eq!(
            texts(&found),
            ["GOALS", "Acme Corp | DATES | Deadline on Friday"]
        );
        let named = views(Kind::Slides, "What shows at 0:00?", &slides);
        assert!(named[0].relevance > named[1].relevance);
    }
}
