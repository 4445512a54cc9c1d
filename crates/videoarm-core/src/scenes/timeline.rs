//! Turns the detector's marks into scenes that follow each other.

use std::ops::RangeInclusive;

use serde::Serialize;

use super::detect::mark::{Mark, MarkKind};
use videoarm_geometry::{Point, Rect};

/// Even sampling misses what goes away within this time, so such a change scores higher.
const BRIEF_SECONDS: f64 = 2.0;
/// A highlight or a tooltip is no larger than this. A menu is.
const MAX_HOVER_STRENGTH: f64 = 0.58;
/// What a change leaves behind is marked within this many others.
const MAX_REACH: usize = 8;
/// This much more strength is twice the cells.
const DWARFING_STRENGTH: f64 = 0.1;
const TYPING_PAUSE_SECONDS: f64 = 1.2;
/// A change that took this long to draw was typed.
const MIN_TYPING_SECONDS: f64 = 0.3;
/// A change that began with a cut, and settles this soon after it, is part of the cut.
const CUT_AFTERMATH_SECONDS: f64 = 0.5;
/// Changes that overlap in time, and settle this near each other, draw one picture.
const SAME_PICTURE_SECONDS: f64 = 0.3;

/// How a scene begins.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SceneKind {
    /// It begins where the range does.
    #[default]
    Start,
    /// It begins with a cut, a fade or a dissolve.
    Cut,
    /// It begins with a change to a part of the picture.
    Change,
}

/// Frames `first` to `last` belong to the scene, and `best` shows it.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Scene {
    pub(crate) kind: SceneKind,
    pub(crate) first: u64,
    pub(crate) last: u64,
    pub(crate) best: u64,
    pub(crate) score: f64,
    /// What changed, in the units of the marks.
    pub(crate) area: Option<Rect>,
    /// The first frame with the finished picture.
    pub(crate) settled: u64,
    pub(crate) steps: usize,
    pub(crate) pointer: Option<Point>,
}

/// Scenes that cover `range` with no gap or overlap. `time_of` gives a frame's time in seconds.
pub(crate) fn scenes(
    marks: &[Mark],
    range: RangeInclusive<u64>,
    time_of: &dyn Fn(u64) -> f64,
) -> Vec<Scene> {
    let (first, last) = range.into_inner();
    let mut marks = merged(marks, time_of);
    marks.retain(|mark| mark.settled > first && mark.settled <= last);
    let opening = Mark::at(MarkKind::Cut, first, Rect::of_size(0, 0), 1.0);
    marks.insert(0, opening);

    let mut scenes: Vec<Scene> = Vec::new();
    for (index, mark) in marks.iter().enumerate() {
        let start = scenes.last().map_or(first, |before| before.last + 1);
        if start > last {
            break;
        }
        let next = marks.get(index + 1);
        // A slow change, such as typing, may have begun before this one settled.
        let settled = mark.settled.clamp(start, last);
        let end = next.map_or(last, |next| {
            // What differed before this one settled is surely whole only when it settles itself.
            let is_untimed = next.start <= settled && next.kind != MarkKind::Cut && next.steps == 1;
            let begins = if is_untimed { next.settled } else { next.start };
            begins.saturating_sub(1).clamp(settled, last)
        });
        let (kind, until) = match mark.kind {
            _ if index == 0 => (SceneKind::Start, end),
            MarkKind::Cut => (SceneKind::Cut, end),
            _ => (SceneKind::Change, mark.until.clamp(settled, end)),
        };
        let undone_by = next.filter(|next| {
            next.kind == MarkKind::Revert
                && next.area.overlaps(mark.area)
                && time_of(next.start) - time_of(settled) <= BRIEF_SECONDS
        });
        scenes.push(Scene {
            kind,
            first: start,
            last: end,
            best: (settled + until).div_ceil(2),
            score: score(mark, undone_by),
            area: (kind == SceneKind::Change).then_some(mark.area),
            settled,
            steps: mark.steps,
            // A slow change may have begun during an earlier scene, with the pointer elsewhere.
            pointer: mark.pointer.filter(|_| mark.start == start),
        });
    }
    scenes
}

/// How many of `scenes` stay as they are, whatever marks are added that start after `open_from`
/// seconds. Such a mark can merge with the last few, and each scene ends where the next begins.
pub(super) fn final_count(scenes: &[Scene], open_from: f64, time_of: &dyn Fn(u64) -> f64) -> usize {
    let is_out_of_reach = |scene: &&Scene| time_of(scene.last) < open_from - TYPING_PAUSE_SECONDS;
    let count = scenes.iter().take_while(is_out_of_reach).count();
    count.saturating_sub(1)
}

/// `next` soon takes `mark` away.
fn score(mark: &Mark, next: Option<&Mark>) -> f64 {
    let beside = mark.area.grown(mark.area.height, mark.area.height);
    let is_at_hand = mark.pointer.is_some_and(|at| beside.contains(Rect::at(at)));
    let is_by_hand = is_at_hand && next.is_some_and(|next| next.pointer != mark.pointer);
    let is_brief = !is_by_hand && next.is_some();
    let (least, spread) = match mark.kind {
        MarkKind::Change if is_by_hand && mark.strength < MAX_HOVER_STRENGTH => (0.2, 0.1),
        MarkKind::Cut => (0.5, 0.5),
        MarkKind::Change if is_brief => (0.7, 0.3),
        MarkKind::Change => (0.3, 0.5),
        MarkKind::Revert | MarkKind::Motion | MarkKind::Still => (0.05, 0.2),
    };
    ((least + spread * mark.strength) * 100.0).round() / 100.0
}

