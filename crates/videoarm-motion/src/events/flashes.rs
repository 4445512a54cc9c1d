//! A wrong or blank screen that shows for a moment between two different ones.

use itertools::Itertools;
use videoarm_geometry::Rect;

use super::event::{Event, EventKind};
use crate::measure::Measurement;
use crate::stretch::{Stretch, clear_changes};

const MAX_SECONDS: f64 = 0.25;
/// The screens before and after stand at least this long, or it is an animation.
const MIN_STILL_SECONDS: f64 = 0.3;

/// A frame that redrew much of the screen.
struct Cut {
    frame: u64,
    area: Rect,
    pixels: usize,
    /// The sums of the gradients that it took away and that it drew.
    detail: [usize; 2],
    /// It is a step of a slide or a fade.
    is_gradual: bool,
}

/// Those flashes that are not among `known`.
pub(super) fn find(stretch: &Stretch, known: &[Event]) -> Vec<Event> {
    let cut = |one: &Measurement| {
        let changes = clear_changes(std::slice::from_ref(one)).map(|(_, change)| change);
        let cut = Cut {
            frame: one.frame,
            area: changes
                .clone()
                .map(|change| change.area)
                .reduce(Rect::union)?,
            pixels: changes.clone().map(|change| change.pixels).sum(),
            detail: [0, 1].map(|at| {
                changes
                    .clone()
                    .map(|change| change.pixels * usize::from(change.detail[at]))
                    .sum()
            }),
            is_gradual: changes
                .take(2)
                .any(|change| change.offset.is_some() || change.is_fading),
        };
        (cut.pixels * 50 >= stretch.size.area()).then_some(cut)
    };
    let cuts = stretch.measurements.iter().filter_map(cut).collect_vec();
    let flash = |run: &[Cut]| {
        let [on, off] = run else { return None };
        let is_replaced = 10 * off.pixels >= 7 * on.pixels && 2 * off.detail[0] >= on.detail[1];
        // A page that is drawn in two goes keeps what the first drew.
        let is_blank = 8 * on.detail[1] < on.detail[0].min(off.detail[1]);
        let is_flash = (is_replaced || is_blank)
            && !(on.is_gradual || off.is_gradual)
            && stretch.seconds(on.frame, off.frame) <= MAX_SECONDS
            && on.area.likeness(off.area) >= 0.7
            && on.area.area() * 4 >= stretch.size.area()
            && !known
                .iter()
                .any(|one| one.first <= off.frame && one.last + 1 >= on.frame);
        is_flash.then(|| {
            Event::new(
                EventKind::Flicker,
                on.frame,
                off.frame - 1,
                on.area.union(off.area),
            )
        })
    };
    let runs = cuts.chunk_by(|a, b| stretch.seconds(a.frame, b.frame) < MIN_STILL_SECONDS);
    runs.filter_map(flash).collect()
}
