//! Captions that stop early or belong to another cut must not pass for silence.

use super::choose::SubtitleSource;
use crate::media::time::{Span, whole_clock};
use crate::speech::segment::Segment;
use crate::system::Context;

/// Within a range that has captions, a longer gap gets a warning.
const LONG_GAP_SECONDS: f64 = 120.0;
/// So does one that takes half the range, unless it is shorter than this.
const SHORT_GAP_SECONDS: f64 = 10.0;
/// Captions that pause for no longer than this are trusted that nobody speaks meanwhile.
const MAX_PAUSE_SECONDS: f64 = 30.0;

/// The stretch without cues in which all of `span` lies, if that is more than a pause.
pub(crate) fn gap_around(segments: &[Segment], span: Span, duration: f64) -> Option<Span> {
    let mut gap = Span {
        start: 0.0,
        end: duration,
    };
    for segment in segments {
        match segment.start < span.start {
            _ if segment.overlaps(span.start, span.end) => return None,
            true => gap.start = gap.start.max(segment.end),
            false => gap.end = gap.end.min(segment.start),
        }
    }
    (gap.length() > MAX_PAUSE_SECONDS.min(duration / 2.0)).then_some(gap)
}

pub(crate) fn warn_of_gaps(
    ctx: &Context,
    place: &SubtitleSource,
    segments: &[Segment],
    span: Span,
    duration: f64,
) {
    let too_late = segments
        .iter()
        .filter(|segment| segment.start > duration)
        .count();
    if too_late > 0 {
        ctx.warn(format!(
            "cues of {place} that start after the video's end, and are left out: {too_late}"
        ));
    }
    let within = || {
        segments
            .iter()
            .filter(|segment| segment.overlaps(span.start, span.end))
    };
    let (mut longest, mut reached) = ((span.start, span.start), span.start);
    for (start, end) in within()
        .map(|segment| (segment.start, segment.end))
        .chain([(span.end, span.end)])
    {
        if start - reached > longest.1 - longest.0 {
            longest = (reached, start);
        }
        reached = reached.max(end);
    }
    let gap = longest.1 - longest.0;
    if within().next().is_none()
        || gap > LONG_GAP_SECONDS
        || gap > (span.length() / 2.0).max(SHORT_GAP_SECONDS)
    {
        let (from, to) = (whole_clock(longest.0), whole_clock(longest.1));
        ctx.warn(format!(
            "there are no captions from {from} to {to}; --source whisper listens there"
        ));
    }
}
