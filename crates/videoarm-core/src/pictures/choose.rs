//! Chooses the few frames that the model sees, since one costs as much as decoding hundreds.
//!
//! Two frames a second are *candidates*: decoded, and compared with the embedded frames on either
//! side. One that differs from both as much as a cut makes it is embedded, so each shot has one.
//! Lesser change must add up over time, and the more so the more frames were embedded just before.
//! So a car that crosses a still view is seen several times, and a speaker who never stops moving
//! every three seconds.
//!
//! It can pass over what shows for under five seconds and changes little of a busy picture.

use super::index::{Decision, PictureIndex};
use super::thumbnail::Thumbnail;
use crate::media::FrameIndex;
use crate::track::Frames;

const CANDIDATE_SECONDS: f64 = 0.5;
/// A cut changes a thumbnail by at least this many levels on average.
const CUT_CHANGE: f64 = 24.0;
/// A smaller change counts as this much: it may be a small thing that matters.
const MIN_CHANGE: f64 = 10.0;
const RECENT_SECONDS: f64 = 20.0;
const MAX_GAP_SECONDS: f64 = 4.5;
/// A frame is embedded once its change times the seconds since the last reaches this much for each
/// frame that was embedded within `RECENT_SECONDS`.
const COST_OF_A_RECENT_FRAME: f64 = 4.5;

/// The last frame of each half second, so whatever shows for that long is in one of them. They
/// are fixed by the file, except that a range which holds none gets its own last frame.
pub(super) fn candidates(frames: &FrameIndex, range: &Frames) -> Vec<u64> {
    let slot = |frame| (frames.time_of(frame) / CANDIDATE_SECONDS).floor();
    let ends_slot = |&frame: &u64| frame == frames.last_frame() || slot(frame + 1) > slot(frame);
    let found = Vec::from_iter(range.clone().filter(ends_slot));
    match found.is_empty() {
        true => vec![*range.end()],
        false => found,
    }
}

/// Decides whether to embed `frame`. One that `is_wanted` is never skipped.
pub(super) fn decision(
    index: &PictureIndex,
    time_of: &dyn Fn(u64) -> f64,
    frame: u64,
    thumbnail: &Thumbnail,
    is_wanted: bool,
) -> Decision {
    let alike = (index.thumbnails.iter().enumerate()).filter(|(_, one)| one.is_alike(thumbnail));
    let changes = alike.map(|(place, one)| (place, one.change_from(thumbnail)));
    match changes.min_by(|a, b| a.1.total_cmp(&b.1)) {
        Some((place, _)) => Decision::Alike(place),
        None if is_wanted || is_new_enough(index, time_of, frame, thumbnail) => {
            Decision::Embedded(index.thumbnails.len())
        }
        None => Decision::Skipped,
    }
}

fn is_new_enough(
    index: &PictureIndex,
    time_of: &dyn Fn(u64) -> f64,
    frame: u64,
    thumbnail: &Thumbnail,
) -> bool {
    let embedded = |(&other, decision): (&u64, &Decision)| match *decision {
        Decision::Embedded(place) => Some(((time_of(other) - time_of(frame)).abs(), place)),
        _ => None,
    };
    let mut before = index.decisions.range(..frame).rev().filter_map(embedded);
    let mut after = index.decisions.range(frame + 1..).filter_map(embedded);
    let is_recent = |&(seconds, _): &(f64, usize)| seconds <= RECENT_SECONDS;
    let recent = before.clone().take_while(is_recent).count();
    let differs_from = |(seconds, place): (f64, usize)| {
        let change = thumbnail.change_from(&index.thumbnails[place]);
        change >= CUT_CHANGE
            || seconds * change.max(MIN_CHANGE) >= COST_OF_A_RECENT_FRAME * recent as f64
    };
    let before = before.next();
    before.is_some_and(|(seconds, _)| seconds >= MAX_GAP_SECONDS)
        || before.is_none_or(differs_from) && after.next().is_none_or(differs_from)
}

#[cfg(test)]
mod tests {
    use super::super::thumbnail::THUMBNAIL_BYTES;
    use super::*;
    use proptest::prelude::*;

    /// The decisions of candidates, each of a ground's level and the place of one bright spot.
    fn decisions(pictures: impl IntoIterator<Item = (u8, usize)>) -> Vec<Decision> {
        let mut index = PictureIndex::default();
        for (frame, (ground, spot)) in (0..).zip(pictures) {
            let mut thumbnail = Thumbnail([ground; THUMBNAIL_BYTES]);
            thumbnail.0[spot] = 255;
            let time_of = |frame| frame as f64 / 2.0;
            let decision = decision(&index, &time_of, frame, &thumbnail, false);
            index.decisions.insert(frame, decision);
            if let Decision::Embedded(_) = decision {
                index.thumbnails.push(thumbnail);
            }
        }
        index.decisions.into_values().collect()
    }

    fn embedded(decisions: &[Decision]) -> usize {
        let is_embedded = |one: &&Decision| matches!(one, Decision::Embedded(_));
        decisions.iter().filter(is_embedded).count()
    }

    #[test]
    fn a_thing_that_crosses_a_still_view_is_seen_more_often_than_endless_movement() {
        let crossing = |n: usize| (50, if (100..104).contains(&n) { n } else { 0 });
        let still = decisions((0..200).map(crossing));
        assert_eq!((embedded(&still), embedded(&still[100..104])), (4, 3));
        let moving = embedded(&decisions((0..600).map(|n| (50, n))));
        assert!((80..=110).contains(&moving), "{moving} in 300 s");
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(64))]

        #[test]
        fn each_shot_and_every_five_seconds_have_a_vector(
            shots in prop::collection::vec((0..5_u8, 1..30_usize), 1..20),
        ) {
            let mut shots = shots;
            shots.dedup_by_key(|shot| shot.0);
            let grounds = shots.iter().flat_map(|&(ground, length)| vec![ground * 50; length]);
            let decisions = decisions(grounds.zip(0..));
            let has_vector = |decisions: &[Decision]| decisions.iter().any(|decision| decision.place().is_some());
            prop_assert!(decisions.windows(10).all(has_vector));
            let mut rest = &decisions[..];
            for (_, length) in shots {
                prop_assert!(has_vector(rest.split_off(..length).unwrap()));
            }
        }

        #[test]
        fn whatever_shows_for_half_a_second_is_a_candidate(
            steps in prop::collection::vec(prop_oneof![9 => 1..200_i64, 1 => 1..5000_i64], 1..200),
        ) {
            let times = steps.iter().scan(0, |time, step| Some(std::mem::replace(time, *time + step)));
            let frames = FrameIndex::of_packets(times.map(|time| (time, true)));
            let chosen = candidates(&frames, &(0..=frames.last_frame()));
            for first in 0..frames.len() {
                let next = chosen.iter().find(|&&frame| frame >= first).unwrap();
                prop_assert!(frames.time_of(*next) - frames.time_of(first) <= CANDIDATE_SECONDS);
            }
        }
    }
}
