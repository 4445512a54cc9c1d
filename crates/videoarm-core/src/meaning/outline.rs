//! The sections of a long recording: its chapters, or else the stretches in which its subject stays.

use std::collections::HashMap;
use std::ops::Range;

use itertools::Itertools;

use super::passages::Embedded;
use super::vectors::{Vectors, cosine, total};
use crate::media::probe::Chapter;
use crate::media::time::Span;
use crate::speech::Segment;
use crate::speech::segment::{SENTENCE_ENDS, join};
use crate::system::Result;
use crate::text::shorten;
use crate::track::Item;

/// A section lasts about this long, within these bounds on their number.
const USUAL_SECONDS: f64 = 180.0;
const SECTIONS: (usize, usize) = (3, 12);
const MIN_PASSAGES: usize = 6;
/// The search for the best cuts is quadratic, so a longer talk's passages are taken in groups.
const MAX_GROUPS: usize = 400;
const TITLE_WORDS: usize = 3;
const GIST_CHARS: Range<usize> = 50..180;
/// The gist is chosen from the sentences of this many passages.
const GIST_PASSAGES: usize = 3;

/// One part of a recording, in its own words.
#[derive(Debug, Clone, PartialEq)]
pub struct Section {
    /// When it is.
    pub span: Span,
    /// Its chapter's title, the heading that shows longest in it, or the words that mark its speech.
    pub title: String,
    /// The sentence that is nearest to all that is said in it. `None` where nothing is.
    pub gist: Option<Item>,
}

/// `passages` are those of `segments`, and `headings` those of any slides.
pub(crate) fn outline(
    segments: &[Segment],
    passages: &Embedded,
    chapters: &[Chapter],
    headings: &[Item],
) -> Result<Vec<Section>> {
    let (vectors, own, passages) = (passages.vectors, &passages.own, passages.items);
    let of_chapter = |one: &Chapter| {
        let (start, end) = (one.start_time, one.end_time);
        (Span { start, end }, Some(one.title.clone()))
    };
    let parts = match chapters.len() >= SECTIONS.0 {
        true => chapters.iter().map(of_chapter).collect_vec(),
        false => (subjects(segments, passages, own).into_iter())
            .map(|span| (span, heading_of(span, headings)))
            .collect(),
    };
    let said = |span: Span| {
        let after = |time: f64| segments.partition_point(|one| one.start < time);
        &segments[after(span.start)..after(span.end).max(after(span.start))]
    };
    let marks = marking_words(&parts.iter().map(|&(span, _)| said(span)).collect_vec());
    let section = |((span, title), words): ((Span, Option<String>), String)| {
        let is_within = |(one, _): &(&Item, _)| (span.start..span.end).contains(&one.span.start);
        let within = passages.iter().zip(own).filter(is_within).collect_vec();
        Ok(Section {
            span,
            title: title.unwrap_or(words),
            gist: gist(vectors, said(span), &within)?,
        })
    };
    parts.into_iter().zip(marks).map(section).collect()
}

/// The stretches in which the subject stays. `vectors` are those of `passages`.
fn subjects(segments: &[Segment], passages: &[Item], vectors: &[Vec<f32>]) -> Vec<Span> {
    let (Some(first), Some(last)) = (passages.first(), passages.last()) else {
        return Vec::new();
    };
    let count = ((last.span.end - first.span.start) / USUAL_SECONDS).round() as usize;
    let start = |place: usize| {
        // A passage overlaps the one before by half, so the change lies in its middle.
        let time = (passages[place].span.start).midpoint(passages[place - 1].span.end);
        let next = segments.partition_point(|one| one.start < time);
        segments[next.min(segments.len() - 1)].start
    };
    let cuts = cuts(vectors, count.clamp(SECTIONS.0, SECTIONS.1));
    ([first.span.start].into_iter())
        .chain(cuts.into_iter().map(start))
        .chain([last.span.end])
        .tuple_windows()
        .map(|(start, end)| Span { start, end })
        .collect()
}

/// The sentence of `said` that is nearest to all of its `passages`.
fn gist(
    vectors: &Vectors,
    said: &[Segment],
    passages: &[(&Item, &Vec<f32>)],
) -> Result<Option<Item>> {
    let centre = total(passages.iter().map(|(_, vector)| *vector));
    let nearer = |a: &[f32], b: &[f32]| cosine(b, &centre).total_cmp(&cosine(a, &centre));
    let central = passages.iter().sorted_by(|a, b| nearer(a.1, b.1));
    let central = central.take(GIST_PASSAGES).collect_vec();
    let mut sentences = sentences(said);
    sentences.retain(|one| {
        central
            .iter()
            .any(|(passage, _)| one.overlaps(passage.span))
    });
    let is_whole = |one: &Item| !one.text.starts_with(char::is_lowercase);
    if sentences.iter().any(is_whole) {
        sentences.retain(is_whole);
    }
    let found = vectors.of_passages(&sentences.iter().map(|one| &one.text[..]).collect_vec())?;
    let nearest = found.iter().position_min_by(|a, b| nearer(a, b));
    Ok(nearest.map(|at| sentences.swap_remove(at)))
}

