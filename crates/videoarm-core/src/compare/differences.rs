//! Lists what shows in only one take, what changed, and what got slower or faster.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use serde::Serialize;
use videoarm_geometry::Rect;

use super::align::{Alignment, Words, differing_cells};
use super::take::{State, THUMBNAIL_SIDE, Take};
use crate::media::time::Span;
use crate::motion::MotionEvent;
use crate::ocr::TextLine;
use crate::steps::summary;
use crate::text::fold::folded_with_numbers as key_of;

/// A state has found a partner at this likeness.
const MIN_PARTNER_LIKENESS: f64 = 0.6;
/// Takes of which less has a partner are not of one flow.
const MIN_ALIGNED: f64 = 0.35;
/// Nor are those that share less of the text that comes and goes, where each has this many such lines.
const MIN_SHARED_CHANGES: f64 = 0.25;
const MIN_CHANGING_LINES: usize = 6;
/// A picture differs if this many more of its cells do than is usual between the two takes.
const MIN_DIFFERING_CELLS: usize = 8;
/// A wait differs if it does by this many seconds, and by this fraction of the longer.
const MIN_TIMING_SECONDS: f64 = 0.2;
const MIN_TIMING_FRACTION: f64 = 0.35;

/// How two recordings differ.
#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    /// The largest first. None where the two are not of one flow.
    pub differences: Vec<Difference>,
    /// The share of each recording's time whose screen has a partner in the other.
    pub aligned: [f64; 2],
    /// Whether they are recordings of one flow.
    pub is_same_flow: bool,
}

/// How something differs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum DifferenceKind {
    /// It shows only in the first recording.
    OnlyBefore,
    /// It shows only in the second.
    OnlyAfter,
    /// Each shows something else at that point.
    Changed,
    /// A wait is longer in one.
    Timing,
}

/// One thing that differs.
#[derive(Debug, Clone, PartialEq)]
pub struct Difference {
    /// How it differs.
    pub kind: DifferenceKind,
    /// That point of the flow in the first recording and in the second, also where it shows in only one.
    pub sides: [Side; 2],
    /// Where it shows, in the display pixels of the second recording if it shows there.
    pub area: Option<Rect>,
    size: f64,
}

/// One point of the flow in one recording.
#[derive(Debug, Clone, PartialEq)]
pub struct Side {
    /// When it shows.
    pub span: Span,
    /// A frame that shows it.
    pub frame: u64,
    /// The text that differs, or a glitch's description. Empty where only the picture does.
    pub text: String,
    /// The text describes a glitch, and was not on screen.
    pub is_a_glitch: bool,
}

impl Side {
    fn of(state: &State, lines: &[&TextLine]) -> Self {
        Self {
            span: state.span,
            frame: state.frame,
            text: summary(lines),
            is_a_glitch: false,
        }
    }
}

impl Difference {
    /// `sides` has that of take `own` first.
    fn new(
        kind: Option<DifferenceKind>,
        own: usize,
        mut sides: [Side; 2],
        area: Option<Rect>,
        size: f64,
    ) -> Self {
        sides.rotate_left(own);
        let only = [DifferenceKind::OnlyBefore, DifferenceKind::OnlyAfter][own];
        Self {
            kind: kind.unwrap_or(only),
            sides,
            area,
            size,
        }
    }
}

pub(crate) fn differences(before: &Take, after: &Take) -> Comparison {
    let both = Alignment::both([before, after]);
    let is_alike = |one: &Alignment, place: usize| {
        one.likeness[place][one.closest(place)] >= MIN_PARTNER_LIKENESS
    };
    let aligned = both.each_ref().map(|one| {
        let start = Words::of(&one.own.states[0]);
        share_of(one, |place| {
            is_alike(one, place) && has_its_changes(one, &start, place)
        })
    });
    let censuses = both.each_ref().map(census);
    let is_same_flow = both
        .iter()
        .any(|one| share_of(one, |place| is_alike(one, place)) >= MIN_ALIGNED)
        && both
            .iter()
            .zip(&censuses)
            .any(|(one, census)| shares_changes(one, census));
    let mut differences = Vec::new();
    if is_same_flow {
        differences.extend(of_text(&both, &censuses));
        for own in [1, 0] {
            let pictures = of_picture(&both, own, &differences);
            differences.extend(pictures.into_iter().chain(of_glitches(&both[own], own)));
        }
        differences.extend(of_timing(&both));
    }
    differences.sort_by(|a, b| b.size.total_cmp(&a.size));
    Comparison {
        differences,
        aligned,
        is_same_flow,
    }
}

