//! Jumps, flickers and shifts: the candidates that the classifier takes, each change in one only.
//!
//! ```text
//! A A X A X A A     two glitches: the A between them is none
//! A A X Y A A A     one glitch, though it comes back by steps
//! ```

use itertools::Itertools;

use super::candidates;
use super::classifier::Classifier;
use super::event::{Event, EventKind};
use super::features;
use crate::stretch::Stretch;

/// A candidate that fails by less than these log odds is a suspect, or a glitch where it repeats one.
const MAX_SHORTFALL: f64 = 2.5;

/// What is nearly taken for a glitch.
#[derive(Debug, Clone, Copy)]
pub struct Suspect {
    /// The glitch that it would be.
    pub event: Event,
    /// The log odds by which it fails.
    pub shortfall: f64,
}

/// In the order of their ends.
pub(super) fn plausible(stretch: &Stretch, classifier: &Classifier) -> Vec<Suspect> {
    let judged = candidates::find(stretch).filter_map(|candidate| {
        let shortfall = -classifier.margin(&features::of(&candidate));
        (shortfall < MAX_SHORTFALL).then(|| Suspect {
            event: candidate.event(),
            shortfall,
        })
    });
    judged.collect()
}

pub(super) fn find(plausible: &[Suspect]) -> Vec<Event> {
    let sure = plausible.iter().filter(|one| one.shortfall < 0.0);
    let is_taken = |event: &Event| {
        let frames = |one: &Event| one.last + 1 - one.first;
        sure.clone().any(|Suspect { event: other, .. }| {
            other.repeats(event) && frames(event) <= 2 * frames(other)
        })
    };
    let (shifts, detours): (Vec<_>, Vec<_>) = (plausible.iter().map(|one| one.event))
        .filter(is_taken)
        .partition(|event| event.kind == EventKind::Shift);
    let mut found = Vec::<Event>::new();
    for glitch in detours.into_iter().chain(shifts) {
        let is_a_part_of = |other: &Event| {
            other.holds(&glitch) && (other.first != glitch.first || glitch.kind == EventKind::Shift)
        };
        if !found.iter().any(is_a_part_of) {
            found.retain(|inner| !glitch.holds(inner));
            found.push(glitch);
        }
    }
    found.into_iter().sorted_by_key(|one| one.first).collect()
}

/// Those that are no part of a glitch among `events`, or of a likelier one. The likeliest come first.
pub(super) fn suspects(mut suspects: Vec<Suspect>, events: &[Event]) -> Vec<Suspect> {
    let mut taken = Vec::from_iter(events.iter().copied().filter(|one| one.kind.is_glitch()));
    suspects.sort_by(|a, b| a.shortfall.total_cmp(&b.shortfall));
    suspects.retain(|Suspect { event, .. }| {
        let is_new = !(taken.iter()).any(|other| other.holds(event) || event.holds(other));
        taken.extend(is_new.then_some(*event));
        is_new
    });
    suspects
}
