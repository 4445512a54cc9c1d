//! Transcribes as much as the budget allows, the most useful parts first.
//!
//! The order matters only for a long recording without captions. The spans that are relevant to
//! the question come first, then one-minute samples from all over the range, and then the rest.

use super::spread::coarse_to_fine;
use crate::media::time::{Span, Time, TimeRange};
use crate::source::Source;
use crate::speech::{SecondHearing, Speakers, SpeechOptions, Transcript, transcript};
use crate::system::{Context, Result};

/// Up to this length, Whisper is likely to get through a range within one look.
const MAX_UNSAMPLED_SECONDS: f64 = 600.0;
const SAMPLE_SECONDS: f64 = 60.0;
/// With more, starting ffmpeg and the model's threads for each would cost more than it is worth.
const MAX_SAMPLES: usize = 16;

/// The captions, or whatever has been transcribed so far.
pub(super) fn cached_transcript(
    ctx: &Context,
    source: &Source,
    options: &SpeechOptions,
    span: Span,
) -> Result<Transcript> {
    let options = SpeechOptions {
        only_cached: true,
        ..options.clone()
    };
    transcript(ctx, source, &options, range_of(span), &|_| false)
}

/// Transcribes `whole` into the cache, until it is done or the budget is spent.
pub(super) fn transcribe(
    ctx: &Context,
    source: &Source,
    options: &SpeechOptions,
    whole: Span,
    relevant_spans: &[Span],
) -> Result<()> {
    // Words for all of it come before better words, and before names.
    let first_hearing = SpeechOptions {
        second_hearing: SecondHearing::Cached,
        speakers: Speakers::Off,
        ..options.clone()
    };
    for span in stretches(whole, relevant_spans) {
        // Overlapping stretches would each warn of the same places.
        let so_far = transcript(
            &ctx.muted(),
            source,
            &first_hearing,
            range_of(span),
            &|_| false,
        )?;
        if so_far.stopped_at.is_some() || ctx.budget.is_turn_over() {
            return Ok(());
        }
    }
    transcript(ctx, source, options, range_of(whole), &|_| false).map(drop)
}

pub(super) fn range_of(span: Span) -> TimeRange {
    TimeRange {
        start: Some(Time::Seconds(span.start)),
        end: Some(Time::Seconds(span.end)),
    }
}

/// The stretches in the order in which to transcribe them. The last is the whole range.
fn stretches(whole: Span, relevant_spans: &[Span]) -> Vec<Span> {
    if whole.length() <= MAX_UNSAMPLED_SECONDS {
        return vec![whole];
    }
    let sample = |number: usize| {
        let start = whole.start + whole.length() * number as f64 / MAX_SAMPLES as f64;
        let end = whole.end.min(start + SAMPLE_SECONDS);
        Span { start, end }
    };
    let samples = coarse_to_fine(MAX_SAMPLES).into_iter().map(sample);
    [relevant_spans, &Vec::from_iter(samples), &[whole]].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_talk_is_transcribed_where_relevant_then_evenly_then_whole() {
        let span = |start, end| Span { start, end };
        let (clip, talk, relevant) = (span(0.0, 90.0), span(0.0, 6400.0), span(500.0, 560.0));
        assert_eq!(stretches(clip, &[span(5.0, 9.0)]), [clip]);
        let order = stretches(talk, &[relevant]);
        assert_eq!(
            order[..3],
            [relevant, span(0.0, 60.0), span(3200.0, 3260.0)]
        );
        assert_eq!(order.last(), Some(&talk));
    }
}
