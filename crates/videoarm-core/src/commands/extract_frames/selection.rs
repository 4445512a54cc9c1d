//! The frames that a request asks for, and the ranges that they stand for.

use std::collections::BTreeSet;

use super::request::{Request, Sample};
use crate::frames::choose::{self, Picks};
use crate::frames::ranges::{Bound, FrameRange, GivenRange, existing_frame};
use crate::media::{FrameIndex, Media};
use crate::search;
use crate::system::{Code, Context, Error, Result};

pub struct Selection {
    pub ranges: Vec<FrameRange>,
    /// Increasing, and never empty.
    pub frames: Vec<u64>,
}

impl Selection {
    pub fn of(ctx: &Context, request: &Request, media: &Media) -> Result<Self> {
        let (video, index) = media.video()?;
        let named = named_frames(request, media, index)?;
        if let (Some(&first), Some(&last)) = (named.first(), named.last()) {
            let counts_frames = true;
            return Ok(Self {
                ranges: vec![FrameRange {
                    first,
                    last,
                    counts_frames,
                }],
                frames: named.into_iter().collect(),
            });
        }

        let from_flags = [GivenRange {
            start: request.start.map(Bound::Time),
            end: request.end.map(Bound::Time),
        }];
        let given = request
            .ranges
            .as_ref()
            .map_or(&from_flags[..], |given| &given.0);
        let ranges = given
            .iter()
            .map(|range| range.resolve(index, media.duration));
        let ranges = ranges.collect::<Result<Vec<_>>>()?;
        let count = request.frame_count();
        if ranges.len() > count {
            ctx.warn(format!(
                "there are more than {count} ranges, and each gets a frame"
            ));
        }
        let picks = match request.exact {
            true => Picks::Exact,
            false => Picks::Movable {
                pixels_per_frame: video.coded_pixels(),
            },
        };
        let frames = match request.sample {
            None | Some(Sample::Even) => choose::evenly(index, &ranges, count, picks),
            Some(Sample::Changes) => {
                let spans: Vec<_> = ranges
                    .iter()
                    .map(|range| range.first..=range.last)
                    .collect();
                search::changed_frames(ctx, media, &spans, count)?
            }
        };
        Ok(Self { ranges, frames })
    }

    pub fn after(&self, skip: usize) -> Result<&[u64]> {
        self.frames
            .get(skip..)
            .filter(|rest| !rest.is_empty())
            .ok_or_else(|| {
                Error::new(
                    Code::OutOfRange,
                    format!(
                        "--skip {skip} leaves none of the {} chosen frames",
                        self.frames.len()
                    ),
                    "Run the command without --skip.",
                )
            })
    }

    /// The parts of the ranges that `count` frames after `skip` stand for. Successive pages
    /// share the frame at their boundary, so that no stretch between them goes unreported.
    pub fn ranges_of_page(&self, skip: usize, count: usize) -> Vec<FrameRange> {
        let from = if skip == 0 { 0 } else { self.frames[skip - 1] };
        let is_last_page = skip + count == self.frames.len();
        let to = if is_last_page {
            u64::MAX
        } else {
            self.frames[skip + count - 1]
        };
        let page = &self.frames[skip..skip + count];
        let has_a_frame =
            |range: &&FrameRange| page.iter().any(|f| (range.first..=range.last).contains(f));
        let clip = |range: &FrameRange| FrameRange {
            first: range.first.max(from),
            last: range.last.min(to),
            ..*range
        };
        self.ranges.iter().filter(has_a_frame).map(clip).collect()
    }
}

fn named_frames(request: &Request, media: &Media, index: &FrameIndex) -> Result<BTreeSet<u64>> {
    let numbers = request.frames.iter().flat_map(|list| &list.0);
    let times = request.times.iter().flat_map(|list| &list.0);
    let by_number = numbers.map(|&frame| existing_frame(index, frame));
    let by_time = times.map(|&time| Ok(index.frame_at(media.span(Some(time), None)?.start)));
    by_number.chain(by_time).collect()
}