/// The places at which to cut `vectors` into at most `count` runs that each point one way. It
/// maximises the sum of the lengths of the runs' sums, by dynamic programming.
fn cuts(vectors: &[Vec<f32>], count: usize) -> Vec<usize> {
    let (size, count) = (
        vectors.len().div_ceil(MAX_GROUPS),
        count.min(vectors.len() / MIN_PASSAGES),
    );
    if count <= 1 {
        return Vec::new();
    }
    // What the whole talk is about tells no part from another.
    let all = total(vectors);
    let mut totals = vec![vec![0.0; all.len()]];
    for group in vectors.chunks(size) {
        let share = group.len() as f32 / vectors.len() as f32;
        let usual = Vec::from_iter(all.iter().map(|value| -value * share));
        totals.push(total(
            group.iter().chain([&usual, &totals[totals.len() - 1]]),
        ));
    }
    let length = |from: usize, to: usize| {
        let squares = totals[to]
            .iter()
            .zip(&totals[from])
            .map(|(a, b)| (a - b).powi(2));
        squares.sum::<f32>().sqrt()
    };
    let lengths = (0..totals.len())
        .map(|to| (0..to).map(|from| length(from, to)).collect_vec())
        .collect_vec();
    let least = MIN_PASSAGES.div_ceil(size);
    // For each end, the best total so far and its cuts.
    let mut best = Vec::from_iter(
        (0..totals.len()).map(|to| (to >= least).then(|| (lengths[to][0], Vec::new()))),
    );
    for _ in 1..count {
        let extended = |to: usize| {
            let starts = (0..=to.checked_sub(least)?)
                .filter_map(|from| Some((best[from].as_ref()?.0 + lengths[to][from], from)));
            let (total, from) = starts.max_by(|a, b| a.0.total_cmp(&b.0))?;
            Some((
                total,
                [&best[from].as_ref()?.1[..], &[from * size]].concat(),
            ))
        };
        best = (0..totals.len()).map(extended).collect();
    }
    best.pop().flatten().map_or(Vec::new(), |(_, cuts)| cuts)
}

/// The heading that shows for at least a third of `span`.
fn heading_of(span: Span, headings: &[Item]) -> Option<String> {
    let shown = |one: &Item| (one.span.end.min(span.end) - one.span.start.max(span.start)).max(0.0);
    let totals = headings
        .iter()
        .map(|one| (&one.text, shown(one)))
        .into_grouping_map()
        .sum();
    let (text, seconds) = totals
        .into_iter()
        .max_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(b.0)))?;
    (3.0 * seconds >= span.length()).then(|| text.clone())
}

/// For each section, the words that it uses often and the others seldom.
fn marking_words(sections: &[&[Segment]]) -> Vec<String> {
    let words = |segments: &&[Segment]| {
        let all = segments
            .iter()
            .flat_map(|one| one.text.split(|c: char| !c.is_alphanumeric() && c != '\''));
        let long =
            all.filter(|word| (4..20).contains(&word.chars().count()) && !word.contains('\''));
        long.map(str::to_lowercase).counts()
    };
    let counts = sections.iter().map(words).collect_vec();
    let marks = |own: &HashMap<String, usize>| {
        let weight = |word: &String| {
            let users = counts
                .iter()
                .filter(|other| other.contains_key(word))
                .count();
            own[word] as f64 * (counts.len() as f64 / users as f64).ln()
        };
        let ranked = own
            .keys()
            .sorted_by(|a, b| weight(b).total_cmp(&weight(a)).then(a.cmp(b)));
        ranked
            .unique_by(|word| String::from_iter(word.chars().take(5)))
            .take(TITLE_WORDS)
            .join(", ")
    };
    counts.iter().map(marks).collect()
}

/// Runs of segments that end a sentence, or are long enough for one where there are no stops.
fn sentences(segments: &[Segment]) -> Vec<Item> {
    let mut length = 0;
    let goes_on = |last: &Segment, _: &Segment| {
        length += last.text.chars().count();
        let is_over = length >= GIST_CHARS.start && last.text.ends_with(SENTENCE_ENDS)
            || length >= GIST_CHARS.end * 2 / 3;
        length *= usize::from(!is_over);
        !is_over
    };
    let sentence = |run: &[Segment]| {
        let text = shorten(&join(run.iter().map(|one| &one.text)), GIST_CHARS.end);
        Item::new(run[0].start, run[run.len() - 1].end, text)
    };
    segments.chunk_by(goes_on).map(sentence).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(64))]

        #[test]
        fn cuts_fall_where_the_subject_changes(lengths in prop::collection::vec(MIN_PASSAGES..30, 1..6)) {
            let subject = |number: usize| Vec::from_iter((0..6).map(|at| f32::from(at == number)));
            let vectors = lengths.iter().enumerate().flat_map(|(number, &length)| vec![subject(number); length]);
            let ends = (1..lengths.len()).map(|count| lengths[..count].iter().sum::<usize>());
            prop_assert_eq!(cuts(&vectors.collect_vec(), lengths.len()), ends.collect_vec());
        }
    }
}
