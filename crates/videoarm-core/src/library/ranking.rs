//! Ranks hits across videos, and keeps no more of them than can still be among the best.

use std::collections::BTreeMap;

use super::findings::Placed;

struct Ranked {
    video: usize,
    /// Its rank among the hits of its video.
    place: usize,
    placed: Placed,
}

pub(super) struct Ranking {
    limit: usize,
    /// The hits of the videos whose search is over.
    settled: Vec<Ranked>,
    /// The sweep's hits, by video. The full search replaces them, so they must not push out others.
    provisional: BTreeMap<usize, Vec<Placed>>,
}

impl Ranking {
    pub(crate) fn new(limit: usize) -> Self {
        Self {
            limit,
            settled: Vec::new(),
            provisional: BTreeMap::new(),
        }
    }

    /// `hits` are the video's best, in order.
    pub(crate) fn set_provisional(&mut self, video: usize, hits: Vec<Placed>) {
        self.provisional.insert(video, hits);
    }

    pub(crate) fn settle(&mut self, video: usize, hits: Vec<Placed>) {
        self.provisional.remove(&video);
        let ranked = |(place, placed)| Ranked {
            video,
            place,
            placed,
        };
        self.settled
            .extend(hits.into_iter().enumerate().map(ranked));
        if self.settled.len() / 2 > self.limit {
            self.keep_the_best();
        }
    }

    pub(crate) fn best_provisional_score(&self, video: usize) -> f64 {
        let best = self.provisional.get(&video).and_then(|hits| hits.first());
        best.map_or(f64::NEG_INFINITY, |best| best.hit.score)
    }

    /// Each hit with its video's number.
    pub(crate) fn finish(mut self) -> Vec<(usize, Placed)> {
        while let Some((video, hits)) = self.provisional.pop_first() {
            self.settle(video, hits);
        }
        self.keep_the_best();
        let hits = self.settled.into_iter();
        hits.map(|one| (one.video, one.placed)).collect()
    }

    /// Among equal scores, each video's first hit comes before any video's second, so that one
    /// video full of a word does not hide the others that have it.
    fn keep_the_best(&mut self) {
        self.settled.sort_by(|a, b| {
            let by_score = b.placed.hit.score.total_cmp(&a.placed.hit.score);
            by_score.then((a.place, a.video).cmp(&(b.place, b.video)))
        });
        self.settled.truncate(self.limit);
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::media::time::Span;
    use crate::search::{Channel, Hit};

    fn hits(mut scores: Vec<u8>) -> Vec<Placed> {
        scores.sort_by(|a, b| b.cmp(a));
        let (start, end) = (0.0, 1.0);
        let placed = |(&score, place): (&u8, u64)| Placed {
            hit: Hit {
                channel: Channel::Speech,
                span: Span { start, end },
                text: String::new(),
                score: f64::from(score),
                seen: None,
                speaker: None,
            },
            frame: Some(place),
        };
        scores.iter().zip(0..).map(placed).collect()
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn it_equals_a_sort_of_each_videos_latest_hits(
            videos in vec((vec(0..4u8, 0..5), prop::option::of(vec(0..4u8, 0..5))), 0..12),
            limit in 1..8usize,
        ) {
            let (mut ranking, mut all) = (Ranking::new(limit), Vec::new());
            for (video, (swept, _)) in videos.iter().enumerate() {
                ranking.set_provisional(video, hits(swept.clone()));
            }
            for (video, (swept, refined)) in videos.into_iter().enumerate().rev() {
                let latest = hits(refined.clone().unwrap_or(swept));
                if refined.is_some() {
                    ranking.settle(video, latest.clone());
                }
                all.extend(latest.into_iter().map(|placed| (video, placed)));
            }
            all.sort_by_key(|(video, one)| (-one.hit.score as i64, one.frame, *video));
            all.truncate(limit);
            prop_assert_eq!(ranking.finish(), all);
        }
    }
}
