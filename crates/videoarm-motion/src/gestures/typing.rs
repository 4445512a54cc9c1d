//! Lines that grow letter by letter.
//!
//! A run begins with a change of a letter's size that comes alone, and goes on with changes about
//! where the last one ended. It ends when its field loses the focus, or its line is scrolled away.

use itertools::Itertools;
use videoarm_geometry::Rect;

use super::gesture::Gesture;
use crate::events::{Event, EventKind};
use crate::measure::{Change, Measurement, hotspot};
use crate::stretch::{Stretch, clear_changes};

/// The heights of a letter, from the x-height of small type to a caret on a Retina screen.
const HEIGHTS: std::ops::RangeInclusive<usize> = 5..=56;
const MIN_CONTRAST: u8 = 70;
const MAX_PAUSE_SECONDS: f64 = 2.5;
/// The first key may have been drawn this long before, with something larger.
const MAX_LEAD_SECONDS: f64 = 1.2;
/// A frame with more changes than this is a step of an animation.
const MAX_CHANGES: usize = 5;
const SLIDE_TAIL_SECONDS: f64 = 0.15;

/// What looks like typing. Only the text can confirm it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Typing {
    /// The frame of the first key.
    pub first: u64,
    /// The frame of the last key.
    pub last: u64,
    /// What the keys drew.
    pub area: Rect,
    /// How many keys went on past the one before.
    pub advances: usize,
    /// A caret blinks beside it.
    pub is_in_text: bool,
    /// A frame that shows the line before any key.
    pub before: u64,
    /// The frame that next changed the line. It most likely took the caret away.
    pub next: u64,
    /// The frame that first drew something below the line, and how far that scrolled the line.
    pub entered: Option<(u64, i32)>,
    /// Whole lines came below it then, as in a terminal, and no pointer is at work.
    pub has_output: bool,
}

/// Each key's frame and what it drew. Never empty.
struct Run(Vec<(u64, Rect)>);

impl Run {
    fn last(&self) -> (u64, Rect) {
        self.0[self.0.len() - 1]
    }

    fn area(&self) -> Rect {
        self.0.iter().fold(self.0[0].1, |all, key| all.union(key.1))
    }

    /// The height of its line, as far as its keys tell.
    fn em(&self) -> usize {
        self.area().height.max(12)
    }

    /// Whether a change in `area` is on its line, and about where the caret is.
    fn goes_on_in(&self, area: Rect) -> bool {
        let (line, em) = (self.area(), self.em());
        let shared = line
            .bottom()
            .min(area.bottom())
            .saturating_sub(line.y.max(area.y));
        shared * 2 > line.height.min(area.height)
            && line.union(area).height * 2 <= 3 * em + 4
            && (line.x.saturating_sub(em)..=line.right() + 5 * em).contains(&area.x)
    }

    /// Whether its field is redrawn, or its line is scrolled or cleared away.
    fn is_ended_by(&self, change: &Change) -> bool {
        let (line, em, area) = (self.area(), self.em(), change.area);
        let is_around = area.height * 10 >= 13 * em && area.width >= 4 * em && area.x <= line.x + 2;
        is_around
            && area.overlaps(self.last().1)
            && (!change.is_faint || change.contrast >= MIN_CONTRAST / 2)
    }
}

/// Each run of keys, in order. `others` and `events` explain what changes during them.
pub(super) fn find(stretch: &Stretch, events: &[Event], others: &[Gesture]) -> Vec<Typing> {
    let is_explained = |frame: u64, area: Rect| {
        let is_moving = |event: &Event| matches!(event.kind, EventKind::Busy | EventKind::Move);
        others
            .iter()
            .any(|one| (one.first..=one.last).contains(&frame))
            || events.iter().any(|one| {
                // The last steps of a slide are too small to count as part of it.
                let is_then = frame >= one.first
                    && (frame <= one.last
                        || one.last > one.first + 3
                            && stretch.seconds(one.last, frame) <= SLIDE_TAIL_SECONDS);
                is_moving(one) && is_then && one.area.overlaps(area)
            })
    };
    let (mut open, mut closed) = (Vec::<Run>::new(), Vec::new());
    for now in stretch.measurements {
        let is_over = |run: &mut Run| {
            let (last, has_left) = (
                run.last().0,
                stretch.pointer_at(run.last().0) != stretch.pointer_at(now.frame),
            );
            stretch.seconds(last, now.frame)
                > if has_left {
                    MAX_PAUSE_SECONDS / 3.0
                } else {
                    MAX_PAUSE_SECONDS
                }
                || now.changes.iter().any(|change| run.is_ended_by(change))
        };
        closed.extend(
            open.extract_if(.., is_over)
                .map(|run| (run, Some(now.frame))),
        );
        let keys = now
            .changes
            .iter()
            .filter(|change| is_key(stretch, now, change));
        // A block caret with its letter may be taken for a pointer.
        let caret = now.pointer.filter(|_| !stretch.has_pointer());
        let keys = keys
            .map(|change| change.area)
            .chain(caret)
            .filter(|&area| !is_explained(now.frame, area));
        for key in keys.sorted_by_key(|area| area.x) {
            match open.iter_mut().find(|run| run.goes_on_in(key)) {
                Some(run) => run.0.push((now.frame, key)),
                None if is_alone(stretch, now, key) => open.push(Run(vec![(now.frame, key)])),
                None => {}
            }
        }
    }
    closed.extend(open.into_iter().map(|run| (run, None)));
    let typings = closed
        .iter()
        .filter_map(|(run, end)| typing(stretch, run, *end));
    typings.sorted_by_key(|one| one.first).collect()
}

