//! An order in which any first few items of a list lie evenly over all of it.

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
}
