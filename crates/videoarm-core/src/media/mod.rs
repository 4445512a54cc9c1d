//! What a file is: its streams, its frame index, and times within it.

pub mod container;
pub mod decoder;
mod index;
mod indexing;
mod input;
mod losses;
mod orientation;
mod packets;
pub mod probe;
pub mod time;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use index::{Access, FrameIndex, MAX_REORDERING};
pub use input::ffmpeg;
pub(crate) use input::ffprobe;
pub use orientation::Orientation;
pub use packets::Packet;
use probe::{Probe, VideoStream};
use time::{Span, Time, round_millis};

use crate::system::cache::{Area, Entry};
use crate::system::{Code, Context, Error, Result, files};

const SURVEY_FILE: &str = "survey-1";
/// Present once a decode has contradicted the packets.
const DISTRUST_FILE: &str = "packets-distrusted";

/// A video or audio file, measured once and then known from the cache.
pub struct Media {
    pub path: PathBuf,
    pub identity: String,
    /// For everything derived from this file.
    pub cache: Entry,
    pub probe: Probe,
    /// `None` for a file with no pictures.
    pub index: Option<FrameIndex>,
    /// Seconds to the end of the last picture or sound, whatever the header says.
    pub duration: f64,
    /// For each audio stream whose clock jumps, the player's time at which it starts.
    pub spliced_sound: HashMap<usize, f64>,
}

/// The `meta` object of replies. Frame keys are null for a file with no pictures.
#[derive(Debug, Clone, Serialize)]
pub struct Meta {
    pub fps: Option<f64>,
    pub total_frames: Option<u64>,
    pub duration: f64,
    pub has_audio: bool,
}

/// What measuring a file finds.
#[derive(Serialize, Deserialize)]
struct Survey {
    probe: Probe,
    index: Option<FrameIndex>,
    duration: f64,
    spliced_sound: HashMap<usize, f64>,
    warnings: Vec<String>,
}

impl Media {
    pub fn open(ctx: &Context, path: &Path) -> Result<Self> {
        let path = files::absolute(path)?;
        input::check_is_file(&path)?;
        let identity = files::identity(&path)?;
        let mut cache = ctx.cache.entry(Area::Media, &identity)?;
        let trust_packets = cache.read(DISTRUST_FILE).is_none();
        if !trust_packets {
            // What was derived under the old numbering must not be found again.
            cache = ctx
                .cache
                .entry(Area::Media, &format!("{identity}-decoded"))?;
        }
        let survey = Survey::cached(ctx, &cache, || indexing::survey(ctx, &path, trust_packets))?;
        for warning in survey.warnings {
            ctx.warn(warning);
        }
        Ok(Self {
            path,
            identity,
            cache,
            probe: survey.probe,
            index: survey.index,
            duration: survey.duration,
            spliced_sound: survey.spliced_sound,
        })
    }

    /// Opens the file for `work`, which runs once more if decoding makes it renumber the frames.
    pub fn open_for<T>(
        ctx: &Context,
        path: &Path,
        mut work: impl FnMut(&Self) -> Result<T>,
    ) -> Result<T> {
        match work(&Self::open(ctx, path)?) {
            Err(error) if error.code == Code::Renumbered => work(&Self::open(ctx, path)?),
            result => result,
        }
    }

    /// Records that a decode contradicted the index, so that the next opening counts the frames
    /// with a full decode. The caller returns the error.
    pub fn distrust_packets(&self) -> Error {
        let renumbered = Error::new(
            Code::Renumbered,
            "the file's packets do not match its pictures",
            "Run the command again: it will count the frames with a full decode.",
        );
        self.cache
            .write(DISTRUST_FILE, &[])
            .err()
            .unwrap_or(renumbered)
    }

    pub fn video(&self) -> Result<(&VideoStream, &FrameIndex)> {
        let video = self.probe.video.as_ref().zip(self.index.as_ref());
        video.ok_or_else(|| {
            Error::new(
                Code::NoVideoStream,
                format!("{} has sound but no video", self.path.display()),
                "Use videoarm-audio to read what is said in it.",
            )
        })
    }

    pub fn meta(&self) -> Meta {
        Meta {
            fps: self.index.as_ref().map(|index| round_millis(index.fps())),
            total_frames: self.index.as_ref().map(FrameIndex::len),
            duration: round_millis(self.duration),
            has_audio: !self.probe.audio_tracks.is_empty(),
        }
    }

    /// The whole file by default. An end past the file is clamped; a start past it is an error.
    pub fn span(&self, start: Option<Time>, end: Option<Time>) -> Result<Span> {
        Span::within(self.duration, start, end)
    }
}

impl Survey {
    fn cached(ctx: &Context, cache: &Entry, make: impl FnOnce() -> Result<Self>) -> Result<Self> {
        if let Some(survey) = Self::load(cache) {
            return Ok(survey);
        }
        let _only_surveyor = ctx.wait_for_lock(cache, SURVEY_FILE)?;
        if let Some(survey) = Self::load(cache) {
            return Ok(survey);
        }
        let survey = make()?;
        // A line of JSON, then the index's tables, which are too long to keep as text.
        let mut bytes = serde_json::to_vec(&survey).map_err(Error::internal)?;
        bytes.push(b'\n');
        if let Some(index) = &survey.index {
            index.write_tables(&mut bytes);
        }
        cache.write(SURVEY_FILE, &bytes)?;
        Ok(survey)
    }

    fn load(cache: &Entry) -> Option<Self> {
        let bytes = cache.read(SURVEY_FILE)?;
        let (json, tables) = bytes.split_at(memchr::memchr(b'\n', &bytes)?);
        let mut survey: Self = serde_json::from_slice(json).ok()?;
        if let Some(index) = &mut survey.index {
            index.read_tables(&tables[1..])?;
        }
        Some(survey)
    }
}
