//! The frames that show what changes in some ranges.

use std::ops::RangeInclusive;

use super::{picks, pieces, scan, timeline};
use crate::media::Media;
use crate::pace::Pace;
use crate::system::{Context, Error, Result};

/// The frames, in order, that show what changes in `ranges`: about `cap` at most, shared among
/// the ranges by their length, and at least one for each.
pub(crate) fn changed_frames(
    ctx: &Context,
    media: &Media,
    ranges: &[RangeInclusive<u64>],
    cap: usize,
) -> Result<Vec<u64>> {
    let (video, index) = media.video()?;
    let length =
        |range: &RangeInclusive<u64>| index.end_of(*range.end()) - index.time_of(*range.start());
    let all = pieces::pieces(index, video.coded_pixels());
    let time_of = |frame| index.time_of(frame);
    let (mut frames, pace) = (Vec::new(), Pace::new(ctx));
    for (place, range) in ranges.iter().enumerate() {
        let pieces = pieces::overlapping(&all, range);
        let show = |done| ctx.progress.update("finding changes", Some(done));
        scan::scan(&pace, media, pieces, &show)?;
        let mut marks = Vec::new();
        for piece in pieces {
            let lost = || Error::internal(format!("the scan of frames {piece:?} left the cache"));
            marks.extend(scan::marks(media, piece).ok_or_else(lost)?);
        }
        // What a quiet range leaves over goes to the later ones.
        let left = cap.saturating_sub(frames.len());
        let share = length(range) / ranges[place..].iter().map(length).sum::<f64>();
        let count = (left as f64 * share).round() as usize;
        let count = count.min(left.saturating_sub(ranges.len() - place - 1));
        frames.extend(picks::frames(
            &timeline::scenes(&marks, range.clone(), &time_of),
            count.max(1),
            &time_of,
            &|seconds| index.frame_at(seconds),
        ));
    }
    frames.sort_unstable();
    frames.dedup();
    Ok(frames)
}
