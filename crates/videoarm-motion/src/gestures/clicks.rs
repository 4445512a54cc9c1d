//! Decides whether a burst is a click, a late result of the gesture before, or of unknown cause.

use itertools::Itertools;
use videoarm_geometry::{Point, Rect};

use super::bursts::{Burst, area_of, is_control, passing_frame};
use super::gesture::{Effect, Gesture, GestureKind};
use super::hand::{Rest, clear_view, has_new_ring, rest_before, stay_at};
use crate::events::{Event, EventKind};
use crate::measure::{Change, hotspot, is_over};
use crate::stretch::{Stretch, clear_changes};

/// A control shows that it is pressed within this time of the burst's start.
const PRESS_SECONDS: f64 = 0.12;
const MAX_HOLD_SECONDS: f64 = 0.32;
/// After resting this long, the pointer is no sign of a click.
const MAX_REST_SECONDS: f64 = 3.0;
/// What comes later than this is no result, unless a spinner ran meanwhile.
const MAX_RESPONSE_SECONDS: f64 = 4.0;
/// What comes this soon after a gesture is its result, whatever the pointer did.
const PROMPT_SECONDS: f64 = 0.3;
/// A change of unknown cause is a step if it covers this fraction of the picture.
const MIN_UNKNOWN_FRACTION: usize = 60;
/// With nothing at the pointer, a click changes at least this much elsewhere.
const MIN_REMOTE_PIXELS: usize = 14 * 64;
/// A tooltip lies this near the pointer.
const TOOLTIP_REACH: usize = 48;
const MIN_RING_CONTRAST: u8 = 40;
const LABEL_REACH: usize = 160;

/// Adds the burst to `gestures`, which are in order, as a new one or as a result.
pub(super) fn attribute(
    stretch: &Stretch,
    events: &[Event],
    burst: &Burst,
    gestures: &mut Vec<Gesture>,
) {
    let (first, last) = (burst[0].0, burst[burst.len() - 1].0);
    let place = gestures.partition_point(|one| one.first <= first);
    let earlier = place.checked_sub(1).map(|at| &gestures[at]);
    let ended = earlier.map(Gesture::end);
    let since = ended.map_or(f64::MAX, |frame| stretch.seconds(frame, first));
    let was_waiting = events.iter().any(|one| {
        matches!(one.kind, EventKind::Busy | EventKind::Stall)
            && one.first < first
            && (first..=last).contains(&(one.last + 1))
    });
    let is_a_sequel = was_waiting
        || earlier.is_some_and(|one| {
            one.kind != GestureKind::Click && stretch.seconds(one.last, first) <= PROMPT_SECONDS
        });
    // Letting go of what was dragged is no click.
    let is_a_sequel = is_a_sequel
        || earlier
            .is_some_and(|one| one.kind == GestureKind::Drag && since <= 2.0 * PROMPT_SECONDS);
    let is_a_shift = events
        .iter()
        .any(|one| one.kind == EventKind::Shift && one.first == first);
    let click = match stretch.has_pointer() {
        _ if is_a_sequel && !has_new_ring(stretch, first) => None,
        true => by_pointer(
            stretch,
            burst,
            earlier,
            if is_a_shift {
                PROMPT_SECONDS * 2.0
            } else {
                MAX_REST_SECONDS
            },
        ),
        false => by_finger(stretch, burst, earlier),
    };
    let is_surely_a_tooltip = |rest| is_tooltip(stretch, burst, rest) == Some(true);
    if click.is_none()
        && !is_a_sequel
        && since > PROMPT_SECONDS
        && rest_before(stretch, first).is_some_and(is_surely_a_tooltip)
    {
        return;
    }
    let pixels: usize = burst
        .iter()
        .filter(|(_, change)| !change.is_faint)
        .map(|(_, change)| change.pixels)
        .sum();
    let is_awaited = earlier.is_some_and(|one| match one.kind {
        GestureKind::Typing | GestureKind::Command => true,
        GestureKind::Click | GestureKind::Drag => {
            one.effects.iter().all(|effect| effect.is_only_a_press) || since <= 3.0 * PROMPT_SECONDS
        }
        GestureKind::Scroll | GestureKind::Unknown => since <= 2.0 * PROMPT_SECONDS,
    });
    let is_large = pixels * MIN_UNKNOWN_FRACTION >= stretch.size.area()
        && !is_a_shift
        && !is_only_going(burst)
        && !is_control(stretch, area_of(burst));
    let new = click.or_else(|| {
        let is_result = is_a_sequel || is_awaited && since <= MAX_RESPONSE_SECONDS;
        (is_large && !is_result).then(|| Gesture::new(GestureKind::Unknown, first, first))
    });
    let owner = match new {
        Some(new) => {
            gestures.insert(place, new);
            &mut gestures[place]
        }
        None if earlier.is_some() && (was_waiting || since <= MAX_RESPONSE_SECONDS) => {
            &mut gestures[place - 1]
        }
        None => return,
    };
    let control = owner.control.filter(|_| owner.kind == GestureKind::Click);
    let response = response(stretch, burst, control, owner.place);
    owner.effects.push(Effect {
        first: response.unwrap_or(first),
        last,
        passing: passing_frame(stretch, burst),
        area: area_of(burst),
        is_only_a_press: response.is_none(),
    });
}

