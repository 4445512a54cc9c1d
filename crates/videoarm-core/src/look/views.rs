//! A timeline of what is on screen, each stretch with the few lines of text that tell it apart.

use std::ops::RangeInclusive;

use super::kind::Kind;
use super::lines::{Line, SEPARATOR, Seen, drop_boilerplate, is_legible, joined};
use super::question::{Question, Weights};
use super::spread::best_first;
use crate::geometry::Rect;
use crate::media::time::Span;
use crate::ocr::TextLine;
use crate::search::ScreenText;
use crate::text::fold::folded;
use crate::text::shorten;
use crate::views::{heading, is_wording};

/// Text from one view. It gets twice as much where it bears on the question.
const VIEW_CHARS: usize = 110;
/// Of one view. Comparing lines costs the square of their number.
const MAX_READINGS: usize = 12;
/// Leaves and bricks are read as short words.
const MIN_CAPTION_BYTES: usize = 7;
/// A view this brief, with no new text, is most likely a frame of an animation.
const TRANSITION_SECONDS: f64 = 0.15;
/// Naming a time is the surest way to point at a view.
const NAMED_TIME_SCORE: f64 = 100.0;
/// A longer line is no more prominent.
const LONG_LINE_LETTERS: usize = 40;
const CHANGED_LINE_WEIGHT: f64 = 10.0;
const COMMAND_WEIGHT: f64 = 20.0;

/// A stretch in which the picture stays much the same, before its text is known.
pub(super) struct Stretch {
    pub frames: RangeInclusive<u64>,
    pub span: Span,
    pub frame: u64,
    /// From 0 to 1: how much it deserves a picture, whatever the question.
    pub strength: f64,
    /// What changed when it began.
    pub changed: Option<Rect>,
}

/// One state of a screen, one slide, or the stretch around one frame of footage.
#[derive(Debug, Clone)]
pub struct View {
    /// When it is first on screen.
    pub span: Span,
    /// The frame that shows it best.
    pub frame: u64,
    /// Its heading, or on a screen the lines that have just appeared, with any that bear on the
    /// question. They are joined by ` | `.
    pub text: String,
    /// How much it shares with the question; 0 for nothing.
    pub(super) relevance: f64,
    pub(super) strength: f64,
    /// Where to look closer: at the line that bears most on the question, else at what changed.
    pub(super) focus: Option<Rect>,
    /// The picture model takes it to show what the question describes.
    pub(super) is_a_match: bool,
}

impl View {
    pub(super) fn of_match(span: Span, frame: u64) -> Self {
        Self {
            span,
            frame,
            text: String::new(),
            relevance: 0.0,
            strength: 0.0,
            focus: None,
            is_a_match: true,
        }
    }

    pub(super) fn priority(&self) -> f64 {
        self.relevance + self.strength
    }
}

/// `screens` are in order of their frames.
pub(super) fn describe(
    stretches: &[Stretch],
    screens: &[ScreenText],
    kind: Kind,
    frame_height: usize,
    question: &Question,
) -> Vec<View> {
    let mut before = Seen::default();
    let is_asked_for = |line: &TextLine| question.scores([&line.text])[0] > 0.0;
    let own_lines = |stretch| {
        let (mut lines, mut all) = legible_lines(stretch, screens, kind);
        lines.retain(|(_, line)| !line.is_doubtful || is_asked_for(line));
        if kind != Kind::Slides {
            lines.retain(|(_, line)| !before.has(line));
        }
        std::mem::swap(&mut before, &mut all);
        lines
    };
    let mut lines: Vec<_> = stretches.iter().map(own_lines).collect();
    if kind == Kind::Slides {
        drop_boilerplate(&mut lines);
    }
    let weights = question.among(lines.iter().map(|lines| joined(lines)));
    let view = |(stretch, lines): (&Stretch, &Vec<Line>)| {
        let mut view = view(stretch, lines, kind, frame_height, &weights);
        let is_named = |time: &f64| (stretch.span.start..stretch.span.end).contains(time);
        view.relevance += NAMED_TIME_SCORE * f64::from(question.times.iter().any(is_named));
        view
    };
    stretches.iter().zip(&lines).map(view).collect()
}

/// Those of the reading nearest to the best frame, and then what other readings add.
fn legible_lines<'a>(
    stretch: &Stretch,
    screens: &'a [ScreenText],
    kind: Kind,
) -> (Vec<Line<'a>>, Seen) {
    let from = screens.partition_point(|screen| screen.frame < *stretch.frames.start());
    let to = screens.partition_point(|screen| screen.frame <= *stretch.frames.end());
    let mut within = Vec::from_iter(&screens[from..to]);
    within.sort_by_key(|screen| screen.frame.abs_diff(stretch.frame));
    let (mut lines, mut seen) = (Vec::new(), Seen::default());
    for screen in within.into_iter().take(MAX_READINGS) {
        let is_wanted = |line: &&TextLine| {
            let is_caption = || is_wording(line) && folded(&line.text).len() >= MIN_CAPTION_BYTES;
            let is_noise = kind == Kind::Footage && !is_caption();
            is_legible(&line.text) && !is_noise && !seen.has(line)
        };
        let added = screen.lines.iter().filter(is_wanted);
        let added = Vec::from_iter(added.map(|line| (screen.frame, line)));
        seen.add(&added);
        lines.extend(added);
    }
    (lines, seen)
}

