//! Searches all the screen text that has been read so far, and says what is still to be read.
//!
//! It only reads the cache, a section at a time.

use super::plan::{Plan, Sample};
use crate::ocr::{Group, Reader, Screen, TextLine, Unread};
use crate::search::hits::{Hit, ScreenSearch};
use crate::search::matcher::Query;
use crate::track::pieces::span_of;
use crate::track::{Coverage, Frames};

/// How likely a piece is to hold a hit, going by the sweep. The likeliest sorts first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likelihood {
    Hit,
    /// It shows one of the query's words.
    NearMiss,
    ChangingText,
    Nothing,
}

/// The lines of one frame.
pub(crate) struct ScreenText {
    pub(crate) frame: u64,
    pub(crate) lines: Vec<TextLine>,
}

/// What is known of the screen in a range.
#[derive(Default)]
pub(crate) struct KnownScreens {
    pub(crate) hits: Vec<Hit>,
    /// Kept only where there is no query.
    pub(crate) texts: Vec<ScreenText>,
    /// How many frames have a different text from the frame that was read before them.
    pub(crate) count: usize,
    pub(crate) coverage: Coverage,
    pub(crate) unread: Unread,
    /// Whether all the sweep's frames have been read.
    pub(super) is_swept: bool,
    /// The pieces whose scenes have not all been read, in order.
    pub(super) unfinished: Vec<(Frames, Likelihood)>,
}

impl KnownScreens {
    /// A `quick` search uses only the sweep, even where more is known, so that it is always the same.
    pub(super) fn of(plan: &Plan, reader: &Reader, query: Option<&Query>, quick: bool) -> Self {
        let mut gatherer = Gatherer {
            plan,
            reader,
            query,
            search: query.map(ScreenSearch::new),
            known: Self {
                is_swept: true,
                ..Self::default()
            },
            examined: Vec::new(),
            text_before: None,
            joins_from: None,
        };
        for section in &plan.sections {
            let swept = reader.screens(&section.group);
            gatherer.known.is_swept &= swept.is_some();
            for piece in &section.pieces {
                let fine = swept.as_deref().filter(|_| !quick);
                match fine.and_then(|swept| gatherer.fine_texts(piece, swept)) {
                    Some(texts) => gatherer.add_fine(piece, texts),
                    None => gatherer.add_coarse(piece, swept.as_deref()),
                }
            }
        }
        let is_complete = match quick {
            true => gatherer.known.is_swept,
            false => gatherer.known.unfinished.is_empty(),
        };
        Self {
            hits: (gatherer.search.map(ScreenSearch::finish)).unwrap_or_default(),
            coverage: Coverage::of(plan.index, &plan.range, &gatherer.examined, is_complete),
            ..gatherer.known
        }
    }
}

struct Gatherer<'a> {
    plan: &'a Plan<'a>,
    reader: &'a Reader<'a>,
    query: Option<&'a Query>,
    search: Option<ScreenSearch<'a>>,
    known: KnownScreens,
    examined: Vec<Frames>,
    text_before: Option<Vec<String>>,
    /// When the last frame's stretch ended, unless a frame of the sweep has been left out since.
    joins_from: Option<f64>,
}

impl Gatherer<'_> {
    fn text_of(&self, screens: &[Screen], frame: u64) -> Option<Vec<TextLine>> {
        (self.reader).text(screens.iter().find(|screen| screen.frame == frame)?)
    }

    /// `None` unless all of the piece has been read.
    fn fine_texts(&self, piece: &Frames, swept: &[Screen]) -> Option<Vec<(Sample, Vec<TextLine>)>> {
        let fine = self.plan.fine_plan(piece, swept)?;
        let mut screens = Vec::new();
        for wanted in &fine.wanted {
            screens.extend(self.reader.screens(&wanted.group)?);
        }
        let with_text = |one: Sample| {
            let text = self.text_of(&screens, one.frame);
            let text = text.or_else(|| self.text_of(swept, one.frame))?;
            Some((one, text))
        };
        fine.chosen.into_iter().map(with_text).collect()
    }

    fn add_fine(&mut self, piece: &Frames, texts: Vec<(Sample, Vec<TextLine>)>) {
        for (one, lines) in texts {
            self.add(&one, &lines);
        }
        self.examined.push(piece.clone());
    }

    /// Adds a piece that only the sweep has covered, where each frame stands only for itself.
    fn add_coarse(&mut self, piece: &Frames, swept: Option<&[Screen]>) {
        let mut likelihood = Likelihood::Nothing;
        for frame in self.plan.coarse_frames(piece) {
            let in_section = swept.and_then(|swept| self.text_of(swept, frame));
            let is_in_sweep = self.plan.sweep.binary_search(&frame).is_ok();
            let is_provisional = in_section.is_none() && is_in_sweep;
            let alone = || self.text_of(&self.reader.screens(&Group::of(vec![frame]))?, frame);
            let lines = in_section.or_else(alone);
            self.known.is_swept &= lines.is_some() && !is_provisional;
            let Some(lines) = lines else {
                self.joins_from = None;
                continue;
            };
            let stands_for = frame..=frame;
            likelihood = likelihood.min(self.add(&Sample { frame, stands_for }, &lines));
            self.examined.push(frame..=frame);
        }
        self.known.unfinished.push((piece.clone(), likelihood));
    }

    fn add(&mut self, one: &Sample, lines: &[TextLine]) -> Likelihood {
        let span = span_of(self.plan.index, &one.stands_for);
        (self.known.unread).add(self.plan.index.time_of(one.frame), lines);
        let follows = self.joins_from.replace(span.end).unwrap_or(span.start);
        let frame = one.frame;
        let has_hit = (self.search.as_mut()).is_some_and(|s| s.add(frame, span, follows, lines));
        if self.query.is_none() {
            let lines = lines.to_vec();
            self.known.texts.push(ScreenText { frame, lines });
        }
        let text = Vec::from_iter(lines.iter().map(|line| line.text.clone()));
        let is_new = self.text_before.as_ref() != Some(&text);
        self.known.count += usize::from(is_new);
        let is_coarse = one.stands_for == (one.frame..=one.frame);
        let likelihood = match (has_hit, is_new) {
            (true, _) => Likelihood::Hit,
            _ if is_coarse && self.query.is_some_and(|query| query.has_a_word_in(&text)) => {
                Likelihood::NearMiss
            }
            (_, true) => Likelihood::ChangingText,
            _ => Likelihood::Nothing,
        };
        self.text_before = Some(text);
        likelihood
    }
}
