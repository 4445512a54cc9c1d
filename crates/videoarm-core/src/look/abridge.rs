//! Cuts a look down to what is worth a reader's tokens: first what bears on the question, and then
//! an even sample of the rest.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::gather::Look;
use super::kind::Kind;
use super::question::Question;
use super::spread::best_first;
use super::timeline::View;
use super::topic::Topic;
use crate::meaning::Section;
use crate::media::probe::Chapter;
use crate::media::time::Span;
use crate::search::Channel;
use crate::speech::Segment;
use crate::track::Item;

/// The longest transcript that is given whole, about five minutes of talk, and the room for the
/// passages of a longer one.
const SPEECH_BYTES: [usize; 2] = [4500, 1600];
/// The same where the question may be about what is said.
const ASKED_SPEECH_BYTES: [usize; 2] = [8000, 3800];
/// The same where most of it is doubtful. A little is enough to show that it needs a better model.
const DOUBTFUL_SPEECH_BYTES: [usize; 2] = [2000, 800];
/// A passage is a segment with its neighbours, which hold the rest of the sentence.
const PASSAGE_REACH: usize = 1;
/// A passage gains this much for being spoken within one of the look's relevant spans.
const RELEVANT_SPAN_SCORE: f64 = 1.0;
/// Above what shared words can give, for a passage that means what the question does.
const RELATED_SCORE: f64 = 1000.0;
/// The speech this near a time that the question names comes first.
const NAMED_SECONDS: f64 = 15.0;
const CHAPTER_BYTES: usize = 1200;
const OUTLINE_BYTES: usize = 2800;
const EVENT_BYTES: usize = 2600;
/// The room for views where only what is heard is asked for, in a clip, and in a long video. A clip
/// gets the largest too where its text or its course is asked for.
const HEARD_VIEW_BYTES: usize = 600;
const SHORT_VIEW_BYTES: usize = 1100;
const LONG_VIEW_BYTES: usize = 2200;
/// The room that an item's times take in a reply.
const TIME_BYTES: usize = 12;

/// The parts of a [`Look`] to show, each in order of time.
pub struct Abridged<'a> {
    /// The chapters that fit.
    pub chapters: Vec<&'a Chapter>,
    /// The sections that fit.
    pub outline: Vec<&'a Section>,
    /// The views that fit.
    pub views: Vec<&'a View>,
    /// The steps, movements and sounds that fit.
    pub events: Vec<&'a (Channel, Item)>,
    /// Runs of neighbouring segments. Where the whole transcript fits, it is the only one.
    pub passages: Vec<&'a [Segment]>,
}