/// The share of a take's time that is in states for which `holds` does.
fn share_of(one: &Alignment, holds: impl Fn(usize) -> bool) -> f64 {
    let seconds = |place: usize| one.own.states[place].span.length();
    let all = 0..one.own.states.len();
    all.clone()
        .filter(|&place| holds(place))
        .map(seconds)
        .sum::<f64>()
        / all.map(seconds).sum::<f64>().max(f64::MIN_POSITIVE)
}

/// Whether the closest state of the other take has half of what this one has gained since the start.
fn has_its_changes(one: &Alignment, start: &Words, place: usize) -> bool {
    let is_gained = |line: &&TextLine| !start.has(&key_of(&line.text));
    let lacking = one
        .missing(place, one.closest(place))
        .iter()
        .copied()
        .filter(is_gained);
    2 * lacking.count() <= one.own.states[place].lines.iter().filter(is_gained).count()
}

/// In how many states each line shows, and whether any state of the other take has it.
type Census = HashMap<String, (usize, bool)>;

fn census(one: &Alignment) -> Census {
    let mut census = Census::new();
    for (place, state) in one.own.states.iter().enumerate() {
        for line in state.lines.iter().unique_by(|line| key_of(&line.text)) {
            let is_shared =
                (0..one.other.states.len()).any(|other| !one.missing(place, other).contains(&line));
            let entry = census.entry(key_of(&line.text)).or_default();
            *entry = (entry.0 + 1, entry.1 || is_shared);
        }
    }
    census
}

/// Two flows in one app share its frame, but not what comes and goes in it.
fn shares_changes(one: &Alignment, census: &Census) -> bool {
    let first: HashSet<_> = one.own.states[0]
        .lines
        .iter()
        .chain(&one.own.states[0].unsure)
        .map(|line| key_of(&line.text))
        .collect();
    let came = census
        .iter()
        .filter(|(letters, _)| !first.contains(*letters))
        .collect_vec();
    let shared = came.iter().filter(|(_, (_, is_shared))| *is_shared).count();
    came.len() < MIN_CHANGING_LINES || shared as f64 >= MIN_SHARED_CHANGES * came.len() as f64
}

