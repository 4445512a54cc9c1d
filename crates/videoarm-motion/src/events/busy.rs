//! Spinners and progress bars: small things that keep changing while the rest waits.

use itertools::Itertools;

use super::episodes::{Beat, MAX_GAP_SECONDS, area_of};
use super::event::{Event, EventKind};
use crate::measure::{Change, Measurement};
use crate::stretch::{Stretch, clear_changes};

const MIN_SECONDS: f64 = 0.45;
const BODY_SECONDS: f64 = 4.0;
const MIN_BEATS: usize = 5;
/// A spinner draws over its own place at least this many times, where typing moves on.
const MIN_COVERINGS: usize = 2;

/// The wait that a small episode shows, if it does.
pub(super) fn of(stretch: &Stretch, beats: &[Beat]) -> Option<Event> {
    let (first, last, area) = (beats[0].frame, beats[beats.len() - 1], area_of(beats));
    let covered: usize = beats.iter().map(|beat| beat.area.area()).sum();
    let spins = stretch.is_small(area)
        && covered >= MIN_COVERINGS * area.area()
        && area.width * 2 >= area.height;
    // Letters differ in height, and the steps of a bar do not.
    let commonest_rows = beats
        .iter()
        .counts_by(|beat| (beat.area.y, beat.area.height))
        .into_values()
        .max();
    let is_flat = |beat: &&Beat| beat.area.height <= 10 || beat.main.detail[1] <= 6;
    let fills = area.width >= 6 * area.height
        && commonest_rows? * 5 >= beats.len() * 4
        && beats.iter().filter(is_flat).count() * 5 >= beats.len() * 4;
    let is_covered = |one: &&Measurement| {
        let mut large = one
            .changes
            .iter()
            .filter(|change| !stretch.is_small(change.area));
        large.any(|change| !change.is_faint && change.area.grown(8, 8).contains(area))
    };
    // The crumbs at the edge of a scroll or a video change all the time too.
    let covering = stretch
        .within(first..=last.frame)
        .iter()
        .filter(is_covered)
        .count();
    if !(spins || fills)
        || beats.len() < MIN_BEATS.max(3 * covering)
        || stretch.seconds(first, last.frame) < MIN_SECONDS
    {
        return None;
    }
    // A face before a camera is part of a body, which moves too.
    let is_a_body = |change: &Change| {
        !stretch.is_small(change.area)
            && change.area.overlaps(area)
            && change.area.area() < 8 * area.area()
    };
    let around = [
        stretch.before(first, BODY_SECONDS),
        stretch.after(last.frame, BODY_SECONDS),
    ];
    if around
        .into_iter()
        .flat_map(clear_changes)
        .filter(|(_, change)| is_a_body(change))
        .count()
        >= MIN_BEATS
    {
        return None;
    }
    // It may come and go as a part of something larger.
    let arrival = stretch
        .before(first, MAX_GAP_SECONDS)
        .iter()
        .rfind(is_covered);
    let departure = stretch
        .after(last.frame, MAX_GAP_SECONDS)
        .iter()
        .find(is_covered);
    let is_erased = last.main.detail[1] < last.main.detail[0];
    let end = departure.map_or(last.frame + u64::from(!is_erased), |one| one.frame);
    Some(Event::new(
        EventKind::Busy,
        arrival.map_or(first, |one| one.frame),
        end - 1,
        area,
    ))
}
