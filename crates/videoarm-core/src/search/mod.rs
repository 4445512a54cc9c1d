//! Finding the moment: scenes, the text on screen, and matching a query against text.
//!
//! ```text
//! pictures → detect → scan (cached) → timeline → picks → scenes, changed frames
//!                                         └→ text (cached) → screens ┐
//!                                        speech, chapters ───────────┴→ query → hits
//! ```

mod detect;
mod fold;
pub mod hits;
pub mod picks;
pub mod query;
mod rect;
mod regions;
pub mod scan;
pub mod screens;
mod text;
pub mod timeline;

use std::ops::RangeInclusive;

pub use rect::Rect;
pub use text::{Language, OcrArgs};

use crate::frames::crop;
use crate::media::Media;
use crate::system::{Context, Error, Result};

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

/// The text of each of `frames`, which must increase, with its lines and indentation.
pub fn read_frames(
    ctx: &Context,
    media: &Media,
    frames: &[u64],
    crop: Option<crop::Rect>,
    language: &Language,
) -> Result<Vec<(u64, String)>> {
    let reader = text::Reader::new(media, crop, language);
    reader.read(ctx, frames)?;
    let page = |&frame: &u64| {
        let lost = || Error::internal(format!("the text of frame {frame} left the cache"));
        let lines = reader.cached(frame).ok_or_else(lost)?;
        Ok((frame, text::layout::page(&lines)))
    };
    frames.iter().map(page).collect()
}
