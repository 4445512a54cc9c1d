//! The frames that show what changes in some ranges.

use std::ops::RangeInclusive;

use super::{picks, scan};
use crate::media::Media;
use crate::system::{Context, Result};

/// The frames, in order, that show what changes in `ranges`: about `cap` at most, shared among
/// the ranges by their length, and at least one for each.
pub fn changed_frames(
    ctx: &Context,
    media: &Media,
    ranges: &[RangeInclusive<u64>],
    cap: usize,
) -> Result<Vec<u64>> {
    let (_, index) = media.video()?;
    let length =
        |range: &RangeInclusive<u64>| index.end_of(*range.end()) - index.time_of(*range.start());
    let (mut frames, mut has_worked) = (Vec::new(), false);
    for (place, range) in ranges.iter().enumerate() {
        let mut scan = scan::Scan::cached(media, range.clone());
        if !scan.is_complete() {
            if std::mem::replace(&mut has_worked, true) {
                ctx.budget.check()?;
            }
            scan = scan::Scan::run(ctx, media, range.clone())?.completed()?;
        }
        // What a quiet range leaves over goes to the later ones.
        let left = cap.saturating_sub(frames.len());
        let share = length(range) / ranges[place..].iter().map(length).sum::<f64>();
        let count = (left as f64 * share).round() as usize;
        let count = count.min(left.saturating_sub(ranges.len() - place - 1));
        frames.extend(picks::frames(
            &scan.scenes(index),
            count.max(1),
            &|frame| index.time_of(frame),
            &|seconds| index.frame_at(seconds),
        ));
    }
    frames.sort_unstable();
    frames.dedup();
    Ok(frames)
}
