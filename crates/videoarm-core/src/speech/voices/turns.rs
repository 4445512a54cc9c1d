//! Gives a chunk the segmenter's speech and turns, and parts its segments where the turns fall.
//!
//! Whisper gives no times within a phrase. Its words are taken to be spread evenly over its voice,
//! and a cut goes to the end of a sentence where one is near.

use itertools::Itertools;
use videoarm_voices::{Run, Segmenter};

use crate::speech::segment::{SENTENCE_ENDS, Segment};
use crate::speech::sound::pcm;
use crate::speech::sound::voice::LONG_PAUSE_SECONDS;
use crate::speech::speaker::SpeakerAudio;
use crate::system::{Error, Result};
use crate::text::fold::is_unspaced;

/// How much farther from a turn, in seconds of voice, the end of a sentence may lie than a comma,
/// and than any other gap between words.
const COMMA_SECONDS: f64 = 0.6;
const WORD_SECONDS: f64 = 1.2;

/// `lead_in` is the sound just before `audio`, and may be empty.
pub(crate) fn find(segmenter: &Segmenter, audio: &mut SpeakerAudio, lead_in: &[f32]) -> Result<()> {
    let runs = segmenter.runs(&[lead_in, &audio.samples].concat());
    let mut runs = runs.map_err(Error::internal)?;
    let lead = pcm::seconds(lead_in.len());
    for run in &mut runs {
        (run.start, run.end) = (run.start - lead, run.end - lead);
    }
    let own = runs.iter().filter(|run| run.end > 0.0);
    audio.spoken = (audio.voice).replace_with(own.map(|run| (run.start.max(0.0), run.end)));
    audio.floor = Some(videoarm_voices::floor(&runs));
    Ok(())
}

/// The segments, none of them with two people or a long pause, and with their turns marked.
pub(crate) fn marked(segments: Vec<Segment>, audio: &SpeakerAudio) -> Vec<Segment> {
    let Some(floor) = &audio.floor else {
        return segments;
    };
    let changes = floor
        .iter()
        .tuple_windows()
        .filter(|(a, b)| a.person != b.person || b.start - a.end >= LONG_PAUSE_SECONDS);
    let changes = Vec::from_iter(changes.map(|(_, next)| next.start));
    let mut parts = Vec::from_iter(
        segments
            .into_iter()
            .flat_map(|one| parted(one, &changes, audio)),
    );
    let mut last = floor
        .iter()
        .rfind(|run| run.start < 0.0)
        .map(|run| run.person);
    for part in &mut parts {
        let person = person_in(floor, part.start - audio.start, part.end - audio.start);
        part.is_turn = person
            .zip(last)
            .is_some_and(|(person, last)| person != last);
        last = person.or(last);
    }
    parts
}

/// Who has the floor for longest in a range.
fn person_in(floor: &[Run], start: f64, end: f64) -> Option<usize> {
    let shares = floor
        .iter()
        .map(|run| (run.person, run.end.min(end) - run.start.max(start)));
    let totals = shares
        .filter(|share| share.1 > 0.0)
        .into_grouping_map()
        .sum();
    let most = totals
        .into_iter()
        .max_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
    most.map(|(person, _)| person)
}

fn parted(mut rest: Segment, changes: &[f64], audio: &SpeakerAudio) -> Vec<Segment> {
    let mut parts = Vec::new();
    for &change in changes {
        let (start, end) = (rest.start - audio.start, rest.end - audio.start);
        let voice = &audio.voice;
        let (before, after) = (
            voice.seconds_within(start, change),
            voice.seconds_within(change, end),
        );
        let (Some((_, pause)), Some(_)) = (voice.extent(start, change), voice.extent(change, end))
        else {
            continue;
        };
        let (own, next) = rest.text.split_at(cut_in(&rest.text, before, after));
        match (own.is_empty(), next.is_empty()) {
            (true, _) => rest = rest.part(audio.start + change, rest.end, next),
            (_, true) => rest = rest.part(rest.start, audio.start + pause, own),
            _ => {
                parts.push(rest.part(rest.start, audio.start + pause, own));
                rest = rest.part(audio.start + change, rest.end, next);
            }
        }
    }
    parts.push(rest);
    parts
}

/// The byte at which a text is best parted, given the seconds of voice on each side. It may be
/// either end, where the model's own time was a little off.
fn cut_in(text: &str, before: f64, after: f64) -> usize {
    let gaps = text
        .char_indices()
        .tuple_windows()
        .filter_map(|((_, last), (at, next))| {
            let is_gap = next == ' ' || (is_unspaced(last) && next.is_alphanumeric());
            let cost = match last {
                _ if SENTENCE_ENDS.contains(&last) => 0.0,
                _ if last.is_alphanumeric() => WORD_SECONDS,
                _ => COMMA_SECONDS,
            };
            is_gap.then_some((at, cost))
        });
    let cost = |&(at, cost): &(usize, f64)| {
        cost + ((before + after) * at as f64 / text.len() as f64 - before).abs()
    };
    let places = gaps.chain([(0, 0.0), (text.len(), 0.0)]);
    places
        .min_by(|a, b| cost(a).total_cmp(&cost(b)))
        .map_or(0, |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_parted_after_the_sentence_nearest_to_the_turn() {
        let own = |text: &'static str, before, after| &text[..cut_in(text, before, after)];
        let call = "How can I help you today? I lost my card.";
        assert_eq!(own(call, 1.5, 1.5), "How can I help you today?");
        assert_eq!(own(call, 0.1, 2.9), "");
        assert_eq!(
            own("one two three four five six", 3.0, 3.0),
            "one two three"
        );
        assert_eq!(own("你好吗？我很好。", 1.0, 1.0), "你好吗？");
    }
}