fn view(
    stretch: &Stretch,
    lines: &[Line],
    kind: Kind,
    frame_height: usize,
    weights: &Weights,
) -> View {
    let shared = Vec::from_iter(lines.iter().map(|(_, line)| weights.on_screen(&line.text)));
    // The best line counts too, or a long page would win by its length.
    let best_line = shared.iter().copied().fold(0.0, f64::max);
    let relevance = best_line.midpoint(weights.on_screen(&joined(lines)));
    let prominence = Vec::from_iter(lines.iter().map(|(_, l)| prominence(l, stretch)));
    let mut order = best_first(&prominence);
    let best = (order.iter().copied()).find(|&at| best_line > 0.0 && shared[at] == best_line);
    if let Some(best) = best {
        // What was asked about is often in the lines after the one that shares the words.
        let distance = |at: usize| {
            if at < best {
                3 * (best - at)
            } else {
                at - best
            }
        };
        order.sort_by_key(|&at| (distance(at) > 1 && shared[at] == 0.0, distance(at)));
    }
    if kind == Kind::Slides {
        // Each further reading is one more chance of noise.
        let nearest = lines.iter().take_while(|(frame, _)| *frame == lines[0].0);
        let heading = heading(nearest.map(|&(_, line)| line), frame_height / 2)
            .and_then(|heading| lines.iter().position(|&(_, line)| line == heading));
        order.retain(|&at| best.is_some() || Some(at) == heading);
        order.sort_by_key(|&at| Some(at) != heading);
    }

    let room = VIEW_CHARS * if best.is_some() { 2 } else { 1 };
    let (mut used, mut kept) = (0, Vec::new());
    for at in order {
        let size = lines[at].1.text.chars().count() + SEPARATOR.len();
        if kept.is_empty() || used + size <= room {
            used += size;
            kept.push(at);
        }
    }
    kept.sort_unstable();
    let kept = Vec::from_iter(kept.into_iter().map(|at| lines[at]));
    let is_transition = lines.is_empty() && stretch.span.length() < TRANSITION_SECONDS;
    View {
        is_a_match: false,
        span: stretch.span,
        frame: best.map_or(stretch.frame, |at| lines[at].0),
        text: shorten(&joined(&kept), room),
        relevance,
        strength: stretch.strength * if is_transition { 0.5 } else { 1.0 },
        focus: best.map(|at| lines[at].1.area).or(stretch.changed),
    }
}

/// A long line in large type, where the change was. What was typed counts more than its output.
fn prominence(line: &TextLine, stretch: &Stretch) -> f64 {
    let letters = folded(&line.text).chars().count().min(LONG_LINE_LETTERS);
    let is_in_change = stretch.changed.is_none_or(|area| area.overlaps(line.area));
    let is_command = line.text.contains("$ ");
    let weight = |holds: bool, weight: f64| if holds { weight } else { 1.0 };
    (line.area.height * letters) as f64
        * weight(is_in_change, CHANGED_LINE_WEIGHT)
        * weight(is_command, COMMAND_WEIGHT)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One stretch and one reading for each screen. A line in capitals is set large.
    fn views(kind: Kind, question: &str, screens: &[&[&str]]) -> Vec<View> {
        let line = |(row, text): (usize, &&str)| {
            let height = if text.to_uppercase() == *text { 40 } else { 20 };
            TextLine {
                area: Rect::new(0..300, row * 50..row * 50 + height),
                text: text.to_string(),
                is_doubtful: false,
            }
        };
        let screen = |(frame, lines): (u64, &&[&str])| ScreenText {
            frame,
            lines: lines.iter().enumerate().map(line).collect(),
        };
        let stretch = |frame: u64| Stretch {
            frames: frame..=frame,
            span: Span {
                start: frame as f64,
                end: frame as f64 + 1.0,
            },
            frame,
            strength: 0.5,
            changed: None,
        };
        describe(
            &Vec::from_iter((0..screens.len() as u64).map(stretch)),
            &Vec::from_iter((0..).zip(screens).map(screen)),
            kind,
            400,
            &Question::new(question),
        )
    }

    fn texts(views: &[View]) -> Vec<&str> {
        views.iter().map(|view| view.text.as_str()).collect()
    }

    #[test]
    fn a_screen_s_view_has_the_lines_that_have_just_appeared() {
        let views = views(
            Kind::Screen,
            "What goes wrong?",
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
        assert!(views[2].relevance > 0.0 && views[2].focus.unwrap().y == 100);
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
