//! The changes that nothing explains yet, in bursts.

use itertools::Itertools;
use videoarm_geometry::Rect;

use super::gesture::Gesture;
use super::hand::{has_new_ring, stay_at};
use crate::events::{Event, EventKind};
use crate::measure::{Change, is_over};
use crate::stretch::Stretch;

/// A burst is over after this long without a change.
const MAX_GAP_SECONDS: f64 = 0.28;
/// A highlight follows the pointer within this time, its fade included.
const HOVER_SECONDS: f64 = 0.12;
/// Less than this is a crumb that the pointer or the codec left.
const MIN_PIXELS: usize = 3 * 64;

/// Changes in quick succession, each with its frame. Never empty.
pub(super) type Burst<'a> = Vec<(u64, &'a Change)>;

pub(super) fn area_of(burst: &Burst) -> Rect {
    burst
        .iter()
        .fold(burst[0].1.area, |all, (_, change)| all.union(change.area))
}

/// The last frame of the longest pause in the burst, unless that is only a step of an animation.
pub(super) fn passing_frame(stretch: &Stretch, burst: &Burst) -> Option<u64> {
    let stays = burst
        .windows(2)
        .map(|two| (two[1].0, stretch.seconds(two[0].0, two[1].0)));
    let (next, seconds) = stays.max_by(|a, b| a.1.total_cmp(&b.1))?;
    (seconds > MAX_GAP_SECONDS / 2.0).then(|| next - 1)
}

/// Whether `area` could be one button, field, row or pair of rows.
pub(super) fn is_control(stretch: &Stretch, area: Rect) -> bool {
    area.height <= (stretch.size.height / 7).max(64)
}

pub(super) fn find<'a>(
    stretch: &Stretch<'a>,
    events: &[Event],
    gestures: &[Gesture],
) -> Vec<Burst<'a>> {
    let is_explained = |frame: u64, change: &Change| {
        let is_own = |one: &Gesture| {
            (one.first..=one.last).contains(&frame)
                && (!one.kind.is_by_keys()
                    || one
                        .control
                        .is_some_and(|line| line.grown(line.height, 0).contains(change.area)))
        };
        let is_running = |one: &Event| {
            let frames = match one.kind {
                EventKind::Busy => one.first + 1..=one.last,
                EventKind::Jump | EventKind::Flicker => one.first..=one.last + 1,
                _ => return false,
            };
            frames.contains(&frame) && one.area.grown(8, 8).contains(change.area)
        };
        gestures.iter().any(is_own) || events.iter().any(is_running)
    };
    let all = stretch
        .measurements
        .iter()
        .flat_map(|one| one.changes.iter().map(|change| (one.frame, change)));
    let left = all.filter(|&(frame, change)| {
        !is_slight(stretch, frame, change)
            && (has_new_ring(stretch, frame)
                || !is_explained(frame, change) && !is_hover(stretch, frame, change))
    });
    let left = left.collect_vec();
    // A press at a new place is a new burst, even while the last one's animation runs.
    let stay = |frame: u64| stay_at(stretch, frame).and_then(|rest| rest.arrival);
    let goes_on = |a: &(u64, &Change), b: &(u64, &Change)| {
        let is_quick = stretch.seconds(a.0, b.0) <= MAX_GAP_SECONDS / 2.0;
        (a.0 == b.0 || !has_new_ring(stretch, b.0))
            && (is_quick || stretch.seconds(a.0, b.0) <= MAX_GAP_SECONDS && stay(a.0) == stay(b.0))
    };
    left.chunk_by(goes_on).map(<[_]>::to_vec).collect()
}

/// Whether it is a caret, a hairline, the pointer's own flutter or a faint patch of no account.
pub(super) fn is_slight(stretch: &Stretch, frame: u64, change: &Change) -> bool {
    let (area, pointer) = (change.area, stretch.pointer_at(frame));
    let is_at_hand = is_control(stretch, area) && pointer.is_none_or(|image| is_over(image, area));
    change.pixels < MIN_PIXELS
        || area.width.min(area.height) < 8
        || area.width * 3 < area.height && area.width < 20
        || change.is_like_a_caret() && change.pixels <= 2 * MIN_PIXELS
        || pointer.is_some_and(|image| image.grown(4, 4).contains(area))
        || change.is_faint
            && !stretch.is_backdrop(change)
            && (!is_at_hand || change.pixels < 4 * MIN_PIXELS || change.pixels * 4 < area.area())
}

/// Whether the pointer has just entered or left the control that changed.
fn is_hover(stretch: &Stretch, frame: u64, change: &Change) -> bool {
    let recent = stretch.before(frame + 1, HOVER_SECONDS + stretch.seconds(frame, frame + 1));
    let Some(moved) = recent.iter().find(|one| one.pointer.is_some()) else {
        return false;
    };
    let path = stretch
        .pointer_at(moved.frame.saturating_sub(1))
        .into_iter()
        .chain(recent.iter().filter_map(|one| one.pointer));
    let (over, whole) = (
        path.clone().map(|image| is_over(image, change.area)),
        path.reduce(Rect::union),
    );
    let is_brushed = whole.is_some_and(|whole| whole.grown(16, 16).overlaps(change.area));
    let has_travelled = stay_at(stretch, frame)
        .and_then(|rest| rest.arrival)
        .is_some_and(|arrival| arrival >= moved.frame);
    let is_creeping = stretch
        .within(frame.saturating_sub(1)..=frame + 1)
        .iter()
        .filter(|one| one.pointer.is_some())
        .count()
        == 3;
    // A fast pointer leaves one row and enters another far from it.
    let swept = whole.map_or(0, |whole| whole.height);
    is_control(
        stretch,
        Rect {
            height: change.area.height.saturating_sub(swept),
            ..change.area
        },
    ) && is_brushed
        && (has_travelled || is_creeping || !over.into_iter().all_equal())
}
