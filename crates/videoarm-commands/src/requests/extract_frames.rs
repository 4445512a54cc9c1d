//! The arguments of `videoarm-extract-frames`.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use videoarm_core::frames::crop::Crop;
use videoarm_core::frames::ranges::{Bound, GivenRange, GivenRanges};
use videoarm_core::media::time::Time;
use videoarm_core::system::Result;
use videoarm_core::{Sampling, frames};

use super::choices::choices;
use super::rules::{apart, within};
use super::shared::{MemoryArg, OcrArgs, RangeArgs, VideoArgs, ViewedFirstArg};
use super::values;

const EXAMPLES: &str = r#"Examples:
  videoarm-extract-frames talk.mp4
  videoarm-extract-frames talk.mp4 --start 1:30 --end 2:00 --num-frames 12
  videoarm-extract-frames --video talk.mp4 --ranges '[{"start_frame":0,"end_frame":1500}]'
  videoarm-extract-frames bug.webm --sample changes --mark
  videoarm-extract-frames talk.mp4 --sample distinct
  videoarm-extract-frames bug.webm --times 41.2 --crop 50%,75%,50%,25% --ocr
  videoarm-extract-frames tutorial.mp4 --ocr --stitch --start 4:10 --end 4:40"#;

const DEFAULT_FRAMES: usize = 30;
/// The text is what is wanted, so its images only show where it begins and ends.
const STITCHED_FRAMES: usize = 2;
const MAX_FRAMES: usize = 5000;
/// `next` repeats the list, and has to fit in a reply.
const MAX_NAMED_FRAMES: usize = 500;

/// Draws frames of a video as a grid, each labelled with its frame number and time
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Parser)]
#[command(name = "videoarm-extract-frames", after_help = EXAMPLES)]
pub struct Request {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) video: VideoArgs,

    /// Objects with start_frame and end_frame, or start_time and end_time [default: the whole video]
    #[arg(long, value_name = "JSON")]
    #[serde(default, with = "values::Ranges")]
    pub(crate) ranges: Option<GivenRanges>,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) range: RangeArgs,

    /// Exactly these frames
    #[arg(long, value_name = "N,N")]
    #[serde(default, with = "values::Integers")]
    pub(crate) frames: Option<List<u64>>,

    /// Exactly the frames on screen at these times
    #[arg(long, value_name = "TIME,TIME")]
    #[serde(default, with = "values::Times")]
    pub(crate) times: Option<List<Time>>,

    /// How many frames, shared among the ranges by length [default: 30]
    #[arg(long, value_name = "N")]
    pub(crate) num_frames: Option<usize>,

    /// Keep the spacing exact; otherwise a pick may move a little to a frame that decodes faster
    #[arg(long)]
    #[serde(default)]
    pub(crate) exact: bool,

    /// How to pick frames [default: even]
    #[arg(long, value_enum, value_name = "HOW")]
    pub(crate) sample: Option<Sample>,

    /// Outline what changed, and ring where the pointer was; needs --sample changes
    #[arg(long)]
    #[serde(default)]
    pub(crate) mark: bool,

    /// Frames in each image [default: 30; 6 of changes, and 9 of distinct views]
    #[arg(long, value_name = "N")]
    pub(crate) per_image: Option<usize>,

    /// Show only this part, in display pixels or percentages
    #[arg(long, value_name = "X,Y,W,H")]
    #[serde(default, with = "values::Text")]
    pub(crate) crop: Option<Crop>,

    /// An image's longest side [default: what vision models take without shrinking it]
    #[arg(long, value_name = "PX")]
    pub(crate) max_edge: Option<u32>,

    /// Also give each frame's on-screen text, read at full resolution
    #[arg(long)]
    #[serde(default)]
    pub(crate) ocr: bool,

    /// Give the page, log or file that scrolls through the range as one text
    #[arg(long)]
    #[serde(default)]
    pub(crate) stitch: bool,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) ocr_options: OcrArgs,

    /// Also open the images as the review's pending batch
    #[arg(long)]
    #[serde(default)]
    pub(crate) review: bool,

    /// The consumer whose batch it is [default: the task's own review]
    #[arg(long, value_name = "ID", requires = "review")]
    pub(crate) review_id: Option<String>,

    /// png keeps every pixel, and jpg is smaller
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t = ImageFormat::Jpg)]
    #[serde(default)]
    pub(crate) image_format: ImageFormat,

    /// Put the images here [default: the task's folder, else the cache]
    #[arg(long, value_name = "DIR")]
    #[serde(serialize_with = "values::absolute_path")]
    pub(crate) output_dir: Option<PathBuf>,

    /// Leave out this many of the chosen frames, or of the stitched lines; `next` sets it
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[serde(default)]
    pub(crate) skip: usize,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) viewed: ViewedFirstArg,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) memory: MemoryArg,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sample {
    /// Evenly spaced
    Even,
    /// Where the picture changes, as videoarm-scenes finds
    Changes,
    /// Each slide, page or shot once
    Distinct,
}