impl Look {
    /// Chooses what to show. `share` is 1 for the usual length, and less for a smaller reply.
    pub fn abridged(&self, share: f64) -> Abridged<'_> {
        let room = |bytes: usize| (bytes as f64 * share) as usize;
        let titles = self.chapters.iter().map(|chapter| &chapter.title);
        let wordy = [Topic::Text, Topic::Steps, Topic::Fault];
        let topics = &self.question.topics;
        let doubtful = self.segments.iter().filter(|one| one.is_doubtful).count();
        let speech_bytes =
            match topics.is_unasked() || topics.rules_out(&[Topic::Speech, Topic::Summary]) {
                _ if 2 * doubtful > self.segments.len() => DOUBTFUL_SPEECH_BYTES,
                true => SPEECH_BYTES,
                false => ASKED_SPEECH_BYTES,
            };
        let view_bytes = match self.is_short() && !topics.has(&wordy) {
            _ if topics.is_heard() => HEARD_VIEW_BYTES,
            true => SHORT_VIEW_BYTES,
            false => LONG_VIEW_BYTES,
        };
        let is_in_an_image = |view: &View| {
            let mut cells = self.images.iter().flat_map(|image| &image.grid.cells);
            cells.any(|cell| cell.frame == view.frame)
        };
        let priority = |view: &View| match (is_in_an_image(view), view.text.is_empty()) {
            (true, _) => f64::MAX,
            (false, false) => view.priority() + 1.0,
            (false, true) => view.priority(),
        };
        let mut views = best_within(
            &self.views,
            &Vec::from_iter(self.views.iter().map(priority)),
            |view| view.text.len(),
            room(view_bytes),
        );
        // A long video has too many views to list all. The headings of slides are its contents.
        let is_for_contents = self.kind == Kind::Slides || self.is_for_an_overview();
        views.retain(|view| match view.text.is_empty() {
            _ if self.is_short() => true,
            false if is_for_contents || view.relevance > 0.0 => true,
            // The text of even frames is mostly signs and logos.
            false if self.kind == Kind::Footage => view.is_a_match,
            _ => is_in_an_image(view),
        });
        Abridged {
            outline: best_within(
                &self.outline,
                &vec![0.0; self.outline.len()],
                |one| one.title.len() + one.gist.as_ref().map_or(0, |gist| gist.text.len()),
                room(OUTLINE_BYTES),
            ),
            chapters: best_within(
                &self.chapters,
                &self.question.scores(titles),
                |chapter| chapter.title.len(),
                room(CHAPTER_BYTES),
            ),
            views,
            events: best_within(
                &self.events,
                &self.event_scores,
                |(_, item)| item.text.len(),
                room(EVENT_BYTES),
            ),
            passages: passages(
                &self.segments,
                &self.question,
                &self.relevant_spans,
                &self.related,
                !self.outline.is_empty(),
                speech_bytes.map(room),
            ),
        }
    }
}

/// The best-scored items that fit in `room` bytes, in their own order.
fn best_within<'a, T>(
    items: &'a [T],
    scores: &[f64],
    bytes: impl Fn(&T) -> usize,
    mut room: usize,
) -> Vec<&'a T> {
    let mut kept = best_first(scores);
    kept.retain(|&place| {
        let left = room.checked_sub(bytes(&items[place]) + TIME_BYTES);
        room = left.unwrap_or(room);
        left.is_some()
    });
    kept.sort_unstable();
    kept.into_iter().map(|place| &items[place]).collect()
}

/// Scores each segment's relevance, half by its own words and half together with its neighbours.
fn passage_scores(segments: &[Segment], question: &Question) -> Vec<f64> {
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

fn around(place: usize, count: usize) -> std::ops::Range<usize> {
    place.saturating_sub(PASSAGE_REACH)..count.min(place + PASSAGE_REACH + 1)
}

fn passages<'a>(
    segments: &'a [Segment],
    question: &Question,
    relevant_spans: &[Span],
    related: &[Span],
    has_outline: bool,
    [whole_bytes, mut room]: [usize; 2],
) -> Vec<&'a [Segment]> {
    let bytes = |segment: &Segment| {
        segment.text.len() + segment.speaker.as_ref().map_or(0, String::len) + TIME_BYTES / 2
    };
    if segments.iter().map(bytes).sum::<usize>() <= whole_bytes {
        return Vec::from_iter((!segments.is_empty()).then_some(segments));
    }
    let mut scores = passage_scores(segments, question);
    // A name or a rare word may be one segment of a passage that means something else.
    let by_words =
        question.worded_most_alike(&segments.iter().map(|one| &one.text[..]).collect_vec());
    for (place, (score, segment)) in scores.iter_mut().zip(segments).enumerate() {
        let is_relevant = relevant_spans
            .iter()
            .any(|to| segment.overlaps(to.start, to.end));
        *score += RELEVANT_SPAN_SCORE * f64::from(is_relevant);
        let middle = segment.start.midpoint(segment.end);
        let rank = related
            .iter()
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
    let mut kept = BTreeSet::new();
    for place in best_first(&scores)
        .into_iter()
        .filter(|&place| !has_outline || scores[place] > 0.0)
    {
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
        let passages = passages(
            &talk,
            &Question::by_words(question),
            relevant_spans,
            &[],
            false,
            [room; 2],
        );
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