/// The first frame of the burst that does more than show `control` pressed and released.
fn response(
    stretch: &Stretch,
    burst: &Burst,
    control: Option<Rect>,
    place: Option<Point>,
) -> Option<u64> {
    let is_inside = |change: &Change| {
        control.is_some_and(|area| area.grown(LABEL_REACH / 2, 16).contains(change.area))
    };
    let clear = burst
        .iter()
        .filter(|(_, change)| !change.is_faint || stretch.is_backdrop(change));
    // A switch at the other end of a row is beyond the press too.
    let is_apart = |frame: u64, change: &Change| {
        change.redrawn >= 60
            && !is_release(stretch, frame, change)
            && place.is_some_and(|place| {
                !change
                    .area
                    .grown(TOOLTIP_REACH, TOOLTIP_REACH)
                    .contains(Rect::at(place))
            })
    };
    let beyond = clear
        .clone()
        .find(|(frame, change)| !is_inside(change) || is_apart(*frame, change));
    // A box that gets ticked, or a field that gets the focus, stays so.
    let is_undone = burst.iter().any(|&(frame, change)| {
        is_inside(change) && (is_release(stretch, frame, change) || change.is_round)
    });
    beyond
        .or(clear.clone().find(|_| !is_undone))
        .map(|&(frame, _)| frame)
}

/// Whether it takes back a change as soon as the end of a press does.
fn is_release(stretch: &Stretch, frame: u64, change: &Change) -> bool {
    change
        .undoes()
        .is_some_and(|since| stretch.is_soon(since, frame, MAX_HOLD_SECONDS))
}

/// Whether something only goes away, as a toast does by itself.
pub(super) fn is_only_going(burst: &Burst) -> bool {
    let mut clear = burst
        .iter()
        .filter(|(_, change)| !change.is_faint)
        .peekable();
    clear.peek().is_some() && clear.all(|(_, change)| change.detail[1] < change.detail[0] / 2)
}

fn onset<'a>(stretch: &Stretch, burst: &'a Burst) -> impl Iterator<Item = &'a Change> + Clone {
    let count =
        burst.partition_point(|&(frame, _)| stretch.is_soon(burst[0].0, frame, PRESS_SECONDS));
    burst[..count].iter().map(|&(_, change)| change)
}

