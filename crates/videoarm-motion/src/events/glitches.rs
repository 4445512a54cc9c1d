//! Jumps and flickers: changes that a later frame undoes.
//!
//! ```text
//! A A A X X A A     a glitch of two frames
//! A A X A X A A     two glitches: the A between them is none
//! A B C D C B A     a bounce: it was under way before each return
//! ```
//!
//! What a hand causes is none: a hover, a press, the mark of a touch, a caret.

use itertools::Itertools;
use videoarm_geometry::Rect;

use super::event::{Event, EventKind};
use crate::measure::{Change, Measurement, Offset};
use crate::stretch::{Stretch, clear_changes};

/// What was still for this long was at rest.
const REST_SECONDS: f64 = 0.1;
/// Anything smaller is a letter, a hairline or noise.
const MIN_SIDES: (usize, usize) = (24, 10);
const MIN_PIXELS: usize = 8 * 64;
/// A codec can put a few words a pixel out, and no more than this much of the picture.
const MAX_MISPLACED_PIXELS: usize = 60 * 64;
/// Where this many other frames change as much within this time, things return by chance.
const MIN_RESTLESS_FRAMES: usize = 4;
const MAX_SWAY: usize = 3;
const RESTLESS_SECONDS: f64 = 0.7;
const MIN_BLANK_PIXELS: usize = 150 * 64;
const MAX_BLANK_SECONDS: f64 = 0.25;
const MIN_FAINT_CONTRAST: u8 = 28;
/// A press lasts at least this long.
const MIN_PRESS_SECONDS: f64 = 0.075;
/// This many flickers, each this soon after the last, are too quick to be a hand's.
const MIN_RAPID: usize = 3;
const RAPID_SECONDS: f64 = 0.12;

pub(super) fn find(stretch: &Stretch) -> Vec<Event> {
    let mut found = blanks(stretch);
    for measurement in stretch.measurements {
        let undoing = measurement.changes.iter().filter(|change| !change.is_faint);
        let by_start = undoing
            .filter_map(|change| Some((change.undoes?, change)))
            .into_group_map();
        for (first, parts) in by_start.into_iter().sorted_by_key(|(first, _)| *first) {
            let Some(glitch) = judge(stretch, first, measurement.frame, &parts, &found) else {
                continue;
            };
            // A jump that comes back by steps holds shorter ones.
            found.retain(|inner| {
                inner.first < glitch.first
                    || inner.last > glitch.last
                    || !inner.area.overlaps(glitch.area)
            });
            found.push(glitch);
        }
    }
    found.extend(faint(stretch));
    found.sort_by_key(|glitch| glitch.first);
    let is_rapid = |glitch: &Event| {
        let alike = found
            .iter()
            .filter(|other| other.repeats(glitch))
            .collect_vec();
        let mut runs = alike.chunk_by(|a, b| stretch.seconds(a.last + 1, b.first) <= RAPID_SECONDS);
        runs.any(|run| run.len() >= MIN_RAPID && run.contains(&glitch))
    };
    let is_own = |glitch: &&Event| {
        !is_amid_unrest(stretch, glitch, &found)
            && (!is_by_hand(stretch, glitch) || is_rapid(glitch))
    };
    found.iter().filter(is_own).copied().collect()
}

/// Something with detail is wiped and drawn again, though the page may have moved meanwhile.
fn blanks(stretch: &Stretch) -> Vec<Event> {
    let is_swap = |change: &Change, full: usize| {
        let (ink, blank) = (change.detail[full], change.detail[1 - full]);
        change.offset.is_none()
            && !change.is_fading
            && change.pixels >= MIN_BLANK_PIXELS
            && ink >= 6
            && blank <= ink / 6
    };
    let blank = |(first, wipe): (u64, &Change)| {
        let mut later = clear_changes(stretch.after(first, MAX_BLANK_SECONDS));
        let (end, drawn) = later.find(|(_, change)| change.area.likeness(wipe.area) > 0.3)?;
        let mut earlier = clear_changes(stretch.before(first, MAX_BLANK_SECONDS));
        // What has only just come, for the first time, is itself the glitch.
        let is_new = earlier
            .any(|(_, change)| change.area.likeness(wipe.area) > 0.7 && is_swap(change, 1))
            && wipe.undoes.is_some();
        (is_swap(drawn, 1) && drawn.area.likeness(wipe.area) >= 0.75).then_some((
            Event::new(
                EventKind::Flicker,
                first,
                end - 1,
                wipe.area.union(drawn.area),
            ),
            is_new,
        ))
    };
    let mut found: Vec<Event> = Vec::new();
    for (event, is_new) in clear_changes(stretch.measurements)
        .filter(|(_, change)| is_swap(change, 0))
        .filter_map(blank)
    {
        match found.last_mut() {
            Some(last) if last.first == event.first => last.area = last.area.union(event.area),
            Some(last)
                if last.area.overlaps(event.area)
                    && stretch.seconds(last.last, event.first) <= 2.0 * MAX_BLANK_SECONDS =>
            {
                found.push(event)
            }
            _ if is_new => {}
            _ => found.push(event),
        }
    }
    found
}

