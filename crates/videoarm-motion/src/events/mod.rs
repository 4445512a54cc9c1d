//! Names what happened in the measurements of a stretch.
//!
//! ```text
//! candidates → features → classifier → glitches: jump, flicker, shift
//! the other changes → episodes ─┬→ small: busy
//!                               └→ large: travel (move, stall), transition
//! ```

mod busy;
mod candidates;
mod classifier;
mod episodes;
mod event;
mod features;
mod glitches;
mod travel;

pub use classifier::Classifier;
pub use event::{Event, EventKind, group};
pub use glitches::Suspect;

use crate::stretch::Stretch;

impl Stretch<'_> {
    /// What moved, flickered or ran, in order of time.
    pub fn events(&self) -> Vec<Event> {
        self.events_by(Classifier::trained())
    }

    /// The same by a classifier that is on trial.
    pub fn events_by(&self, classifier: &Classifier) -> Vec<Event> {
        self.events_with(&glitches::plausible(self, classifier))
    }

    fn events_with(&self, plausible: &[Suspect]) -> Vec<Event> {
        let mut events = glitches::find(plausible);
        let (small, large) = episodes::find(self, &events);
        events.extend(small.iter().filter_map(|episode| {
            busy::of(self, episode).or_else(|| travel::of_small(self, episode, &large))
        }));
        events.extend(travel::find(self, large));
        events.sort_by_key(|event| (event.first, event.last, event.area.y, event.area.x));
        events
    }

    /// [`Self::events`], and what just failed to be one of their glitches, the likeliest first.
    pub fn events_and_suspects(&self) -> (Vec<Event>, Vec<Suspect>) {
        let plausible = glitches::plausible(self, Classifier::trained());
        let events = self.events_with(&plausible);
        let suspects = glitches::suspects(plausible, &events);
        (events, suspects)
    }

    /// All that may be a glitch, each with its features' names and values, to train a classifier on.
    pub fn candidates(&self) -> Vec<(Event, Vec<(&'static str, f64)>)> {
        let described = candidates::find(self).map(|one| (one.event(), features::of(&one)));
        described.collect()
    }
}