impl Request {
    pub(super) fn check(&self) -> Result<()> {
        apart!(self: ranges; range.start, range.end);
        apart!(self: frames; ranges, range.start, range.end, num_frames, sample);
        apart!(self: times; ranges, range.start, range.end, num_frames, sample);
        if self.stitch {
            apart!(self: stitch; frames, times, sample);
            within("num_frames", self.num_frames, 1..=DEFAULT_FRAMES)?;
        }
        within("num_frames", self.num_frames, 1..=MAX_FRAMES)?;
        within("per_image", self.per_image, 1..=100)?;
        within("max_edge", self.max_edge, 64..=8192)?;
        self.video.budget.check()
    }

    pub(crate) fn skipped_frames(&self) -> usize {
        if self.stitch { 0 } else { self.skip }
    }

    pub(crate) fn frames_per_image(&self) -> usize {
        self.per_image.unwrap_or(match self.sample {
            Some(Sample::Changes) => 6,
            Some(Sample::Distinct) => 9,
            Some(Sample::Even) | None => DEFAULT_FRAMES,
        })
    }

    pub(crate) fn sampling(&self) -> Sampling {
        if self.frames.is_some() || self.times.is_some() {
            return Sampling::Named {
                frames: self.frames.clone().map(|list| list.0).unwrap_or_default(),
                times: self.times.clone().map(|list| list.0).unwrap_or_default(),
            };
        }
        let from_flags = GivenRange {
            start: self.range.start.map(Bound::Time),
            end: self.range.end.map(Bound::Time),
        };
        Sampling::Spread {
            ranges: self
                .ranges
                .clone()
                .map_or(vec![from_flags], |given| given.0),
            count: (self.num_frames).unwrap_or(if self.stitch {
                STITCHED_FRAMES
            } else {
                DEFAULT_FRAMES
            }),
            sample: match self.sample {
                Some(Sample::Changes) => videoarm_core::Sample::Changes,
                Some(Sample::Distinct) => videoarm_core::Sample::Distinct,
                _ if self.exact => videoarm_core::Sample::ExactlyEven,
                _ => videoarm_core::Sample::Even,
            },
        }
    }
}

choices! {
    #[derive(Default)]
    pub(crate) ImageFormat for frames::ImageFormat {
        #[default]
        #[value(alias = "jpeg")]
        #[serde(alias = "jpeg")]
        Jpg,
        Png,
    }
}

/// `1,2,3`, with or without brackets.
#[derive(Debug, Clone)]
pub struct List<T>(pub Vec<T>);

impl<T: FromStr<Err: Display>> FromStr for List<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let items = text
            .trim()
            .trim_start_matches('[')
            .trim_end_matches(']')
            .split(',');
        if items.clone().count() > MAX_NAMED_FRAMES {
            return Err(format!(
                "at most {MAX_NAMED_FRAMES} frames can be named in one call"
            ));
        }
        let parse = |item: &str| {
            item.trim()
                .parse()
                .map_err(|error: T::Err| error.to_string())
        };
        items.map(parse).collect::<Result<_, _>>().map(Self)
    }
}

impl<T: Display> Display for List<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let items: Vec<_> = self.0.iter().map(T::to_string).collect();
        f.write_str(&items.join(","))
    }
}