/// Each line that a state has and its partner lacks, where that first happens.
fn of_text<'a>(both: &[Alignment<'a>; 2], censuses: &[Census; 2]) -> Vec<Difference> {
    let mut reported: [HashSet<String>; 2] = Default::default();
    let mut differences = Vec::new();
    for own in [1, 0] {
        let one = &both[own];
        for (place, state) in one.own.states.iter().enumerate() {
            let other = one.partners[place];
            let mut fresh = |take: usize, lines: &[&'a TextLine], anchor: Option<&[&TextLine]>| {
                let states = both[take].own.states.len();
                let is_telling = |line: &&&TextLine| {
                    let letters = key_of(&line.text);
                    let (count, is_shared) = censuses[take][&letters];
                    // A larger window shows more of what is always there.
                    let is_at_the_foot = line.area.bottom() * 10 > both[take].own.size.height * 9
                        && both[take].own.states[0].lines.contains(line);
                    let is_backdrop = (!is_shared && count * 10 >= states * 7 || is_at_the_foot)
                        && both[0].own.size != both[1].own.size;
                    // What a toast covers in one take is no difference of its own.
                    let is_opposite = anchor.is_none_or(|anchor| {
                        !is_shared
                            || anchor
                                .iter()
                                .any(|their| line.area.likeness(their.area) > 0.4)
                    });
                    letters.chars().count() > 1
                        && !is_backdrop
                        && is_opposite
                        && reported[take].insert(letters)
                };
                lines.iter().filter(is_telling).copied().collect_vec()
            };
            let mine = fresh(own, one.missing(place, other), None);
            if mine.is_empty() {
                continue;
            }
            let opposite_in = |other: usize| {
                let mut lines = both[1 - own].missing(other, place).to_vec();
                lines.retain(|line| {
                    mine.iter()
                        .any(|their| is_at_same_place(both, 1 - own, line, their))
                });
                (other, lines)
            };
            // The two takes seldom rest in just the same states, so the partner's neighbours count.
            let near = [other, other + 1, other.wrapping_sub(1)]
                .into_iter()
                .filter(|&at| at < one.other.states.len());
            let opposite = near.map(opposite_in).find(|(_, lines)| {
                lines
                    .iter()
                    .any(|line| !censuses[1 - own][&key_of(&line.text)].1)
            });
            let (other, opposite) = opposite.unwrap_or_else(|| opposite_in(other));
            let theirs = fresh(1 - own, &opposite, Some(&mine));
            let weight = |take: usize, lines: &[&TextLine]| -> f64 {
                // What the other take never shows counts more than what it shows at another point.
                let of = |line: &&TextLine| {
                    line.text.chars().count().min(40) as f64
                        * if censuses[take][&key_of(&line.text)].1 {
                            0.3
                        } else {
                            1.0
                        }
                };
                lines.iter().map(of).sum()
            };
            let size = (1.0 + weight(own, &mine) + weight(1 - own, &theirs))
                .ln()
                .min(4.0)
                + 0.5 * state.span.length().min(1.0);
            let sides = [
                Side::of(state, &mine),
                Side::of(&one.other.states[other], &theirs),
            ];
            let shown = if own == 0 && !theirs.is_empty() {
                &theirs
            } else {
                &mine
            };
            let area = shown.iter().map(|line| line.area).reduce(Rect::union);
            differences.push(Difference::new(
                (!theirs.is_empty()).then_some(DifferenceKind::Changed),
                own,
                sides,
                area,
                size,
            ));
        }
    }
    differences
}

/// Whether a line of `take` stands where one of the other take does, or begins as it does.
fn is_at_same_place(both: &[Alignment; 2], take: usize, line: &TextLine, their: &TextLine) -> bool {
    let (own, other) = (both[take].own.size, both[take].other.size);
    let shared = line
        .text
        .chars()
        .zip(their.text.chars())
        .take_while(|(a, b)| a == b)
        .count();
    let near = line.area.grown(line.area.height, 0);
    shared >= 5 || near.overlaps(their.area) || near.rescaled(own, other).overlaps(their.area)
}

/// Each run of states whose picture the other take never has, unless its text has told already.
fn of_picture(both: &[Alignment; 2], own: usize, known: &[Difference]) -> Vec<Difference> {
    let one = &both[own];
    let least_differing = |(state, counts): (&State, &Vec<usize>)| {
        differing_cells(
            state,
            &one.other.states[counts.iter().position_min().unwrap_or(0)],
        )
    };
    let cells = one
        .own
        .states
        .iter()
        .zip(&one.differing)
        .map(least_differing)
        .enumerate()
        .collect_vec();
    // Size and layout make some cells differ in every state.
    let usual = cells
        .iter()
        .map(|(_, cells)| cells.len())
        .min()
        .unwrap_or(0);
    let differs = |(_, cells): &(usize, Vec<Rect>)| cells.len() >= 2 * usual + MIN_DIFFERING_CELLS;
    let difference = |run: &[(usize, Vec<Rect>)]| {
        let (place, cells) = run.iter().max_by_key(|(_, cells)| cells.len())?;
        let state = &one.own.states[*place];
        let span = Span {
            start: one.own.states[run[0].0].span.start,
            end: one.own.states[run[run.len() - 1].0].span.end,
        };
        let area = cells
            .iter()
            .copied()
            .reduce(Rect::union)?
            .rescaled(Rect::of_size(THUMBNAIL_SIDE, THUMBNAIL_SIDE), one.own.size);
        let is_told = |other: &Difference| {
            let side = &other.sides[own];
            side.span.start < span.end
                && side.span.end > span.start
                && other
                    .area
                    .is_some_and(|told| told.grown(told.height, told.height).likeness(area) > 0.15)
        };
        let sides = [
            Side {
                span,
                ..Side::of(state, &[])
            },
            Side::of(&one.other.states[one.closest(*place)], &[]),
        ];
        let size = ((cells.len() - usual) as f64).ln().min(4.5) + 0.5 * span.length().min(1.0);
        (!known.iter().any(is_told)).then(|| {
            Difference::new(
                Some(DifferenceKind::Changed),
                own,
                sides,
                (own == 1)
                    .then_some(area)
                    .or(Some(area.rescaled(one.own.size, one.other.size))),
                size,
            )
        })
    };
    let runs = cells
        .chunk_by(|a, b| differs(a) == differs(b))
        .filter(|run| differs(&run[0]));
    runs.filter_map(difference)
        .unique_by(|one| one.area)
        .collect()
}

