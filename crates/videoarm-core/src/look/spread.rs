//! An order in which any first few items of a list lie evenly over all of it.

use itertools::Itertools;

/// The places `0..count`, from coarse to fine: the start, the middle, the quarters, and so on.
pub(super) fn coarse_to_fine(count: usize) -> Vec<usize> {
    let slots = count.next_power_of_two();
    let mut is_taken = vec![false; count];
    let place = |slot: usize| {
        let reversed = slot.reverse_bits().rotate_left(slots.trailing_zeros());
        reversed * count / slots
    };
    let places = (0..slots).map(place).filter(|&place| place < count);
    let is_new = |&place: &usize| !std::mem::replace(&mut is_taken[place], true);
    places.filter(is_new).collect()
}

/// The places of `scores`, the highest first. Equals are spread over the list.
pub(super) fn best_first(scores: &[f64]) -> Vec<usize> {
    let mut places = coarse_to_fine(scores.len());
    places.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    places
}

/// The places of up to `count` items: half by `scores` alone, and the rest also apart in `times`. One
/// that is nearer than `gap` to a place already taken then counts for less, in proportion.
pub(super) fn best_spread(scores: &[f64], times: &[f64], count: usize, gap: f64) -> Vec<usize> {
    let mut taken = best_first(scores);
    let mut left = taken.split_off(count.div_ceil(2).min(scores.len()));
    while taken.len() < count {
        let worth = |place: usize| {
            let distances = taken
                .iter()
                .map(|&other| (times[other] - times[place]).abs());
            scores[place] * distances.fold(gap, f64::min)
        };
        let Some(best) = (left.iter()).position_min_by(|&&a, &&b| worth(b).total_cmp(&worth(a)))
        else {
            break;
        };
        taken.push(left.remove(best));
    }
    taken
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_place_comes_once_and_the_first_few_are_far_apart() {
        for count in 0..200 {
            let mut places = coarse_to_fine(count);
            places.sort_unstable();
            assert!(places.into_iter().eq(0..count), "{count}");
        }
        assert_eq!(coarse_to_fine(100)[..4], [0, 50, 25, 75]);
        assert_eq!(best_first(&[0.0, 0.0, 0.0, 1.0]), [3, 0, 2, 1]);
    }

    #[test]
    fn a_cluster_of_good_items_leaves_room_for_a_lesser_one_elsewhere() {
        let (scores, times) = ([3.0, 4.0, 3.0, 1.0], [0.0, 1.0, 2.0, 20.0]);
        assert_eq!(best_spread(&scores, &times, 2, 10.0), [1, 3]);
        assert_eq!(best_spread(&scores, &times, 3, 10.0), [1, 0, 3]);
        assert_eq!(best_spread(&scores, &times, 9, 10.0).len(), 4);
    }
}