/// A pointer that has rested for over `max_rest` seconds needs a press to be taken for the cause.
fn by_pointer(
    stretch: &Stretch,
    burst: &Burst,
    earlier: Option<&Gesture>,
    max_rest: f64,
) -> Option<Gesture> {
    let first = burst[0].0;
    let marked = stay_at(stretch, first).filter(|_| has_new_ring(stretch, first));
    let rest = marked.or_else(|| rest_before(stretch, first))?;
    let is_pressed =
        |change: &&Change| is_control(stretch, change.area) && is_over(rest.image, change.area);
    // A press may show in parts, and a field beside it may lose the focus.
    let pressed = onset(stretch, burst)
        .filter(is_pressed)
        .map(|change| change.area);
    let least = pressed.clone().map(|area| area.width).min().unwrap_or(0);
    let control = pressed
        .filter(|area| area.width <= 3 * least)
        .reduce(Rect::union);
    let clear = burst
        .iter()
        .map(|&(_, change)| change)
        .filter(|change| !change.is_faint || stretch.is_backdrop(change));
    let is_spent = earlier.is_some_and(|one| {
        rest.arrival.is_none_or(|arrival| arrival <= one.first) && one.kind != GestureKind::Scroll
    });
    let is_typing = earlier.is_some_and(|one| one.kind.is_by_keys() && one.last >= first);
    let is_fresh = !is_spent
        && rest
            .arrival
            .is_some_and(|arrival| stretch.seconds(arrival, first) <= max_rest);
    let is_released = burst.iter().any(|&(frame, change)| {
        frame > first && is_release(stretch, frame, change) && is_pressed(&change)
    });
    let pixels: usize = clear.clone().map(|change| change.pixels).sum();
    // A click on its label ticks a box.
    let is_in_row = |change: &Change| {
        change
            .area
            .grown(LABEL_REACH, 0)
            .overlaps(Rect::at(hotspot(rest.image)).grown(0, 4))
    };
    let is_enough = pixels >= MIN_REMOTE_PIXELS || clear.clone().any(is_in_row);
    let has_focus_ring =
        burst[0].1.contrast >= MIN_RING_CONTRAST && stretch.before(first, PRESS_SECONDS).is_empty();
    // What a click opens pushes the content below it, where a wheel moves what is under the pointer.
    let is_scrolled = burst[0].1.is_content_moving()
        && burst[0].1.offset.is_some_and(|step| step.dx == 0)
        && burst[0]
            .1
            .area
            .grown(rest.image.height, 0)
            .contains(rest.image.grown(0, rest.image.height));
    // A pointer that leaves the picture, or a spinner that was taken for one, changes a little in each frame.
    let is_lost = burst.iter().dedup_by(|a, b| a.0 == b.0).count() >= 3
        && burst
            .iter()
            .all(|(_, change)| change.area.width.max(change.area.height) <= 2 * rest.image.height)
        && !is_released;
    // A chart's tooltip, or a link's address in the status bar, comes while the pointer goes on.
    let around = [
        stretch.before(first + 1, PRESS_SECONDS),
        stretch.after(first, PRESS_SECONDS),
    ];
    let is_passing = around
        .iter()
        .all(|some| some.iter().any(|one| one.pointer.is_some()))
        && pixels * 2 * MIN_UNKNOWN_FRACTION < stretch.size.area()
        && !is_released;
    let is_click = match control {
        _ if is_typing => false,
        _ if marked.is_some() => true,
        _ if is_scrolled || is_lost || is_passing => false,
        Some(_) => is_released || is_fresh && (pixels > 0 || has_focus_ring),
        None => {
            is_fresh
                && is_enough
                && is_tooltip(stretch, burst, rest) == Some(false)
                && (!is_only_going(burst) || pixels * MIN_UNKNOWN_FRACTION >= stretch.size.area())
        }
    };
    let not_before = earlier.map_or(0, Gesture::end);
    is_click.then(|| Gesture {
        place: Some(hotspot(rest.image)),
        control: control.or_else(|| hovered(stretch, first, rest)),
        before: clear_view(stretch, first, rest.image, not_before),
        is_doubtful: control.is_none()
            && !clear.clone().any(|change| {
                change
                    .area
                    .grown(TOOLTIP_REACH, TOOLTIP_REACH)
                    .overlaps(rest.image)
            })
            && hovered(stretch, first, rest).is_none(),
        ..Gesture::new(GestureKind::Click, first, first)
    })
}

