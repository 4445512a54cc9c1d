//! The options for a clip, and the description of the written file.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::frames::ImageFormat;
use crate::frames::crop::Crop;
use crate::media::time::{Time, TimeRange};
use crate::message;
use crate::system::{Error, Result, Size};

/// The speeds that a clip can have.
pub const SPEEDS: RangeInclusive<f64> = 0.05..=100.0;

/// What to cut, and where to put it.
#[derive(Debug, Clone)]
pub struct ClipOptions {
    /// The file to write. Its ending picks the format: `.mp4`, `.webm` or `.gif` for a range,
    /// `.png` or `.jpg` for a still.
    pub output: PathBuf,
    /// Whether a file at `output` may be replaced. A video never is, unless it is a clip that we
    /// cut.
    pub overwrite: bool,
    /// Which range or frame to keep.
    pub part: Part,
    /// The part of the picture to keep. `None` keeps all of it.
    pub crop: Option<Crop>,
    /// The quality is lowered until the file is no larger than this.
    pub max_size: Size,
}

/// The part of the video to keep.
#[derive(Debug, Clone, Copy)]
pub enum Part {
    /// The frames on screen from the start to the end, both included.
    Range {
        /// An end past the video is clamped.
        range: TimeRange,
        /// A factor within [`SPEEDS`]; 2 plays twice as fast.
        speed: f64,
        /// Which audio to keep.
        sound: Sound,
    },
    /// The frame on screen at this time.
    Still(Time),
}

/// Which sound goes with a range. A GIF has none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sound {
    /// The track that a player would choose, mixed with any other track that would be transcribed.
    Default,
    /// The audio track with this index, from 0.
    Track(usize),
    /// No sound.
    Muted,
}

/// A written file. Its frame numbers and times are those of the video that it was cut from.
#[derive(Debug, Clone, Serialize)]
pub struct Clip {
    /// Where it was written.
    pub path: PathBuf,
    /// The first frame that it holds.
    pub start_frame: u64,
    /// The last frame that it holds.
    pub end_frame: u64,
    /// The size of the written file.
    pub size_bytes: u64,
    /// When it starts in the video, in seconds.
    pub start_time: f64,
    /// When the last frame ends. For a still, the same as `start_time`.
    pub end_time: f64,
    /// The width in pixels, after any cropping and shrinking.
    pub width: u32,
    /// The height in pixels.
    pub height: u32,
    /// Whether it has an audio track.
    pub has_audio: bool,
}

/// The kinds of file that hold a range.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ClipFormat {
    Mp4,
    Webm,
    Gif,
}

impl ClipFormat {
    /// Its ending, which is also ffmpeg's name for it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Mp4 => "mp4",
            Self::Webm => "webm",
            Self::Gif => "gif",
        }
    }

    pub(crate) fn of(path: &Path) -> Result<Self> {
        let all = [Self::Mp4, Self::Webm, Self::Gif];
        let found = all.into_iter().find(|kind| kind.name() == ending(path));
        found.ok_or_else(|| wrong_ending(path, "a range"))
    }
}

pub(super) fn still_format(path: &Path) -> Result<ImageFormat> {
    match ending(path).as_str() {
        "png" => Ok(ImageFormat::Png),
        "jpg" | "jpeg" => Ok(ImageFormat::Jpg),
        _ => Err(wrong_ending(path, "a still")),
    }
}

fn ending(path: &Path) -> String {
    let ending = path.extension().unwrap_or_default();
    ending.to_string_lossy().to_ascii_lowercase()
}

fn wrong_ending(path: &Path, part: &str) -> Error {
    Error::usage(
        format!("{} is not a kind of file for {part}", path.display()),
        message!(
            "End the name in .mp4, .webm or .gif for <start> and <end>, or in .png or .jpg for <at>."
        ),
    )
}
