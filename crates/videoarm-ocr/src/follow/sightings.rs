//! Keeps each line's readings and the times at which it showed, and makes the final list of them.

use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use videoarm_geometry::Rect;

use super::cells::SETTLED_SECONDS;
use super::places::Place;
use crate::boxes::are_level;
use crate::line::{Reading, TextLine};

/// A line that is seen again within this time has only moved, or been passed by a pointer.
const MAX_GAP_SECONDS: f64 = 0.7;
/// A pointer or a caret spoils up to this many characters of a line.
const MAX_SPOILED_CHARS: usize = 4;

/// A line, and an unbroken run of frames that show it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    /// What it says, and where it is in frame `seen`.
    pub line: TextLine,
    /// The first frame that shows it.
    pub first: u64,
    /// The last frame that shows it.
    pub last: u64,
    /// One of those, in which it was read or recognised.
    pub seen: u64,
}

/// A line, or some of its words, at one place. Frames are counted among those that were pushed.
struct Stay {
    line: usize,
    area: Rect,
    frames: Range<usize>,
    seen: usize,
    /// For a line that was not yet whole: the frame from which each of its columns was as it is.
    arrivals: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Sightings {
    /// The readings of each line. One that is no text has none.
    votes: Vec<Vec<Reading>>,
    stays: Vec<Stay>,
}

impl Sightings {
    /// Gives the new line's number.
    pub(super) fn add_line(&mut self, reading: Option<Reading>) -> usize {
        self.votes.push(Vec::from_iter(reading));
        self.votes.len() - 1
    }

    pub(super) fn vote(&mut self, line: usize, reading: Reading) {
        self.votes[line].push(reading);
    }

    pub(super) fn count_of_votes(&self, line: usize) -> usize {
        self.votes[line].len()
    }

    /// The reading whose text has the most confidence in all.
    pub(super) fn reading(&self, line: usize) -> Option<&Reading> {
        let votes = &self.votes[line];
        let rank = |reading: &Reading| {
            let agreeing = votes.iter().filter(|other| other.text == reading.text);
            let support: f32 = agreeing.map(|one| one.confidence).sum();
            (!reading.text.is_empty(), support, reading.confidence)
        };
        votes
            .iter()
            .reduce(|best, one| if rank(one) > rank(best) { one } else { best })
    }

    /// Notes that a place showed until just before frame `end`.
    pub(super) fn close(&mut self, place: &Place, end: usize) {
        self.stays.push(Stay {
            line: place.line,
            area: place.area,
            frames: place.first..end,
            seen: place.seen,
            arrivals: Vec::new(),
        });
    }

    /// Notes that `area` of a frame has text that was not read.
    pub(super) fn add_unread(&mut self, area: Rect, frame: usize) {
        let line = self.add_line(Some(Reading {
            text: String::new(),
            confidence: 0.0,
            columns: 0..area.width,
        }));
        self.stays.push(Stay {
            line,
            area,
            frames: frame..frame + 1,
            seen: frame,
            arrivals: Vec::new(),
        });
    }

    /// Notes when each column of a new place came, so that the words which were there before the
    /// rest, as in typing, get their own times.
    pub(super) fn note_arrivals(&mut self, place: &Place, arrivals: Vec<usize>) {
        let earliest = arrivals.iter().copied().min().unwrap_or(place.first);
        self.stays.extend((earliest < place.first).then_some(Stay {
            line: place.line,
            area: place.area,
            frames: earliest..place.first,
            seen: place.seen,
            arrivals,
        }));
    }