/// A pale control changes and comes back while all else is still, so that no hover can be the cause.
fn faint(stretch: &Stretch) -> impl Iterator<Item = Event> {
    stretch.measurements.iter().filter_map(|now| {
        let is_distinct = |change: &&Change| {
            change.contrast >= MIN_FAINT_CONTRAST
                && change.pixels >= 3 * MIN_PIXELS
                && 2 * change.pixels >= change.area.area()
        };
        let back = now
            .changes
            .iter()
            .filter(is_distinct)
            .find(|change| change.is_faint)?;
        let first = back.undoes?;
        let all = [
            stretch.before(first, REST_SECONDS),
            stretch.within(first..=now.frame),
            stretch.after(now.frame, REST_SECONDS),
        ];
        let is_own = |one: &Measurement| {
            (first..=now.frame).contains(&one.frame)
                && one.pointer.is_none()
                && one
                    .changes
                    .iter()
                    .all(|change| back.area.grown(8, 8).contains(change.area))
        };
        let is_faint =
            clear_changes(std::slice::from_ref(now)).all(|(_, change)| change.pixels < MIN_PIXELS);
        (is_faint && all.into_iter().flatten().all(is_own))
            .then(|| Event::new(EventKind::Flicker, first, now.frame - 1, back.area))
    })
}

/// The glitch from frame `first` that `parts` of frame `end` undo, if it is one.
fn judge(
    stretch: &Stretch,
    first: u64,
    end: u64,
    parts: &[&Change],
    found: &[Event],
) -> Option<Event> {
    let is_within = |area: Rect| move |(_, change): &(u64, &Change)| change.area.overlaps(area);
    // A line of a scroll, or a cell of a video, returns by chance.
    let is_whole = |part: &&&Change| {
        let around =
            clear_changes(stretch.within(first..=end)).filter(is_within(part.area.grown(8, 8)));
        let is_larger =
            |other: &Change| other.pixels > 3 * part.pixels && other.undoes != Some(first);
        !around
            .filter(|&(frame, _)| frame > first)
            .any(|(_, other)| is_larger(other))
    };
    let parts = parts
        .iter()
        .filter(is_whole)
        .filter(|part| !part.is_like_a_caret())
        .collect_vec();
    let main = parts.first()?;
    let area = parts.iter().map(|part| part.area).reduce(Rect::union)?;
    let pixels: usize = parts.iter().map(|part| part.pixels).sum();

    let steps = clear_changes(stretch.within(first..=end)).filter(is_within(main.area));
    let onset = steps
        .clone()
        .take_while(|&(frame, _)| frame == first)
        .map(|(_, change)| change)
        .collect_vec();
    let onset_pixels: usize = onset.iter().map(|change| change.pixels).sum();
    let offsets = steps
        .clone()
        .dedup_by(|a, b| a.0 == b.0)
        .map(|(_, change)| change.offset)
        .collect_vec();
    let offset = farthest(&offsets);
    let is_abrupt = offset.is_some() || offsets.len() <= 3;
    let Rect { width, height, .. } = main.area;
    let is_slight = width.max(height) < MIN_SIDES.0
        || width.min(height) < MIN_SIDES.1
        || main.pixels < MIN_PIXELS
        || offset.is_some_and(|offset| offset.length() < 2) && pixels < MAX_MISPLACED_PIXELS;
    if is_slight || onset_pixels > 4 * pixels || !is_abrupt {
        return None;
    }

    let ended_at = |frame: u64| {
        found
            .iter()
            .any(|one| one.last + 1 == frame && one.area.overlaps(main.area))
    };
    let is_as_large =
        |change: &Change| match (change.offset, offsets.first().copied().flatten().or(offset)) {
            (Some(earlier), Some(own)) => 3 * earlier.length() >= own.length(),
            _ => 2 * change.pixels >= main.pixels,
        };
    let origin = onset
        .iter()
        .fold(main.area, |all, change| all.union(change.area));
    let mut earlier =
        clear_changes(stretch.before(first, REST_SECONDS)).filter(is_within(origin.grown(8, 8)));
    let ends_a_glitch = |frame| {
        found
            .iter()
            .any(|one| (one.first..=one.last + 1).contains(&frame) && one.area.overlaps(main.area))
    };
    let was_under_way = earlier.any(|(frame, change)| is_as_large(change) && !ends_a_glitch(frame));
    if was_under_way
        || ended_at(first)
        || steps
            .clone()
            .any(|(_, change)| change.is_round && offset.is_none())
    {
        return None;
    }
    let kind = if offset.is_some() {
        EventKind::Jump
    } else {
        EventKind::Flicker
    };
    Some(Event {
        offset: offset.unwrap_or_default(),
        ..Event::new(kind, first, end - 1, area)
    })
}