/// Each glitch that the other take has nowhere near that place.
fn of_glitches(one: &Alignment, own: usize) -> Vec<Difference> {
    let is_shared = |group: &&Vec<MotionEvent>| {
        let area = group[0].area.rescaled(one.own.size, one.other.size);
        one.other
            .glitches
            .iter()
            .any(|other| other[0].kind == group[0].kind && other[0].area.overlaps(area))
    };
    let difference = |group: &Vec<MotionEvent>| {
        let first = &group[0];
        let place = one
            .own
            .states
            .partition_point(|state| state.frame < *first.frames.start());
        let partner = &one.other.states[one.partners[place.min(one.partners.len() - 1)]];
        let count = if group.len() > 1 {
            format!(", {} times", group.len())
        } else {
            String::new()
        };
        let lines = one.own.flickers.at(*first.frames.start()).iter();
        let words = match &lines
            .filter(|line| first.area.contains(Rect::at(line.area.centre())))
            .collect_vec()[..]
        {
            [] => String::new(),
            lines => format!(", showing \"{}\"", summary(lines)),
        };
        let side = Side {
            span: first.span,
            frame: *first.frames.start(),
            text: format!("{first}{count}{words}"),
            is_a_glitch: true,
        };
        Difference::new(
            None,
            own,
            [side, Side::of(partner, &[])],
            Some(first.area),
            3.5 + (group.len() as f64).ln(),
        )
    };
    one.own
        .glitches
        .iter()
        .filter(|group| !is_shared(group))
        .map(difference)
        .collect()
}

/// Each wait that ends in the same words in both takes, and takes longer in one.
fn of_timing(both: &[Alignment; 2]) -> Vec<Difference> {
    let [before, mut after] = both.each_ref().map(|one| {
        let wait = |(state, next): (&State, &State)| {
            let words = Words::of(state);
            let came = next
                .lines
                .iter()
                .filter(|line| !words.has(&key_of(&line.text)))
                .collect_vec();
            let longest = came
                .iter()
                .map(|line| key_of(&line.text))
                .max_by_key(String::len)?;
            let span = Span {
                start: state.waited_since?.min(state.span.end),
                end: state.span.end,
            };
            Some((
                longest,
                Side {
                    span,
                    ..Side::of(state, &came)
                },
            ))
        };
        one.own
            .states
            .iter()
            .tuple_windows()
            .filter_map(wait)
            .collect_vec()
    });
    let difference = |(words, before): (String, Side)| {
        let is_alike =
            |(other, _): &(String, Side)| other.contains(&words) || words.contains(other);
        let (_, after) = after.remove(after.iter().position(is_alike)?);
        let (first, second) = (before.span.length(), after.span.length());
        let (gap, longer) = ((first - second).abs(), first.max(second));
        let is_clear = gap >= MIN_TIMING_SECONDS.max(MIN_TIMING_FRACTION * longer);
        is_clear.then(|| {
            Difference::new(
                Some(DifferenceKind::Timing),
                0,
                [before, after],
                None,
                2.5 + 1.5 * gap / longer,
            )
        })
    };
    before
        .into_iter()
        .filter_map(difference)
        .unique_by(|one| one.sides[0].text.clone())
        .collect()
}
