//! A video or audio file, measured once and then known from the cache.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::index::{FrameAccess, FrameIndex};
use super::indexing::Doubts;
use super::input;
use super::measurement::{DOUBTS_FILE, Measurement};
use super::probe::{AudioTrack, Probe, VideoStream};
use super::time::{Span, Time, TimeRange, round_millis};
use crate::message;
use crate::system::cache::Entry;
use crate::system::watched_file::WatchedFile;
use crate::system::{Code, Context, Error, Result};

/// A seek in the sound may land a little late, and a decoder needs a moment to settle.
const SEEK_MARGIN_SECONDS: f64 = 4.0;

/// A file's streams, its length and its frames.
pub struct Media {
    /// The file's absolute path.
    pub path: PathBuf,
    /// A fingerprint of the file, which changes when the file does.
    pub(crate) identity: String,
    /// The cache entry for everything derived from this file. It refuses writes once the file has
    /// changed.
    pub cache: Entry,
    /// What the headers say.
    pub probe: Probe,
    /// The video's frames. `None` for a file with no pictures.
    pub index: Option<FrameIndex>,
    /// Seconds to the end of the last picture or sound, whatever the header says.
    pub duration: f64,
    /// For each audio stream whose clock jumps, the player's time at which it starts.
    pub(crate) spliced_sound: HashMap<usize, f64>,
    /// Holds the measurement and the doubts. It is also `cache`, unless the frames were renumbered.
    measurement_cache: Entry,
    doubts: Doubts,
}

/// The `meta` object of replies. Frame keys are null for a file with no pictures.
#[derive(Debug, Clone, Serialize)]
pub struct Meta {
    /// The average frame rate of the whole stream.
    pub fps: Option<f64>,
    /// The number of frames that a decode of the whole stream gives.
    pub total_frames: Option<u64>,
    /// The length in seconds, rounded to the millisecond.
    pub duration: f64,
    /// Whether there is an audio track, silent or not.
    pub has_audio: bool,
}

/// What can be said of a file without counting its frames.
#[derive(Debug, Clone)]
pub struct Outline {
    /// The file's absolute path.
    pub path: PathBuf,
    /// If the frames would have to be counted, their keys are null and the duration is the
    /// header's.
    pub meta: Meta,
    /// Whether there are pictures.
    pub has_video: bool,
}

impl Media {
    /// Probes and indexes a file, or reads the result from the cache. If the budget runs out, the
    /// work so far is saved.
    pub fn open(ctx: &Context, path: &Path) -> Result<Self> {
        Self::measure(ctx, path, true)
    }

    pub(crate) fn outline(ctx: &Context, path: &Path) -> Result<Outline> {
        let media = Self::measure(ctx, path, false)?;
        Ok(Outline {
            meta: media.meta(),
            has_video: media.probe.video.is_some(),
            path: media.path,
        })
    }

    fn measure(ctx: &Context, path: &Path, may_wait: bool) -> Result<Self> {
        ctx.check_readable(path)?;
        let path = input::usable_file(path)?;
        let file = WatchedFile::open(&ctx.memo, &path)?;
        let identity = file.identity().to_owned();
        let measurement_cache = ctx.cache.entry_of_file(&file, &identity)?;
        let measured = Measurement::of(ctx, &measurement_cache, &path, may_wait);
        // A file that is cut while it is read seems broken.
        let measured = measured.or_else(|error| file.check().and(Err(error)))?;
        for warning in measured.warnings {
            ctx.warn(warning);
        }
        let cache = match measured.numbering {
            None => measurement_cache.clone(),
            // What was derived under another numbering must not be found.
            Some(number) => {
                (ctx.cache).entry_of_file(&file, &format!("{identity}-{number:08x}"))?
            }
        };
        Ok(Self {
            path,
            identity,
            cache,
            probe: measured.probe,
            index: measured.index,
            duration: measured.duration,
            spliced_sound: measured.spliced_sound,
            measurement_cache,
            doubts: measured.doubts,
        })
    }

