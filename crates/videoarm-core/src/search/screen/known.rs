//! Searches all the screen text that has been read so far, and says what is still to be read.
//!
//! It only reads the cache, a run at a time.

use itertools::Itertools;

use super::hits::ScreenSearch;
use super::plan::Plan;
use crate::ocr::{Readings, Run, Sighting, TextLine, Unread, lines_at};
use crate::search::hits::Hit;
use crate::search::matcher::Query;
use crate::track::pieces::{shared, span_of};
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

/// What is known of the screen in a range.
#[derive(Default)]
pub(crate) struct KnownScreens {
    pub(crate) hits: Vec<Hit>,
    /// Where there is no query: the text of the sweep's frames, and every line that was seen.
    pub(crate) texts: Vec<Vec<TextLine>>,
    pub(crate) sightings: Vec<Sighting>,
    /// Whether Chinese and Japanese were read alike, whichever of them was named.
    pub(crate) has_model: bool,
    /// How many frames have a different text from the frame that was read before them.
    pub(crate) count: usize,
    pub(crate) coverage: Coverage,
    pub(crate) unread: Unread,
    /// Whether all the sweep's frames have been read.
    pub(super) is_swept: bool,
    /// The pieces whose frames have not all been followed, in order.
    pub(super) unfinished: Vec<(Frames, Likelihood)>,
}

impl KnownScreens {
    /// A `quick` search uses only the sweep, even where more is known, so that it is always the same.
    pub(super) fn of(plan: &Plan, readings: &Readings, query: Option<&Query>, quick: bool) -> Self {
        let mut gatherer = Gatherer {
            plan,
            readings,
            query,
            search: query.map(ScreenSearch::new),
            known: Self {
                is_swept: true,
                has_model: readings.has_model(),
                ..Self::default()
            },
            examined: Vec::new(),
            section: None,
            text_before: None,
            joins_from: None,
        };
        for piece in &plan.pieces {
            let run = Run::Unbroken {
                frames: plan.window_of(piece),
                known: Vec::new(),
            };
            match (!quick).then(|| readings.get(&run)).flatten() {
                Some(sightings) => gatherer.add_fine(piece, sightings),
                None => gatherer.add_coarse(piece),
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
    readings: &'a Readings<'a>,
    query: Option<&'a Query>,
    search: Option<ScreenSearch<'a>>,
    known: KnownScreens,
    examined: Vec<Frames>,
    /// The frames of the section that was looked up last, and its lines if it has been read.
    section: Option<(Vec<u64>, Option<Vec<Sighting>>)>,
    text_before: Option<Vec<String>>,
    /// When the last frame's stretch ended, unless a frame of the sweep has been left out since.
    joins_from: Option<f64>,
}

impl Gatherer<'_> {
    fn add_fine(&mut self, piece: &Frames, mut sightings: Vec<Sighting>) {
        let (first, last) = shared(piece, &self.plan.range).into_inner();
        sightings.retain(|one| one.first <= last && one.last >= first);
        for one in &mut sightings {
            (one.first, one.last) = (one.first.max(first), one.last.min(last));
            one.seen = one.seen.clamp(one.first, one.last);
        }
        let changes = sightings.iter().flat_map(|one| [one.first, one.last + 1]);
        for (start, end) in changes
            .chain([first, last + 1])
            .sorted()
            .dedup()
            .tuple_windows()
        {
            self.add(start..=end - 1, &lines_at(&sightings, start));
        }
        if self.query.is_none() {
            let text = |frame| lines_at(&sightings, frame);
            self.known
                .texts
                .extend(self.plan.coarse_frames(piece).into_iter().map(text));
            self.known.sightings.extend(sightings);
        }
        self.examined.push(piece.clone());
    }

    /// Adds a piece that only the sweep has covered, where each frame stands only for itself.
    fn add_coarse(&mut self, piece: &Frames) {
        let mut likelihood = Likelihood::Nothing;
        for frame in self.plan.coarse_frames(piece) {
            let Some(lines) = self.lines_of(frame) else {
                self.joins_from = None;
                continue;
            };
            likelihood = likelihood.min(self.add(frame..=frame, &lines));
            self.examined.push(frame..=frame);
            if self.query.is_none() {
                let sighting = |line| Sighting {
                    line,
                    first: frame,
                    last: frame,
                    seen: frame,
                };
                self.known
                    .sightings
                    .extend(lines.iter().cloned().map(sighting));
                self.known.texts.push(lines);
            }
        }
        self.known.unfinished.push((piece.clone(), likelihood));
    }

    /// The lines of a frame as its section has them, or for now as it was read alone.
    fn lines_of(&mut self, frame: u64) -> Option<Vec<TextLine>> {
        let frames = self.plan.run_of(frame);
        self.section.take_if(|(loaded, _)| *loaded != frames);
        let load = || (frames.clone(), self.readings.get(&Run::Separate(frames)));
        if let (_, Some(sightings)) = self.section.get_or_insert_with(load) {
            return Some(lines_at(sightings, frame));
        }
        self.known.is_swept = false;
        Some(lines_at(
            &self.readings.get(&Run::Separate(vec![frame]))?,
            frame,
        ))
    }

    /// Adds a run of frames that all show `lines`.
    fn add(&mut self, frames: Frames, lines: &[TextLine]) -> Likelihood {
        let span = span_of(self.plan.index, &frames);
        self.known.unread.add(span, lines);
        let follows = self.joins_from.replace(span.end).unwrap_or(span.start);
        let frame = frames.start().midpoint(*frames.end());
        let has_hit = (self.search.as_mut()).is_some_and(|s| s.add(frame, span, follows, lines));
        let text = Vec::from_iter(lines.iter().map(|line| line.text.clone()));
        let is_new = self.text_before.as_ref() != Some(&text);
        self.known.count += usize::from(is_new);
        let is_coarse = frames.start() == frames.end();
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
