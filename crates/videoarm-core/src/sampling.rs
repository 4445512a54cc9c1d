//! Chooses the frames to look at, and says which ranges they stand for.

use std::collections::BTreeSet;

use crate::frames::choose::{self, Picks};
use crate::frames::ranges::{FrameRange, GivenRange, existing_frame};
use crate::media::Media;
use crate::media::time::Time;
use crate::scenes;
use crate::system::{Context, Error, Result};

/// Which frames are wanted.
#[derive(Debug, Clone)]
pub enum Sampling {
    /// Exactly these frames, and those on screen at these times. There must be at least one.
    Named { frames: Vec<u64>, times: Vec<Time> },
    /// About `count` frames, shared among the ranges by length, and at least one for each.
    Spread {
        ranges: Vec<GivenRange>,
        count: usize,
        sample: Sample,
    },
}

/// How frames are picked from a range.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sample {
    /// Evenly spaced, though a pick may move a little to a frame that decodes faster.
    Even,
    /// Evenly spaced, whatever that costs.
    ExactlyEven,
    /// Where the picture changes.
    Changes,
}

impl Sampling {
    /// `count` frames, evenly spaced over the whole video.
    pub fn overview(count: usize) -> Self {
        Self::Spread {
            ranges: vec![GivenRange::default()],
            count,
            sample: Sample::Even,
        }
    }
}

/// Chosen frames, and the ranges that they stand for.
pub struct Selection {
    pub ranges: Vec<FrameRange>,
    /// Increasing, and never empty.
    pub frames: Vec<u64>,
}

impl Selection {
    pub(crate) fn of(ctx: &Context, media: &Media, sampling: &Sampling) -> Result<Self> {
        let selection = match sampling {
            Sampling::Named { frames, times } => Self::named(media, frames, times)?,
            Sampling::Spread {
                ranges,
                count,
                sample,
            } => Self::spread(ctx, media, ranges, *count, *sample)?,
        };
        match selection.frames.is_empty() {
            true => Err(Error::usage(
                "no frame is asked for",
                "Name a frame, a time or a range.",
            )),
            false => Ok(selection),
        }
    }

    fn named(media: &Media, frames: &[u64], times: &[Time]) -> Result<Self> {
        let (_, index) = media.video()?;
        let by_number = frames.iter().map(|&frame| existing_frame(index, frame));
        let at_time = |&time| Ok(index.frame_at(media.span(Some(time), None)?.start));
        let named: BTreeSet<u64> = by_number
            .chain(times.iter().map(at_time))
            .collect::<Result<_>>()?;
        let around = named
            .first()
            .zip(named.last())
            .map(|(&first, &last)| FrameRange {
                first,
                last,
                counts_frames: true,
            });
        Ok(Self {
            ranges: Vec::from_iter(around),
            frames: Vec::from_iter(named),
        })
    }

    fn spread(
        ctx: &Context,
        media: &Media,
        given: &[GivenRange],
        count: usize,
        sample: Sample,
    ) -> Result<Self> {
        let (video, index) = media.video()?;
        let ranges = given
            .iter()
            .map(|range| range.resolve(index, media.duration));
        let ranges = ranges.collect::<Result<Vec<_>>>()?;
        if ranges.len() > count {
            ctx.warn(format!(
                "there are more than {count} ranges, and each gets a frame"
            ));
        }
        let pixels_per_frame = video.coded_pixels();
        let frames = match sample {
            Sample::Even => {
                choose::evenly(index, &ranges, count, Picks::Movable { pixels_per_frame })
            }
            Sample::ExactlyEven => choose::evenly(index, &ranges, count, Picks::Exact),
            Sample::Changes => {
                let spans = Vec::from_iter(ranges.iter().map(|range| range.first..=range.last));
                scenes::changed_frames(ctx, media, &spans, count)?
            }
        };
        Ok(Self { ranges, frames })
    }
}
