//! What a hand did, as far as the changes tell it. The words are left to a reader of text.
//!
//! Whatever has a plain cause is explained first: typing, scrolls and drags, hovers, carets and
//! spinners. What is left comes in bursts, and each is a click or follows from an earlier gesture.

mod bursts;
mod clicks;
mod gesture;
mod hand;
mod strokes;
mod typing;

pub use gesture::{Effect, Gesture, GestureKind};
pub use typing::Key;

use std::ops::RangeInclusive;

use videoarm_geometry::Rect;

use crate::events::{Event, EventKind};
use crate::stretch::Stretch;

const MAX_PRESS_SECONDS: f64 = 0.5;

impl Stretch<'_> {
    /// The changes that may be keys, in order of time. `events` are those of [`Self::events`].
    pub fn keys(&self, events: &[Event]) -> Vec<Key> {
        typing::keys(self, events, &strokes::find(self, events))
    }

    /// Each burst of changes that leaves the screen in a new state. If it ends a wait, the frame of
    /// the click or the spinner that began the wait goes with it. Hovers, carets and glitches are none.
    pub fn transitions(&self, events: &[Event]) -> Vec<(Effect, Option<u64>)> {
        let mut clicks = self.gestures(events, &[]);
        clicks.retain(|one| one.kind == GestureKind::Click);
        let transition = |burst: &bursts::Burst| {
            let (first, last) = (burst[0].0, burst[burst.len() - 1].0);
            let spinner = events.iter().find(|one| {
                one.kind == EventKind::Busy && (first..=last).contains(&(one.last + 1))
            });
            let click = clicks
                .iter()
                .find(|click| click.effects.iter().any(|effect| effect.last == last));
            let began = spinner.map(|one| one.first).or(click
                .map(|one| one.first)
                .filter(|_| !clicks::is_only_going(burst)));
            (
                Effect {
                    first,
                    last,
                    passing: bursts::passing_frame(self, burst),
                    area: bursts::area_of(burst),
                    is_only_a_press: false,
                },
                began,
            )
        };
        bursts::find(self, events, &[])
            .iter()
            .map(transition)
            .collect()
    }

    /// Whether anything but the pointer redrew `area` in one of `frames`.
    pub fn has_redrawn(&self, frames: RangeInclusive<u64>, area: Rect) -> bool {
        let mut changes = self
            .within(frames)
            .iter()
            .flat_map(|one| one.changes.iter().map(|change| (one.frame, change)));
        changes.any(|(frame, change)| {
            (!change.is_faint || self.is_backdrop(change))
                && change.area.overlaps(area)
                && !bursts::is_slight(self, frame, change)
        })
    }

    /// In order of time. `typed` has the typing and the commands, which only their text can tell.
    pub fn gestures(&self, events: &[Event], typed: &[Gesture]) -> Vec<Gesture> {
        let mut gestures = strokes::find(self, events);
        gestures.extend_from_slice(typed);
        gestures.sort_by_key(|gesture| gesture.first);
        // A terminal scrolls by itself.
        gestures.dedup_by(|next, last| {
            last.kind == GestureKind::Command
                && next.kind == GestureKind::Scroll
                && next.offset.dy < 0
        });
        for burst in bursts::find(self, events, &gestures) {
            clicks::attribute(self, events, &burst, &mut gestures);
        }
        // A drag begins with a press too.
        gestures.dedup_by(|next, last| {
            let is_its_press = last.kind == GestureKind::Click
                && matches!(next.kind, GestureKind::Drag | GestureKind::Scroll)
                && hand::has_new_ring(self, last.first)
                && self.seconds(last.first, next.first) <= MAX_PRESS_SECONDS;
            if is_its_press {
                std::mem::swap(next, last);
            }
            is_its_press
        });
        gestures
    }
}