    /// In order of their first frames. `frames` and `times` are those that were pushed.
    pub(super) fn finish(self, frames: &[u64], times: &[f64]) -> Vec<Sighting> {
        let mut all = Vec::new();
        for stay in self.stays.iter().filter(|stay| !stay.frames.is_empty()) {
            let Some(line) = self.reading(stay.line).map(|reading| reading.at(stay.area)) else {
                continue;
            };
            match stay.arrivals.is_empty() {
                true => all.push(Sighting {
                    line,
                    first: stay.frames.start as u64,
                    last: stay.frames.end as u64 - 1,
                    seen: stay.seen as u64,
                }),
                false => all.extend(parts(stay, &line, times)),
            }
        }
        all.sort_by_key(|one| (one.first, one.line.area.y, one.line.area.x));
        let mut all = joined(all, times);
        doubt_covered(&mut all, times);
        for one in &mut all {
            let seen = one.seen.clamp(one.first, one.last);
            [one.first, one.last, one.seen] =
                [one.first, one.last, seen].map(|at| frames[at as usize]);
        }
        all
    }
}

/// For each frame in which some words of `line` came, the longest run of words that was there.
fn parts(stay: &Stay, line: &TextLine, times: &[f64]) -> Vec<Sighting> {
    let characters = Vec::from_iter(line.text.chars());
    let column = |at: usize| line.area.x + at * line.area.width / characters.len().max(1);
    let (mut words, mut start) = (Vec::new(), 0);
    for word in characters.chunk_by(|a, b| a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()) {
        // A cell at the end of a word also holds the caret and the next letter.
        let columns = column(start)
            ..column(start + word.len())
                .saturating_sub(4)
                .max(column(start) + 1);
        let arrival = columns
            .filter_map(|x| stay.arrivals.get(x - stay.area.x))
            .max();
        words.extend(
            arrival
                .filter(|_| word != [' '])
                .map(|&frame| (frame, start..start + word.len())),
        );
        start += word.len();
    }
    let frames = words
        .iter()
        .map(|&(frame, _)| frame)
        .chain([stay.frames.end])
        .sorted()
        .dedup();
    let mut frames = Vec::from_iter(frames.filter(|&frame| frame <= stay.frames.end));
    // What grew faster than that is given as of its last step.
    frames.reverse();
    frames.dedup_by(|earlier, later| times[*later] - times[*earlier] < SETTLED_SECONDS);
    let part = |(end, first): (usize, usize)| {
        let runs = words.split(|&(frame, _)| frame > first);
        let runs = runs.filter_map(|run| Some(run.first()?.1.start..run.last()?.1.end));
        let run = runs.max_by_key(Range::len).filter(|run| run.len() > 1)?;
        let columns = column(run.start)..column(run.end);
        Some(Sighting {
            line: TextLine {
                area: Rect::new(columns, line.area.rows()),
                text: characters[run].iter().collect(),
                confidence: line.confidence,
            },
            first: first as u64,
            last: end as u64 - 1,
            seen: end as u64 - 1,
        })
    };
    frames
        .into_iter()
        .tuple_windows()
        .filter_map(part)
        .collect()
}

/// Closes the short gaps in a line's time, and drops the readings that a pointer spoiled.
fn joined(all: Vec<Sighting>, times: &[f64]) -> Vec<Sighting> {
    let mut kept: Vec<Sighting> = Vec::new();
    // The places in `kept` of those that nothing has continued yet, and that still may be.
    let mut open: Vec<usize> = Vec::new();
    let mut predecessors: Vec<Option<usize>> = Vec::new();
    let mut spoiled = Vec::new();
    for one in all {
        let gap = |before: &Sighting| {
            times[one.first as usize] - times[(before.last + 1).min(one.first) as usize]
        };
        open.retain(|&at| gap(&kept[at]) <= MAX_GAP_SECONDS);
        let is_here = |before: &Sighting| {
            before.line.area.overlaps(one.line.area) && are_level(before.line.area, one.line.area)
        };
        let ended = || open.iter().copied().filter(|&at| kept[at].last < one.first);
        let is_replaced = |at: usize| predecessors[at + 1..].contains(&Some(at));
        let same = ended().filter(|&at| kept[at].line.text == one.line.text && !is_replaced(at));
        let distance = |&at: &usize| {
            let (before, now) = (kept[at].line.area, one.line.area);
            (
                before.x.abs_diff(now.x) > now.height,
                before.y.abs_diff(now.y),
            )
        };
        let mut continued = same.min_by_key(distance);
        let last_here = ended()
            .filter(|&at| is_here(&kept[at]))
            .max_by_key(|&at| kept[at].last);
        if continued.is_none() {
            let mut chain = Vec::new();
            for at in std::iter::successors(last_here, |&at| predecessors[at]) {
                if kept[at].line.text == one.line.text {
                    spoiled.append(&mut chain);
                    continued = Some(at);
                }
                if continued.is_some() || !is_spoiled(&kept[at].line, &one.line) {
                    break;
                }
                chain.push(at);
            }
        }
        if let Some(at) = continued {
            open.retain(|other| *other != at && !spoiled.contains(other));
            let before = &mut kept[at];
            if before.line.area.y == one.line.area.y && is_here(before) {
                before.last = one.last;
                before.line.confidence = before.line.confidence.max(one.line.confidence);
                open.push(at);
                continue;
            }
            before.last = one.first - 1;
        }
        open.push(kept.len());
        predecessors.push(last_here.filter(|_| continued.is_none()));
        kept.push(one);
    }
    let kept = kept
        .into_iter()
        .enumerate()
        .filter(|(at, _)| !spoiled.contains(at));
    kept.map(|(_, one)| one).collect()
}

/// Where one reading of a line differs from another, spaces aside.
struct Difference {
    added: Vec<char>,
    hidden: Vec<char>,
    /// How many characters they share before and after that.
    shared: usize,
}

impl Difference {
    fn between(copy: &str, line: &str) -> Self {
        let [mut added, mut hidden] =
            [copy, line].map(|one| Vec::from_iter(one.chars().filter(|&c| c != ' ')));
        let length = added.len();
        for _end in 0..2 {
            while !added.is_empty() && added.last() == hidden.last() {
                added.pop();
                hidden.pop();
            }
            added.reverse();
            hidden.reverse();
        }
        Self {
            shared: length - added.len(),
            added,
            hidden,
        }
    }
}

/// Whether `copy` is `line` with a few characters hidden, or with a few that are in doubt. A line
/// with another number is always another line.
fn is_spoiled(copy: &TextLine, line: &TextLine) -> bool {
    let Difference {
        added,
        hidden,
        shared,
    } = Difference::between(&copy.text, &line.text);
    added.len().max(hidden.len()) <= MAX_SPOILED_CHARS.min(shared)
        && !added.iter().any(char::is_ascii_digit)
        && (copy.is_doubtful()
            || added == ['|']
            || added.is_empty() && hidden.iter().all(|c| c.is_alphabetic()))
}

/// The recognizer is sure of the letters that a pointer or a touch mark leaves to be seen. So a
/// brief reading is put in doubt if it is a line from just before or after, partly covered.
fn doubt_covered(all: &mut [Sighting], times: &[f64]) {
    let time = |frame: u64| times[frame as usize];
    for at in 0..all.len() {
        let (start, end) = (time(all[at].first), time(all[at].last));
        let is_whole = |other: &Sighting| {
            time(other.first) <= end + MAX_GAP_SECONDS
                && time(other.last) >= start - MAX_GAP_SECONDS
                && is_covered(&all[at].line, &other.line)
        };
        if end - start < MAX_GAP_SECONDS && all.iter().any(is_whole) {
            all[at].line.confidence = 0.0;
        }
    }
}

/// Whether `copy` fills the columns of `line` with only some of its letters.
fn is_covered(copy: &TextLine, line: &TextLine) -> bool {
    let slack = line.area.width / line.text.chars().count().max(1) / 2;
    let (ours, theirs) = (copy.area.columns(), line.area.columns());
    if ours
        .start
        .abs_diff(theirs.start)
        .max(ours.end.abs_diff(theirs.end))
        > slack
    {
        return false;
    }
    let [copy, line] = [copy, line].map(|one| one.text.to_lowercase());
    let Difference { added, hidden, .. } = Difference::between(&copy, &line);
    // The letter at either edge of the mark is half seen, and may be read as another.
    added.len() < hidden.len().min(3) && added.iter().chain(&hidden).all(|c| c.is_alphabetic())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_brief_reading_that_lacks_letters_in_the_same_columns_is_doubted() {
        let times = Vec::from_iter((0..60).map(|frame| f64::from(frame) / 10.0));
        let sighting = |text: &str, width, first, last| Sighting {
            line: TextLine {
                area: Rect::of_size(width, 15),
                text: text.to_owned(),
                confidence: 1.0,
            },
            first,
            last,
            seen: first,
        };
        for (text, width, first, last, is_doubted) in [
            ("OPdal 12", 91, 12, 13, true),
            ("O p erd al 12", 91, 12, 13, true),
            ("Open Modal 12", 91, 12, 13, false),
            ("Open Modal 1", 91, 12, 13, false),
            ("Open Menu 12", 91, 12, 13, false),
            ("Modal 12", 56, 12, 13, false),
            ("OPdal 12", 91, 12, 40, false),
            ("OPdal 12", 91, 40, 41, false),
        ] {
            let whole = sighting("Open Modal 12", 91, 0, 10);
            let mut all = [whole, sighting(text, width, first, last)];
            doubt_covered(&mut all, &times);
            let doubted = all.map(|one| one.line.is_doubtful());
            assert_eq!(doubted, [false, is_doubted], "{text} from {first}");
        }
    }
}
