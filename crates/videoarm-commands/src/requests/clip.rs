//! The arguments of `videoarm-clip`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use videoarm_core::clip::{ClipOptions, Part, SPEEDS, Sound};
use videoarm_core::frames::crop::Crop;
use videoarm_core::media::time::Time;
use videoarm_core::system::{Result, Size};

use super::rules::{apart, within};
use super::shared::{RangeArgs, VideoArgs};
use super::values;

const EXAMPLES: &str = "Examples:
  videoarm-clip bug.webm --start 41 --end 47 --output bug.mp4
  videoarm-clip bug.webm --start 41 --end 47 --crop 50%,0%,50%,50% --speed 0.5 --output bug.gif
  videoarm-clip talk.mp4 --start 1:30 --end 4:00 --max-size 25M --output answer.webm
  videoarm-clip talk.mp4 --at 7:35 --output slide.png";

/// About what issue trackers and chats take as an attachment.
const DEFAULT_MAX_SIZE: Size = Size(10 << 20);

/// Cuts a clip, a GIF or a still to attach to a ticket, exactly at its frames
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Parser)]
#[command(name = "videoarm-clip", after_help = EXAMPLES)]
pub struct Request {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) video: VideoArgs,

    /// The file to write: .mp4, .webm or .gif for a range, and .png or .jpg for a still
    #[arg(long, value_name = "FILE")]
    #[serde(serialize_with = "absolute_path")]
    pub(crate) output: PathBuf,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) range: RangeArgs,

    /// A still of the frame on screen at this time, at full size and with no label
    #[arg(long, value_name = "TIME")]
    #[serde(default, with = "values::Text")]
    pub(crate) at: Option<Time>,

    /// Keep only this part, in display pixels or percentages
    #[arg(long, value_name = "X,Y,W,H")]
    #[serde(default, with = "values::Text")]
    pub(crate) crop: Option<Crop>,

    /// 2 is twice as fast and 0.5 half as fast; the sound keeps its pitch [default: 1]
    #[arg(long, value_name = "X", value_parser = parse_speed)]
    pub(crate) speed: Option<f64>,

    /// The most that the file may take, as in 500K or 25M; 0 for no limit [default: 10M for a range]
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    #[serde(default, serialize_with = "bytes", deserialize_with = "size")]
    #[schemars(with = "values::Text")]
    pub(crate) max_size: Option<Size>,

    /// Leave out the sound
    #[arg(long)]
    #[serde(default)]
    pub(crate) mute: bool,

    /// The sound to keep, from 0; videoarm-info lists the tracks [default: all that a transcript covers]
    #[arg(long, value_name = "N")]
    pub(crate) audio_track: Option<usize>,

    /// Replace the file if it exists, unless it is a video that this command did not cut
    #[arg(long)]
    #[serde(default)]
    pub(crate) force: bool,
}

impl Request {
    pub(super) fn check(&self) -> Result<()> {
        apart!(self: at; range.start, range.end, speed, mute, audio_track);
        apart!(self: mute; audio_track);
        within("speed", self.speed, SPEEDS)?;
        self.video.budget.check()
    }

    pub(crate) fn options(&self) -> ClipOptions {
        let range = Part::Range {
            range: self.range.into(),
            speed: self.speed.unwrap_or(1.0),
            sound: match self.mute {
                true => Sound::Muted,
                false => self.audio_track.map_or(Sound::Default, Sound::Track),
            },
        };
        ClipOptions {
            output: self.output.clone(),
            overwrite: self.force,
            part: self.at.map_or(range, Part::Still),
            crop: self.crop,
            max_size: match (self.max_size, self.at) {
                (Some(Size(0)), _) | (None, Some(_)) => Size::UNLIMITED,
                (given, _) => given.unwrap_or(DEFAULT_MAX_SIZE),
            },
        }
    }
}

fn parse_speed(text: &str) -> Result<f64, &'static str> {
    (text.trim_end_matches('x').parse()).or(Err("expected a number, as in 0.5 or 2"))
}

fn parse_size(text: &str) -> Result<Size, &'static str> {
    (text.parse().ok()).ok_or("expected a size such as 500K or 25M, or 0 for no limit")
}

fn size<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Size>, D::Error> {
    values::parsed(from, parse_size).map(Some)
}

fn bytes<S: Serializer>(size: &Option<Size>, to: S) -> Result<S::Ok, S::Error> {
    size.map(|size| size.0).serialize(to)
}

fn absolute_path<S: Serializer>(path: &std::path::Path, to: S) -> Result<S::Ok, S::Error> {
    values::absolute_path(&Some(path.to_owned()), to)
}
