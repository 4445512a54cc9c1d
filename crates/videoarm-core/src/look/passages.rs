//! Chooses the passages of a transcript that is too long to give whole.

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;

use super::question::Question;
use super::spread::best_first;
use super::understood::Understood;
use crate::media::time::Span;
use crate::speech::Segment;

/// A passage is a segment with its neighbours, which hold the rest of the sentence.
const PASSAGE_REACH: usize = 1;
/// A passage gains this much for being spoken within one of the look's relevant spans.
const RELEVANT_SPAN_SCORE: f64 = 1.0;
/// Above what shared words can give, for a passage that means what the question does.
const RELATED_SCORE: f64 = 1000.0;
/// The speech this near a time that the question names comes first.
const NAMED_SECONDS: f64 = 15.0;
/// A segment's share of the room that the times of paragraphs take.
const TIME_BYTES: usize = 6;

/// The places of the segments that are worth giving, the best first.
pub(super) struct Ranking(Vec<usize>);

impl Ranking {
    /// `relevant_spans` are where the question's subject is likely to be talked about.
    pub(super) fn of(
        segments: &[Segment],
        question: &Question,
        relevant_spans: &[Span],
        understood: &Understood,
    ) -> Self {
        let has_outline = !understood.outline.is_empty();
        let mut scores = word_scores(segments, question);
        // A name or a rare word may be one segment of a passage that means something else.
        let by_words =
            question.worded_most_alike(&segments.iter().map(|one| &one.text[..]).collect_vec());
        for (place, (score, segment)) in scores.iter_mut().zip(segments).enumerate() {
            let is_relevant = (relevant_spans.iter()).any(|to| segment.overlaps(to.start, to.end));
            *score += RELEVANT_SPAN_SCORE * f64::from(is_relevant);
            let middle = segment.start.midpoint(segment.end);
            let rank = (understood.related.iter())
                .position(|span| (span.start..span.end).contains(&middle));
            let is_named = (question.times.iter())
                .any(|&time| segment.overlaps(time - NAMED_SECONDS, time + NAMED_SECONDS));
            *score = match rank {
                _ if is_named || by_words == Some(place) => RELATED_SCORE + 1.0,
                Some(rank) => RELATED_SCORE - rank as f64,
                // An outline tells more of the rest than scraps of it do.
                None if has_outline && !is_relevant => 0.0,
                None => *score,
            };
        }
        let mut places = best_first(&scores);
        places.retain(|&place| !has_outline || scores[place] > 0.0);
        Self(places)
    }

    /// All of `segments` where they fit in `whole_bytes`, and else the best runs that fit in `room`.
    pub(super) fn passages<'a>(
        &self,
        segments: &'a [Segment],
        [whole_bytes, mut room]: [usize; 2],
    ) -> Vec<&'a [Segment]> {
        let bytes = |segment: &Segment| {
            segment.text.len() + segment.speaker.as_ref().map_or(0, String::len) + TIME_BYTES
        };
        if segments.iter().map(bytes).sum::<usize>() <= whole_bytes {
            return Vec::from_iter((!segments.is_empty()).then_some(segments));
        }
        let mut kept = BTreeSet::new();
        for &place in &self.0 {
            let new = Vec::from_iter(around(place, segments.len()).filter(|at| !kept.contains(at)));
            let size: usize = new.iter().map(|&at| bytes(&segments[at])).sum();
            if size <= room {
                room -= size;
                kept.extend(new);
            }
        }
        let kept = Vec::from_iter(kept);
        let runs = kept.chunk_by(|a, b| a + 1 == *b);
        runs.map(|run| &segments[run[0]..=run[run.len() - 1]])
            .collect()
    }
}

pub(super) fn is_mostly_doubtful(segments: &[Segment]) -> bool {
    2 * segments.iter().filter(|one| one.is_doubtful).count() > segments.len()
}

/// Scores each segment's relevance, half by its own words and half together with its neighbours.
fn word_scores(segments: &[Segment], question: &Question) -> Vec<f64> {
    let passage = |place| {
        let texts = segments[around(place, segments.len())].iter();
        texts.map(|segment| &segment.text).join(" ")
    };
    let own = question.scores(segments.iter().map(|segment| &segment.text));
    let with_neighbours = question.scores((0..segments.len()).map(passage));
    (own.iter().zip(with_neighbours))
        .map(|(own, all)| own.midpoint(all))
        .collect()
}

fn around(place: usize, count: usize) -> Range<usize> {
    place.saturating_sub(PASSAGE_REACH)..count.min(place + PASSAGE_REACH + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn talk() -> Vec<Segment> {
        let said = |n: u32| match n {
            700 => "the deadline is Friday".to_owned(),
            _ => format!("and so on and on, {n}"),
        };
        let segment = |n| Segment::new(f64::from(n), f64::from(n + 1), &said(n));
        (0..1000).map(segment).collect()
    }

    fn starts(question: &str, relevant_spans: &[Span], room: usize) -> Vec<f64> {
        let talk = talk();
        let question = Question::by_words(question);
        let ranking = Ranking::of(&talk, &question, relevant_spans, &Understood::default());
        let passages = ranking.passages(&talk, [room; 2]);
        passages.iter().map(|passage| passage[0].start).collect()
    }

    #[test]
    fn speech_is_whole_where_it_fits_and_else_serves_the_question() {
        assert_eq!(starts("", &[], 100_000), [0.0]);
        assert_eq!(starts("When is the deadline?", &[], 90), [699.0]);
        assert_eq!(starts("", &[], 300), [0.0, 249.0, 499.0, 749.0]);
        let over_a_slide = Span {
            start: 300.2,
            end: 300.8,
        };
        assert_eq!(starts("Why?", &[over_a_slide], 90), [299.0]);
    }
}
