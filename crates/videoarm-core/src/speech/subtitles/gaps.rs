//! Finds the gaps in captions, so that ones that stop early or belong to another cut of the video
//! are not taken for silence.

use super::choose::SubtitleSource;
use crate::media::time::Span;
use crate::speech::segment::Segment;
use crate::system::Context;

/// Within a range that has captions, a longer gap that was not checked for speech gets a warning.
const LONG_GAP_SECONDS: f64 = 120.0;
/// So does one that takes half the range, unless it is shorter than this.
const SHORT_GAP_SECONDS: f64 = 10.0;
/// A gap between cues is checked for speech from a twentieth of the video, within these bounds.
/// The lower one holds before the first cue and after the last, where a cut would show.
const CHECKED_GAP_SECONDS: (f64, f64) = (2.0, 10.0);
/// Captions that pause for no longer than this are taken to mean that nobody speaks meanwhile.
const MAX_PAUSE_SECONDS: f64 = 30.0;

/// The stretch without cues in which all of `span` lies, if that is more than a pause.
pub(crate) fn gap_around(segments: &[Segment], span: Span, duration: f64) -> Option<Span> {
    let (mut start, mut end) = (0.0_f64, duration);
    for segment in segments {
        match segment.start < span.start {
            _ if segment.overlaps(span.start, span.end) => return None,
            true => start = start.max(segment.end),
            false => end = end.min(segment.start),
        }
    }
    (end - start > MAX_PAUSE_SECONDS.min(duration / 2.0)).then_some(Span { start, end })
}

/// The stretches without cues that are too long to be taken for a pause, in order.
pub(crate) fn suspect_gaps(segments: &[Segment], duration: f64) -> Vec<Span> {
    let (shortest, longest) = CHECKED_GAP_SECONDS;
    let between_cues = (duration / 20.0).clamp(shortest, longest);
    let cues = (segments.iter()).map(|cue| (cue.start.min(duration), cue.end));
    let (mut gaps, mut start) = (Vec::new(), 0.0);
    for (end, reached) in cues.chain([(duration, duration)]) {
        let is_at_an_end = start == 0.0 || end == duration;
        let least = if is_at_an_end { shortest } else { between_cues };
        if end - start >= least {
            gaps.push(Span { start, end });
        }
        start = reached.max(start);
    }
    gaps
}

/// Whether a gap that was not checked for speech leaves much of `span` unknown.
pub(crate) fn is_long(gap: Span, span: Span) -> bool {
    gap.length() > (span.length() / 2.0).clamp(SHORT_GAP_SECONDS, LONG_GAP_SECONDS)
}

/// Cues past the end are a sign of captions that belong to another cut.
pub(crate) fn warn_of_late_cues(
    ctx: &Context,
    source: &SubtitleSource,
    segments: &[Segment],
    duration: f64,
) {
    if let count @ 1.. = segments.iter().filter(|cue| cue.start > duration).count() {
        ctx.warn(format!(
            "cues of {source} that start after the video's end, and are left out: {count}"
        ));
    }
}
