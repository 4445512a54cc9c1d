//! Names what happened in the measurements of a stretch.
//!
//! ```text
//! changes that were undone ──→ glitches: jump, flicker
//! two cuts in quick succession → flashes: flicker
//! the others → episodes ─┬→ small: busy
//!                        └→ large: travel (move, shift, stall, jump), transition
//! ```

mod busy;
mod episodes;
mod event;
mod flashes;
mod glitches;
mod travel;

pub use event::{Event, EventKind, group};

use crate::stretch::Stretch;

impl Stretch<'_> {
    /// What moved, flickered or ran, in order of time.
    pub fn events(&self) -> Vec<Event> {
        let mut events = glitches::find(self);
        events.extend(flashes::find(self, &events));
        let (small, large) = episodes::find(self, &events);
        events.extend(small.iter().filter_map(|episode| {
            busy::of(self, episode).or_else(|| travel::of_small(self, episode, &large))
        }));
        events.extend(travel::find(self, large));
        events.sort_by_key(|event| (event.first, event.last, event.area.y, event.area.x));
        events
    }
}
