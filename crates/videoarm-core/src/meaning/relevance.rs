//! How much each passage bears on a query: by its meaning, and a little by the words that they share.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::passages::Embedded;
use super::vectors::cosine;
use crate::search::matcher::stems;
use crate::system::Result;
use crate::track::Item;

/// What a passage gains for having all of the query's words. The model knows few names and little
/// jargon.
const WORDS_WEIGHT: f64 = 0.15;

/// One for each passage: a cosine, and the gain for its words.
pub(crate) fn relevance(query: &str, passages: &Embedded) -> Result<Vec<f64>> {
    let (own, wanted) = (&passages.own, passages.vectors.of_query(query)?);
    let texts = passages.items.iter().map(|passage| &passage.text);
    let (shared, total) = shared_words(&stems(query), texts);
    let score = |(vector, shared): (&Vec<f32>, f64)| {
        cosine(vector, &wanted) + WORDS_WEIGHT * shared / total.max(f64::MIN_POSITIVE)
    };
    Ok(own.iter().zip(shared).map(score).collect())
}

/// For each text, the summed weights of the `terms` that it has; and the sum of them all. A term weighs
/// the more the fewer texts have it (inverse document frequency).
pub(crate) fn shared_words<T: AsRef<str>>(
    terms: &BTreeSet<String>,
    texts: impl IntoIterator<Item = T>,
) -> (Vec<f64>, f64) {
    let held = Vec::from_iter(texts.into_iter().map(|text| stems(text.as_ref())));
    let (mut scores, mut total) = (vec![0.0; held.len()], 0.0);
    for term in terms {
        let holders = held
            .iter()
            .positions(|own| own.contains(term))
            .collect_vec();
        let weight = ((held.len() + 1) as f64 / holders.len().max(1) as f64).ln();
        holders
            .into_iter()
            .for_each(|place| scores[place] += weight);
        total += weight;
    }
    (scores, total)
}

/// The places of the best `count` passages that score `least` or more, and repeat no part of a better one.
pub(crate) fn best_apart(
    passages: &[Item],
    scores: &[f64],
    least: f64,
    count: usize,
) -> Vec<usize> {
    let ranked = (0..passages.len()).sorted_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    let mut best: Vec<usize> = Vec::new();
    for place in ranked.take_while(|&place| scores[place] >= least) {
        let own = &passages[place];
        // Captions may overlap by a moment.
        let repeats = |&other: &usize| {
            let other = &passages[other];
            own.seen.is_none()
                && own.span.end.min(other.span.end) - own.span.start.max(other.span.start) > 1.0
        };
        if best.len() < count && !best.iter().any(repeats) {
            best.push(place);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_passages_neither_overlap_nor_fall_below_the_bar() {
        let passages = [0.0, 14.0, 28.0, 42.0].map(|start| Item::new(start, start + 28.0, ""));
        assert_eq!(
            best_apart(&passages, &[0.5, 0.6, 0.4, 0.3], 0.28, 3),
            [1, 3]
        );
        assert_eq!(
            best_apart(&passages, &[0.1, 0.2, 0.1, 0.0], 0.28, 3),
            [0; 0]
        );
    }
}
