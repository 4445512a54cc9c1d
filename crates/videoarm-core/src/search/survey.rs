//! Searches all the screen text that has been read so far, and says what is still to be read.
//!
//! It only reads the cache, a section at a time.

use super::hits::{Hit, ScreenSearch};
use super::looks::{Look, Plan};
use super::query::Query;
use crate::media::time::Span;
use crate::ocr::{Group, Reader, Screen, TextLine, Unread};
use crate::scenes::coverage::{self, shared, span_of};
use crate::scenes::pieces::Frames;

/// What the sweep showed of a piece, from the likeliest to hold a hit to the least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Promise {
    Hit,
    /// A word of the query.
    NearMiss,
    ChangingText,
    Nothing,
}

/// The lines of one frame.
pub(crate) struct ScreenText {
    pub frame: u64,
    pub lines: Vec<TextLine>,
}

/// What is known of the screen in a range.
#[derive(Default)]
pub(super) struct Survey {
    pub hits: Vec<Hit>,
    /// Kept only where there is no query.
    pub texts: Vec<ScreenText>,
    /// How many times the text was another than in the frame read before.
    pub screens: usize,
    pub max_gap_seconds: f64,
    pub unread: Unread,
    /// The stretches in which every frame was examined.
    pub examined: Vec<Span>,
    /// Whether all the sweep's frames have been read.
    pub is_swept: bool,
    /// The pieces whose scenes have not all been read, in order.
    pub unfinished: Vec<(Frames, Promise)>,
}

impl Survey {
    /// A `quick` one uses only the sweep, even where more is known, so that it is always the same.
    pub fn of(plan: &Plan, reader: &Reader, query: Option<&Query>, quick: bool) -> Self {
        let mut surveyor = Surveyor {
            plan,
            reader,
            query,
            search: query.map(ScreenSearch::new),
            survey: Self {
                is_swept: true,
                ..Self::default()
            },
            examined: Vec::new(),
            text_before: None,
            joins_from: None,
        };
        for section in &plan.sections {
            let swept = reader.screens(&section.group);
            surveyor.survey.is_swept &= swept.is_some();
            for piece in &section.pieces {
                let fine = swept.as_deref().filter(|_| !quick);
                match fine.and_then(|swept| surveyor.fine_texts(piece, swept)) {
                    Some(texts) => surveyor.add_fine(piece, texts),
                    None => surveyor.add_coarse(piece, swept.as_deref()),
                }
            }
        }
        Self {
            hits: (surveyor.search.map(ScreenSearch::finish)).unwrap_or_default(),
            max_gap_seconds: coverage::max_gap_seconds(plan.index, &plan.range, surveyor.examined),
            ..surveyor.survey
        }
    }
}

struct Surveyor<'a> {
    plan: &'a Plan<'a>,
    reader: &'a Reader<'a>,
    query: Option<&'a Query>,
    search: Option<ScreenSearch<'a>>,
    survey: Survey,
    examined: Vec<Frames>,
    text_before: Option<Vec<String>>,
    /// When the last look ended, unless a frame of the sweep has been left out since.
    joins_from: Option<f64>,
}

impl Surveyor<'_> {
    fn text_of(&self, screens: &[Screen], frame: u64) -> Option<Vec<TextLine>> {
        (self.reader).text(screens.iter().find(|screen| screen.frame == frame)?)
    }

    /// `None` unless all of the piece has been read.
    fn fine_texts(&self, piece: &Frames, swept: &[Screen]) -> Option<Vec<(Look, Vec<TextLine>)>> {
        let fine = self.plan.fine_looks(piece, swept)?;
        let mut screens = Vec::new();
        for wanted in &fine.wanted {
            screens.extend(self.reader.screens(&wanted.group)?);
        }
        let with_text = |look: Look| {
            let text = self.text_of(&screens, look.frame);
            let text = text.or_else(|| self.text_of(swept, look.frame))?;
            Some((look, text))
        };
        fine.looks.into_iter().map(with_text).collect()
    }

    fn add_fine(&mut self, piece: &Frames, texts: Vec<(Look, Vec<TextLine>)>) {
        for (look, lines) in texts {
            self.add(&look, &lines);
        }
        let frames = shared(piece, &self.plan.range);
        let span = span_of(self.plan.index, &frames);
        match self.survey.examined.last_mut() {
            Some(before) if before.end >= span.start => before.end = span.end,
            _ => self.survey.examined.push(span),
        }
        self.examined.push(frames);
    }

    /// Each frame stands only for itself.
    fn add_coarse(&mut self, piece: &Frames, swept: Option<&[Screen]>) {
        let mut promise = Promise::Nothing;
        for frame in self.plan.coarse_frames(piece) {
            let in_section = swept.and_then(|swept| self.text_of(swept, frame));
            let is_in_sweep = self.plan.sweep.binary_search(&frame).is_ok();
            let is_provisional = in_section.is_none() && is_in_sweep;
            let alone = || self.text_of(&self.reader.screens(&Group::of(vec![frame]))?, frame);
            let lines = in_section.or_else(alone);
            self.survey.is_swept &= lines.is_some() && !is_provisional;
            let Some(lines) = lines else {
                self.joins_from = None;
                continue;
            };
            let stands_for = frame..=frame;
            promise = promise.min(self.add(&Look { frame, stands_for }, &lines));
            self.examined.push(frame..=frame);
        }
        self.survey.unfinished.push((piece.clone(), promise));
    }

    fn add(&mut self, look: &Look, lines: &[TextLine]) -> Promise {
        let span = span_of(self.plan.index, &look.stands_for);
        (self.survey.unread).add(self.plan.index.time_of(look.frame), lines);
        let follows = self.joins_from.replace(span.end).unwrap_or(span.start);
        let frame = look.frame;
        let has_hit = (self.search.as_mut()).is_some_and(|s| s.add(frame, span, follows, lines));
        if self.query.is_none() {
            let lines = lines.to_vec();
            self.survey.texts.push(ScreenText { frame, lines });
        }
        let text = Vec::from_iter(lines.iter().map(|line| line.text.clone()));
        let is_new = self.text_before.as_ref() != Some(&text);
        self.survey.screens += usize::from(is_new);
        let is_coarse = look.stands_for == (look.frame..=look.frame);
        let promise = match (has_hit, is_new) {
            (true, _) => Promise::Hit,
            _ if is_coarse && self.query.is_some_and(|query| query.has_a_word_in(&text)) => {
                Promise::NearMiss
            }
            (_, true) => Promise::ChangingText,
            _ => Promise::Nothing,
        };
        self.text_before = Some(text);
        promise
    }
}
