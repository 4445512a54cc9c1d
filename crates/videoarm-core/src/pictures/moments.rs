//! Merges frames that match into moments: the peaks of the match over time.
//!
//! The best frame left begins a moment, which takes in its neighbours while they match nearly as
//! well and no cut comes between. If it runs into a better moment that way, it is only that one's
//! slope, and is dropped. So two moments have a cut or a real dip between them.

use std::ops::RangeInclusive;

/// A moment takes in frames that match at least this much worse than its best, in log-odds.
const MIN_MARGIN: f32 = 3.0;

/// A frame that has a vector.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sample {
    pub(crate) frame: u64,
    pub(crate) strength: f32,
    /// It shows something else than the sample before.
    pub(crate) follows_cut: bool,
}

/// A moment, as indices into the samples.
#[derive(Debug, PartialEq)]
pub(super) struct Peak {
    pub(crate) best: usize,
    pub(crate) samples: RangeInclusive<usize>,
}

/// A moment holds the frames that match at least this well. A strong match varies more.
fn floor(best: f32) -> f32 {
    best - MIN_MARGIN.max(best / 2.0)
}

/// The best first; of equals, the earliest.
pub(super) fn peaks(samples: &[Sample]) -> Vec<Peak> {
    let mut order = Vec::from_iter(0..samples.len());
    order.sort_by(|&a, &b| samples[b].strength.total_cmp(&samples[a].strength));
    let (mut is_taken, mut peaks) = (vec![false; samples.len()], Vec::new());
    let joins_previous =
        |place: usize| (1..samples.len()).contains(&place) && !samples[place].follows_cut;
    for best in order {
        if is_taken[best] {
            continue;
        }
        let floor = floor(samples[best].strength);
        let belongs = |place: usize| !is_taken[place] && samples[place].strength >= floor;
        let (mut first, mut last) = (best, best);
        while joins_previous(first) && belongs(first - 1) {
            first -= 1;
        }
        while joins_previous(last + 1) && belongs(last + 1) {
            last += 1;
        }
        let meets = |place: usize| samples[place].strength >= floor;
        let is_a_slope = joins_previous(first) && meets(first - 1)
            || joins_previous(last + 1) && meets(last + 1);
        is_taken[first..=last].fill(true);
        if !is_a_slope {
            let samples = first..=last;
            peaks.push(Peak { best, samples });
        }
    }
    peaks
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn samples(given: impl IntoIterator<Item = (f32, bool)>) -> Vec<Sample> {
        let sample = |(frame, (strength, follows_cut))| Sample {
            frame,
            strength,
            follows_cut,
        };
        (0..).zip(given).map(sample).collect()
    }

    #[test]
    fn a_slope_is_no_moment_and_a_second_peak_or_shot_is() {
        let strengths = [-9.0, 2.0, 7.0, 8.0, 3.5, 0.0, -8.0, 5.0, 5.0, 4.5];
        let cuts = (0..).map(|place| place == 9);
        let found = peaks(&samples(strengths.into_iter().zip(cuts)));
        let found = Vec::from_iter(found.into_iter().map(|peak| (peak.best, peak.samples)));
        assert_eq!(found, [(3, 2..=3), (7, 7..=8), (9, 9..=9)]);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn moments_are_apart_and_each_shot_s_best_frame_leads_one(
            given in prop::collection::vec((-10.0..10.0_f32, prop::bool::weighted(0.1)), 1..60),
        ) {
            let samples = samples(given);
            let mut found = peaks(&samples);
            let strength = |peak: &Peak| samples[peak.best].strength;
            prop_assert!(found.is_sorted_by(|a, b| strength(a) >= strength(b)));
            for shot in samples.chunk_by(|_, next| !next.follows_cut) {
                let best = shot.iter().max_by(|a, b| a.strength.total_cmp(&b.strength)).unwrap();
                prop_assert!(found.iter().any(|peak| peak.best as u64 == best.frame));
            }
            found.sort_by_key(|peak| peak.best);
            for pair in found.windows(2) {
                prop_assert!(pair[0].samples.end() < pair[1].samples.start());
                let floor = floor(strength(&pair[0]).min(strength(&pair[1])));
                let between = &samples[pair[0].best + 1..=pair[1].best];
                prop_assert!(between.iter().any(|one| one.follows_cut || one.strength < floor));
            }
        }
    }
}