fn is_key(stretch: &Stretch, now: &Measurement, change: &Change) -> bool {
    let area = change.area;
    let has_moved = stretch
        .before(now.frame + 1, 0.2)
        .iter()
        .any(|one| one.pointer.is_some());
    // The pointer is missed in a frame now and then, and a recorder may draw a ring around it.
    let is_pointer = |image: Rect| {
        has_moved
            && image.grown(image.height, image.height).contains(area)
            && area.height * 3 >= image.height * 2
            || area.contains(Rect::at(hotspot(image))) && area.height > image.height
    };
    let is_blink = area.width * 4 < area.height;
    HEIGHTS.contains(&area.height)
        && change.contrast >= MIN_CONTRAST
        && change.redrawn >= 50
        && change.offset.is_none_or(|step| step.dy == 0)
        && !(is_blink
            || change.is_round && area.height > 24
            || stretch.pointer_at(now.frame).is_some_and(is_pointer))
}

/// Whether the key is neither part of an animation nor the caret of a field that gets the focus.
fn is_alone(stretch: &Stretch, now: &Measurement, key: Rect) -> bool {
    let is_field = |change: &Change| {
        change.area.width > 8 * key.height
            && change.area.overlaps(key.grown(key.height, 0))
            && change.area.height > key.height
    };
    let is_in_row = |change: &&Change| {
        change.area.overlaps(key.grown(stretch.size.width, 0)) && change.area.width > 2 * key.height
    };
    // A command from the shell's history comes all at once, after its prompt.
    let is_recalled = !stretch.has_pointer() && key.x >= 4 * key.height;
    (key.width <= 3 * key.height.max(10) || is_recalled)
        && now.changes.iter().filter(|change| !change.is_faint).count() <= MAX_CHANGES
        && now
            .changes
            .iter()
            .filter(is_in_row)
            .all(|change| change.area == key)
        && !now
            .changes
            .iter()
            .any(|change| is_field(change) || !change.is_faint && stretch.is_backdrop(change))
}

fn typing(stretch: &Stretch, run: &Run, end: Option<u64>) -> Option<Typing> {
    // A block caret that blinks is no key.
    let blinks = |&&(frame, area): &&(u64, Rect)| {
        let is_same = |&&(other, again): &&(u64, Rect)| {
            again.likeness(area) > 0.8 && stretch.seconds(other, frame).abs() > 0.3
        };
        area.width < area.height && run.0.iter().any(|key| is_same(&key))
    };
    let mut keys = run.0.iter().filter(|key| !blinks(key)).collect_vec();
    if matches!(keys[..], [(_, caret), (_, key), ..] if caret.width < caret.height && key.grown(1, 1).contains(*caret))
    {
        keys.remove(0);
    }
    let (line, em, last) = (run.area(), run.em(), keys.last()?.0);
    let is_below = |(_, change): &(u64, &Change)| {
        let is_output =
            change.area.bottom() > line.bottom() + em / 2 && change.area.y < line.bottom() + 3 * em;
        (is_output || change.offset.is_some_and(|step| step.dy < 0)) && change.area.x <= line.x + 2
    };
    let later = stretch.within(last..=end.unwrap_or(u64::MAX - 1));
    let entered = clear_changes(later).find(is_below);
    let has_output = entered.is_some_and(|(frame, _)| {
        let mut below = clear_changes(stretch.after(frame, MAX_PAUSE_SECONDS))
            .chain(entered)
            .filter(is_below);
        !stretch.has_pointer()
            && stretch.size.width > stretch.size.height
            && below.any(|(_, change)| change.area.width >= 4 * em)
    });
    // What is drawn at a terminal's left edge is its prompt.
    if let Some((_, output)) = entered.filter(|_| has_output) {
        let opening = keys
            .iter()
            .take_while(|key| key.1.x <= output.area.x + em / 2)
            .count();
        keys.drain(..opening);
    }
    let advances = keys
        .iter()
        .tuple_windows()
        .filter(|(a, b)| b.0 > a.0 && b.1.right() > a.1.right() + 1)
        .count();
    let &&(first, start) = keys.first()?;
    // A clock or a counter changes again and again on the spot.
    if advances * 4 + 2 < keys.len() {
        return None;
    }
    let is_caret = |(_, change): (u64, &Change)| {
        change.area.width * 4 < change.area.height
            && change.area.overlaps(start.grown(start.height, 0))
    };
    let around = [
        stretch.before(first, MAX_LEAD_SECONDS),
        stretch.after(last, MAX_LEAD_SECONDS),
    ];
    let is_in_text = around.into_iter().flat_map(clear_changes).any(is_caret);
    // The first key also takes a placeholder away, or brings a hint.
    let is_lead = |(_, change): &(u64, &Change)| {
        let Rect { x, width, .. } = change.area;
        change.area.overlaps(start.grown(start.height, 0))
            && x + 4 * run.em() >= start.x
            && width > start.width
    };
    let lead = clear_changes(stretch.before(first, MAX_LEAD_SECONDS))
        .filter(is_lead)
        .last();
    let line = keys.iter().fold(start, |all, key| all.union(key.1));
    let mut at_caret = clear_changes(later)
        .filter(|&(frame, change)| frame > last && change.area.overlaps(line.grown(run.em(), 0)));
    Some(Typing {
        first,
        last,
        area: line,
        advances,
        is_in_text,
        next: at_caret.next().map_or(last, |(frame, _)| frame),
        before: lead.map_or(first, |(frame, _)| frame).saturating_sub(1),
        entered: entered
            .map(|(frame, change)| (frame, change.offset.map_or(0, |step| step.dy.min(0)))),
        has_output,
    })
}
