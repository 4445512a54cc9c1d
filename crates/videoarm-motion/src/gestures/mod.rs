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
pub use typing::Typing;

use crate::events::Event;
use crate::stretch::Stretch;

impl Stretch<'_> {
    /// What looks like typing, in order of time. `events` are those of [`Self::events`].
    pub fn typings(&self, events: &[Event]) -> Vec<Typing> {
        typing::find(self, events, &strokes::find(self, events))
    }

    /// Each burst of changes that leaves the screen in a new state, and whether it came by itself,
    /// as the end of a wait does. Hovers, carets and glitches are none.
    pub fn transitions(&self, events: &[Event]) -> Vec<(Effect, bool)> {
        let gestures = self.gestures(events, &[]);
        let transition = |burst: &bursts::Burst| {
            let (first, last) = (burst[0].0, burst[burst.len() - 1].0);
            let is_by_hand = gestures
                .iter()
                .any(|one| one.kind != GestureKind::Unknown && (first..=last).contains(&one.first));
            (
                Effect {
                    first,
                    last,
                    area: bursts::area_of(burst),
                },
                !is_by_hand && !clicks::is_only_going(burst),
            )
        };
        bursts::find(self, events, &[])
            .iter()
            .map(transition)
            .collect()
    }

    /// In order of time. `typed` has those of [`Self::typings`] that the text has confirmed, and
    /// whether each was a command.
    pub fn gestures(&self, events: &[Event], typed: &[(Typing, bool)]) -> Vec<Gesture> {
        let mut gestures = strokes::find(self, events);
        gestures.extend(typed.iter().map(|&(keys, is_command)| {
            Gesture {
                place: Some(keys.area.centre()),
                control: Some(keys.area),
                before: keys.before,
                ..Gesture::new(
                    if is_command {
                        GestureKind::Command
                    } else {
                        GestureKind::Typing
                    },
                    keys.first,
                    keys.entered
                        .filter(|_| is_command)
                        .map_or(keys.last, |(frame, _)| keys.last.max(frame - 1)),
                )
            }
        }));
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
        gestures
    }
}