/// A touch mark, or else a control that changes by itself and so begins the burst.
fn by_finger(stretch: &Stretch, burst: &Burst, earlier: Option<&Gesture>) -> Option<Gesture> {
    let first = burst[0].0;
    let opening = burst
        .iter()
        .take_while(|&&(frame, _)| frame == first)
        .map(|&(_, change)| change);
    let area = opening
        .clone()
        .map(|change| change.area)
        .reduce(Rect::union)?;
    let mark = onset(stretch, burst).find(|change| {
        change.is_round
            && change
                .undoes()
                .is_none_or(|since| since >= first || !is_release(stretch, first, change))
    });
    // A highlight keeps the control's words, where output replaces them.
    let is_highlight = |change: &Change| {
        change.is_faint
            || change.redrawn < 75
            || change.area.width.abs_diff(change.area.height) * 4 < change.area.width
    };
    let is_output = earlier.is_some_and(|one| one.kind == GestureKind::Command);
    // A wide screen with no pointer is worked by its keyboard.
    let is_press = stretch.size.height > stretch.size.width
        && is_control(stretch, area)
        && opening.clone().all(is_highlight)
        && burst[burst.len() - 1].0 > first;
    let touched = mark
        .or(opening.clone().find(|change| !change.is_faint))
        .map_or(area, |change| change.area);
    (!is_output && (mark.is_some() || is_press)).then(|| Gesture {
        place: Some(touched.centre()),
        control: Some(area).filter(|&area| is_control(stretch, area)),
        ..Gesture::new(GestureKind::Click, first, first)
    })
}

/// Whether the burst only shows something small beside the pointer, which goes when the pointer does.
/// `None` where it may, but the pointer never leaves.
fn is_tooltip(stretch: &Stretch, burst: &Burst, rest: Rest) -> Option<bool> {
    let area = area_of(burst);
    let later = stretch.within(burst[burst.len() - 1].0 + 1..=u64::MAX - 1);
    let departure = later.iter().find(|one| {
        one.pointer.is_some()
            && stay_at(stretch, one.frame).is_some_and(|stay| stay.arrival != rest.arrival)
    });
    let goes = |frame: u64| {
        let around = [
            stretch.before(frame + 1, PROMPT_SECONDS),
            stretch.after(frame, 2.0 * PROMPT_SECONDS),
        ];
        around
            .into_iter()
            .flat_map(clear_changes)
            .any(|(at, change)| {
                at > burst[burst.len() - 1].0
                    && change.area.intersection(area).area() * 2 >= area.area()
            })
    };
    let is_like_one = is_control(stretch, area)
        && area.width >= 2 * area.height
        && area
            .grown(TOOLTIP_REACH, TOOLTIP_REACH)
            .overlaps(rest.image);
    if is_like_one {
        departure.map(|one| goes(one.frame))
    } else {
        Some(false)
    }
}

/// The control that lit up as the pointer came to rest on it.
fn hovered(stretch: &Stretch, frame: u64, rest: Rest) -> Option<Rect> {
    let arrival = rest.arrival?;
    let around = stretch
        .before(arrival, PROMPT_SECONDS)
        .iter()
        .chain(stretch.within(arrival..=frame - 1));
    let mut areas = around
        .flat_map(|one| &one.changes)
        .map(|change| change.area);
    areas.rfind(|&area| {
        is_control(stretch, area)
            && area.height >= 12
            && is_over(rest.image, area)
            && !rest.image.grown(8, 8).contains(area)
    })
}
