//! Gets as much speech as the budget allows, from where it is worth most.
//!
//! Captions, and a recording that can be heard whole, need no choice. Of a long one the stretches
//! that bear on the question are heard first, then minutes spread over the range, then the rest.

use super::spread::coarse_to_fine;
use crate::media::time::{Span, Time, TimeRange};
use crate::source::Source;
use crate::speech::{self, SpeechOptions, Transcript};
use crate::system::{Context, Result};

/// Up to this length, Whisper is likely to get through a range within one look.
const HEARD_IN_ONE_GO_SECONDS: f64 = 600.0;
const SAMPLE_SECONDS: f64 = 60.0;
/// With more, starting ffmpeg and the model's threads for each would cost more than it is worth.
const MAX_SAMPLES: usize = 16;

pub(super) struct Hearing<'a> {
    pub source: &'a Source,
    pub options: &'a SpeechOptions,
    pub span: Span,
}

impl Hearing<'_> {
    /// Captions, or whatever was heard before.
    pub fn known(&self, ctx: &Context) -> Result<Transcript> {
        let options = SpeechOptions {
            only_cached: true,
            ..self.options.clone()
        };
        speech::transcript(ctx, self.source, &options, range_of(self.span), &|_| false)
    }

    /// Transcribes until all is heard or the budget is spent. [`Self::known`] has the result.
    pub fn listen(&self, ctx: &Context, leads: &[Span]) -> Result<()> {
        for span in stretches(self.span, leads) {
            // Overlapping stretches would each warn of the same places.
            let muted = ctx.muted();
            let ctx = if span == self.span { ctx } else { &muted };
            let heard =
                speech::transcript(ctx, self.source, self.options, range_of(span), &|_| false)?;
            if heard.stopped_at.is_some() || ctx.budget.is_turn_over() {
                break;
            }
        }
        Ok(())
    }
}

pub(super) fn range_of(span: Span) -> TimeRange {
    TimeRange {
        start: Some(Time::Seconds(span.start)),
        end: Some(Time::Seconds(span.end)),
    }
}

/// In the order in which to hear them. The last is the whole range.
fn stretches(whole: Span, leads: &[Span]) -> Vec<Span> {
    if whole.length() <= HEARD_IN_ONE_GO_SECONDS {
        return vec![whole];
    }
    let sample = |number: usize| {
        let start = whole.start + whole.length() * number as f64 / MAX_SAMPLES as f64;
        let end = whole.end.min(start + SAMPLE_SECONDS);
        Span { start, end }
    };
    let samples = coarse_to_fine(MAX_SAMPLES).into_iter().map(sample);
    leads
        .iter()
        .copied()
        .chain(samples)
        .chain([whole])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_talk_is_heard_at_its_leads_then_evenly_then_whole() {
        let span = |start, end| Span { start, end };
        let (clip, talk, lead) = (span(0.0, 90.0), span(0.0, 6400.0), span(500.0, 560.0));
        assert_eq!(stretches(clip, &[span(5.0, 9.0)]), [clip]);
        let order = stretches(talk, &[lead]);
        assert_eq!(order[..3], [lead, span(0.0, 60.0), span(3200.0, 3260.0)]);
        assert_eq!(order.last(), Some(&talk));
    }
}