    /// Runs `work`, which opens a file, again whenever decoding makes it renumber the frames.
    pub(crate) fn until_numbered<T>(mut work: impl FnMut() -> Result<T>) -> Result<T> {
        loop {
            match work() {
                Err(error) if error.code == Code::Renumbered => {}
                result => return result,
            }
        }
    }

    /// Whether the packets at `places` were decoded to make the index.
    pub(crate) fn has_checked(&self, places: &Range<usize>) -> bool {
        let covers = |doubt: &Range<usize>| doubt.start <= places.start && places.end <= doubt.end;
        self.index.as_ref().is_some_and(|index| index.is_decoded)
            || self.doubts.packets.iter().any(covers)
    }

    /// Records that decoding the packets at `places` contradicted the index, so that the next
    /// opening decodes them to number the frames. The caller returns the error.
    pub(crate) fn doubt(&self, places: Range<usize>) -> Error {
        let mut doubts = self.doubts.clone();
        match self.video() {
            Ok((video, index))
                if matches!(index.access, FrameAccess::Packets(_))
                    && !self.has_checked(&places) =>
            {
                let is_short = video.is_cheap_to_decode(index.len());
                (doubts.packets).push(if is_short { 0..usize::MAX } else { places });
            }
            _ => doubts.needs_count = true,
        }
        let renumbered = Error::new(
            Code::Renumbered,
            "the file's packets do not match its pictures",
            "Run the command again: it will number the frames by decoding them.",
        );
        let saved = self.measurement_cache.write_json(DOUBTS_FILE, &doubts);
        saved.err().unwrap_or(renumbered)
    }

    /// The picture stream and its frames, or an error that says there is none.
    pub fn video(&self) -> Result<(&VideoStream, &FrameIndex)> {
        let video = self.probe.video.as_ref().zip(self.index.as_ref());
        video.ok_or_else(|| {
            Error::new(
                Code::NoVideoStream,
                format!("{} has sound but no video", self.path.display()),
                message!("Use <@audio> to read what is said in it."),
            )
        })
    }

    /// ffmpeg's input options for reading a track from the player's time `seconds`, and the
    /// timestamp that it then gives to that moment.
    pub(crate) fn seek_in_sound(&self, track: &AudioTrack, seconds: f64) -> (Vec<String>, f64) {
        // ffmpeg corrects a clock that jumps only if it reads the track from its start, without
        // `-copyts`.
        if let Some(track_start) = self.spliced_sound.get(&track.stream_index) {
            return (Vec::new(), seconds - track_start);
        }
        let timestamp = self.probe.origin_seconds + seconds;
        let target = format!("{:.6}", timestamp - SEEK_MARGIN_SECONDS);
        let mut options = vec!["-copyts"];
        if seconds > SEEK_MARGIN_SECONDS {
            options.extend(["-noaccurate_seek", "-seek_timestamp", "1", "-ss", &target]);
        }
        (options.into_iter().map(String::from).collect(), timestamp)
    }

    /// The figures that every reply gives.
    pub fn meta(&self) -> Meta {
        Meta {
            fps: self.index.as_ref().map(|index| round_millis(index.fps())),
            total_frames: self.index.as_ref().map(FrameIndex::len),
            duration: round_millis(self.duration),
            has_audio: !self.probe.audio_tracks.is_empty(),
        }
    }

    /// The span between two times, which default to the file's ends. An end past the file is
    /// clamped; a start past it is an error.
    pub(crate) fn span(&self, start: Option<Time>, end: Option<Time>) -> Result<Span> {
        TimeRange { start, end }.within(self.duration)
    }

    /// The frame on screen at `time`. A time past the end is an error.
    pub(crate) fn frame_at(&self, time: Time) -> Result<u64> {
        Ok(self.video()?.1.frame_at(self.span(Some(time), None)?.start))
    }
}