/// How far from its place the content got, if it moved in the first step or the last.
fn farthest(steps: &[Option<Offset>]) -> Option<Offset> {
    let reach = |steps: &mut dyn Iterator<Item = Option<Offset>>| {
        let places = steps.while_some().scan(Offset::default(), |place, step| {
            *place = *place + step;
            Some(*place)
        });
        places.max_by_key(|place| place.length())
    };
    reach(&mut steps.iter().copied())
        .or_else(|| reach(&mut steps.iter().rev().map(|step| step.map(|step| -step))))
}

/// Whether its place keeps being redrawn anyway, as the last line of a log does.
fn is_amid_unrest(stretch: &Stretch, glitch: &Event, all: &[Event]) -> bool {
    let around = [
        stretch.before(glitch.first, RESTLESS_SECONDS),
        stretch.after(glitch.last + 1, RESTLESS_SECONDS),
    ];
    let is_other = |&(frame, change): &(u64, &Change)| {
        // A hand-held camera, or a speaker, sways by a pixel or two all the time.
        (change.offset.is_none() || (1..=MAX_SWAY).contains(&glitch.offset.length()))
            && 3 * change.area.intersection(glitch.area).area() >= glitch.area.area()
            && !all
                .iter()
                .any(|one| (one.first..=one.last + 1).contains(&frame) && one.repeats(glitch))
    };
    let frames = around
        .into_iter()
        .flat_map(clear_changes)
        .filter(is_other)
        .map(|(frame, _)| frame);
    frames.dedup().count() >= MIN_RESTLESS_FRAMES
}

/// Whether a pointer or a finger explains the flicker.
fn is_by_hand(stretch: &Stretch, glitch: &Event) -> bool {
    let own = || {
        clear_changes(stretch.within(glitch.first..=glitch.first))
            .filter(|(_, change)| change.area.overlaps(glitch.area))
    };
    // A highlight that follows the pointer from row to row seems to move too.
    let is_content =
        glitch.kind == EventKind::Jump && own().any(|(_, change)| change.is_content_moving());
    if is_content || glitch.area.area() * 6 > stretch.size.area() {
        return false;
    }
    let places = (glitch.first - 1..=glitch.last + 1)
        .filter_map(|frame| stretch.pointer_at(frame))
        .collect_vec();
    let seen = stretch
        .within(glitch.first..=glitch.last + 1)
        .iter()
        .filter_map(|one| one.pointer);
    let path = places.iter().copied().chain(seen).reduce(Rect::union);
    // A pointer that is not known yet shows at one place, and then at the next.
    let has_moved_on = stretch.is_small(glitch.area)
        && own().all(|(_, change)| change.detail[1] > change.detail[0])
        && stretch
            .within(glitch.last + 1..=glitch.last + 1)
            .iter()
            .any(|next| {
                let is_twin = |other: Rect| {
                    !other.overlaps(glitch.area)
                        && other.height.abs_diff(glitch.area.height) * 2 < other.height
                        && other.width < 2 * other.height
                };
                next.pointer
                    .into_iter()
                    .chain(next.changes.iter().map(|change| change.area))
                    .any(is_twin)
            });
    let is_a_press = !stretch.has_pointer()
        && stretch.size.height > stretch.size.width
        && glitch.kind == EventKind::Flicker
        && stretch.seconds(glitch.first, glitch.last + 1) >= MIN_PRESS_SECONDS
        && glitch.area.height * 6 <= stretch.size.height
        && own().all(|(_, change)| 2 * u16::from(change.detail[1]) >= u16::from(change.detail[0]));
    // A pointer on its way also opens and closes what lies beside it.
    let reach = if places.iter().all_equal() {
        4
    } else {
        80 * usize::from(glitch.kind == EventKind::Jump) + 4
    };
    path.is_some_and(|path| path.grown(reach, reach).overlaps(glitch.area))
        || has_moved_on
        || is_a_press
}