/// One mark for each picture, in order: parts that settled together become one, and a cut takes
/// in the changes that it caused.
fn merged(marks: &[Mark], time_of: &dyn Fn(u64) -> f64) -> Vec<Mark> {
    let mut marks = marks.to_vec();
    marks.retain(|mark| mark.kind.begins_scene());
    let order = |mark: &Mark| match mark.kind {
        MarkKind::Cut => (mark.start, 0, mark.settled),
        _ => (mark.settled, 1, mark.start),
    };
    marks.sort_by_key(order);
    let mut merged: Vec<Mark> = Vec::new();
    for mut mark in marks {
        // A codec takes seconds to clear what a fade or a scroll has left behind.
        let is_left_by = |earlier: &Mark| {
            (earlier.start..=earlier.settled).contains(&mark.start)
                && earlier.settled < mark.settled
                && earlier.steps > 2
                && earlier.area.contains(mark.area)
        };
        if mark.kind != MarkKind::Cut
            && mark.steps == 1
            && merged.iter().rev().take(MAX_REACH).any(is_left_by)
        {
            continue;
        }
        if let Some(typed) = merged.pop_if(|before| is_more_typing(before, &mark, time_of)) {
            (mark.start, mark.area) = (typed.start, mark.area.union(typed.area));
            (mark.steps, mark.pointer) = (mark.steps + typed.steps, typed.pointer);
        }
        let belongs = |before: &Mark| match (before.kind, mark.kind) {
            (_, MarkKind::Cut) => mark.start == before.start && before.kind == mark.kind,
            (MarkKind::Cut, _) => {
                mark.settled <= before.settled
                    || mark.start <= before.settled
                        && time_of(mark.settled) - time_of(before.settled) <= CUT_AFTERMATH_SECONDS
            }
            _ => {
                mark.settled == before.settled
                    || mark.settled <= before.until
                        && mark.start <= before.settled
                        && time_of(mark.settled) - time_of(before.settled) <= SAME_PICTURE_SECONDS
            }
        };
        let Some(before) = merged.last_mut().filter(|before| belongs(before)) else {
            merged.push(mark);
            continue;
        };
        before.settled = before.settled.max(mark.settled);
        // A far smaller part that began earlier is a hover or the pointer. The first frames of a
        // fade are too faint for a cut.
        let dwarfs = |a: &Mark, b: &Mark| a.strength - b.strength > DWARFING_STRENGTH;
        let sets_the_start = match before.kind {
            MarkKind::Cut => {
                mark.start < before.start
                    && before.start < before.settled
                    && time_of(before.start) - time_of(mark.start) <= SAME_PICTURE_SECONDS
            }
            _ => dwarfs(&mark, before) || mark.start < before.start && !dwarfs(before, &mark),
        };
        if sets_the_start {
            (before.start, before.pointer) = (mark.start, mark.pointer);
        }
        if before.kind != MarkKind::Cut {
            // What stays outranks what went, as a click's result does the menu that closed.
            if mark.kind == MarkKind::Change {
                before.kind = mark.kind;
            }
            before.strength = before.strength.max(mark.strength);
            before.steps = before.steps.max(mark.steps);
            before.until = before.until.min(mark.until);
            before.area = before.area.union(mark.area);
        }
    }
    merged
}

/// Whether `mark` continues the typing of `before`. Typing within a line moves the rest of it, so
/// the detector reports a change at each short pause.
fn is_more_typing(before: &Mark, mark: &Mark, time_of: &dyn Fn(u64) -> f64) -> bool {
    let (old, new) = (before.area, mark.area);
    (before.kind, mark.kind) == (MarkKind::Change, MarkKind::Change)
        && time_of(before.settled) - time_of(before.start) >= MIN_TYPING_SECONDS
        && time_of(mark.start) - time_of(before.settled) < TYPING_PAUSE_SECONDS
        && old.intersection(new).height * 4 >= old.union(new).height * 3
        && old.width >= 4 * old.height
        && (old.x + old.height..old.right() + old.height).contains(&new.x)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn any_mark() -> impl Strategy<Value = Mark> {
        use MarkKind::*;
        let kind = prop::sample::select(vec![Cut, Change, Revert, Motion, Still]);
        let line_at = |x: usize| Rect::new(x..x + 60, 0..9);
        (kind, 0..200_u64, 0..30_u64, 0..10_u64).prop_map(move |(kind, start, lasts, stays)| Mark {
            settled: start + lasts,
            until: start + lasts + stays,
            ..Mark::at(kind, start, line_at(start as usize), 0.5)
        })
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn final_scenes_are_not_changed_by_later_marks(
            marks in prop::collection::vec(any_mark(), 0..60),
            boundary in 40..200_u64,
        ) {
            let time_of = |frame| frame as f64 / 10.0;
            let known = Vec::from_iter(marks.iter().copied().filter(|m| m.settled < boundary));
            let early = scenes(&known, 0..=240, &time_of);
            let count = final_count(&early, time_of(boundary - 31), &time_of);
            prop_assert_eq!(&early[..count], &scenes(&marks, 0..=240, &time_of)[..count]);
        }

        #[test]
        fn scenes_tile_the_range_and_hold_their_best_frame(
            marks in prop::collection::vec(any_mark(), 0..30),
            first in 0..150_u64,
            length in 0..150_u64,
        ) {
            let scenes = scenes(&marks, first..=first + length, &|frame| frame as f64 / 10.0);
            let mut expected = first;
            for scene in &scenes {
                prop_assert_eq!(scene.first, expected);
                prop_assert!((scene.first..=scene.last).contains(&scene.best));
                expected = scene.last + 1;
            }
            prop_assert_eq!(expected, first + length + 1);
        }
    }
}
