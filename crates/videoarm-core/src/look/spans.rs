//! Fits the views of a screen to its text, so that what a view says holds for all of its span.

use super::lines::{Seen, best_readings, is_legible};
use super::timeline::View;
use crate::media::FrameIndex;
use crate::ocr::Sighting;
use crate::track::Frames;
use crate::track::pieces::span_of;

/// Text that fades or slides cannot be read in the first and last frames of its state.
const FADE_SECONDS: f64 = 0.35;
/// Lines that came with no scene of their own rank below every scene that stays.
const LATE_SALIENCE: f64 = 0.3;

/// Cuts each view where lines come after its frame and stay to its end.
pub(super) fn split(index: &FrameIndex, views: Vec<View>, sightings: &[Sighting]) -> Vec<View> {
    let mut parts = Vec::new();
    for mut view in views {
        let (frame, last) = (view.frame, *view.frames.end());
        let during = sightings
            .iter()
            .filter(|one| one.first <= last && one.last >= frame);
        let during = best_readings(
            &Vec::from_iter(during.filter(|one| one.first <= frame || one.last >= last)),
            last,
        );
        let mut shown = Seen::default();
        shown.add(
            during
                .iter()
                .filter(|one| one.first <= frame)
                .map(|one| &one.line),
        );
        let is_late = |one: &&&Sighting| {
            one.first > frame
                && index.end_of(last) - index.time_of(one.first) > FADE_SECONDS
                && !one.line.is_doubtful()
                && is_legible(&one.line.text)
                && !shown.has(&one.line)
        };
        let late = during.iter().filter(is_late).map(|one| one.first).max();
        let late = late.map(|first| View {
            salience: LATE_SALIENCE,
            ..View::new(
                span_of(index, &(first..=last)),
                first..=last,
                first.midpoint(last),
            )
        });
        if let Some(late) = &late {
            view.frames = *view.frames.start()..=late.frames.start() - 1;
            view.span.end = late.span.start;
        }
        parts.push(view);
        parts.extend(late);
    }
    parts
}

/// Leaves out the ends of a view in which its text does not show, as while it is typed.
pub(super) fn narrow(index: &FrameIndex, view: &mut View, shown: &Frames) {
    let (first, last) = (*view.frames.start(), *view.frames.end());
    let is_long =
        |from: u64, to: u64| from < to && index.time_of(to) - index.time_of(from) > FADE_SECONDS;
    let first = if is_long(first, *shown.start()) {
        *shown.start()
    } else {
        first
    };
    let last = if is_long(*shown.end(), last) {
        *shown.end()
    } else {
        last
    };
    (view.span, view.frames) = (span_of(index, &(first..=last)), first..=last);
}
