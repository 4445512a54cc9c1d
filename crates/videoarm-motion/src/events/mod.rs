//! Names what happened in the measurements of a stretch.
//!
//! ```text
//! detours ──→ glitches: jump, flicker
//! the others → episodes ─┬→ small: busy
//!                        └→ large: travel (move, shift, stall), transition
//! ```

mod busy;
mod causes;
mod episodes;
mod event;
mod glitches;
mod travel;

pub use event::{Event, EventKind, group};

use crate::stretch::Stretch;

impl Stretch<'_> {
    /// What moved, flickered or ran, in order of time.
    pub fn events(&self) -> Vec<Event> {
        let mut events = glitches::find(self);
        let (small, large) = episodes::find(self, &events);
        events.extend(small.iter().filter_map(|episode| {
            busy::of(self, episode).or_else(|| travel::of_small(self, episode, &large))
        }));
        let mut travel = travel::find(self, large);
        travel.retain(|one| {
            one.kind != EventKind::Shift || !causes::is_amid_unrest(self, one, &events)
        });
        events.extend(travel);
        events.sort_by_key(|event| (event.first, event.last, event.area.y, event.area.x));
        events
    }
}
