//! Whether the frames that a finding claims lie within its evidence.

use crate::ledger::{Evidence, Range};
use crate::memory::Entry;

/// By hand, an interval often ends at the count of frames, not at the last one's number.
const END_SLACK_FRAMES: u64 = 1;
/// A frame begins before the instant at which it is on screen.
const SLACK_SECONDS: f64 = 1.0;

/// The finding's interval, if either end is in nothing that `rows` cover. The two ends may be in
/// different runs, as they are when the interval is filled in from several.
pub(super) fn outside(finding: Entry, rows: &[&Evidence]) -> Option<[u64; 2]> {
    let frames = finding.frame_interval()?;
    let is_covered = |end: usize| {
        let covers = |range: Range| match (range.frame_interval, finding.times()) {
            (Some([first, last]), _) => {
                (first..=last.saturating_add(END_SLACK_FRAMES)).contains(&frames[end])
            }
            (None, Some(times)) => range.is_within(SLACK_SECONDS, times[end]),
            // Nothing relates its seconds to these frames.
            (None, None) => true,
        };
        rows.iter().flat_map(|row| row.extent()).any(covers)
    };
    (!is_covered(0) || !is_covered(1)).then_some(frames)
}
