//! The video stream's packets, listed without decoding them.

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::path::Path;

use super::container::Container;
use super::input;
use super::probe::Probe;
use crate::system::process::Process;
use crate::system::{Code, Context, Error, Result};

/// Over 46 hours at 60 frames a second.
pub(super) const MAX_PACKETS: usize = 10_000_000;
/// In MPEG streams, players take a longer step for a reset of the clock.
pub(super) const MAX_MPEG_STEP_SECONDS: f64 = 10.0;
/// And ffmpeg, a longer step back in the sound.
const MAX_SOUND_OVERLAP_SECONDS: f64 = 0.1;
/// Stands for a missing timestamp, as in ffmpeg.
pub(super) const NO_PTS: i64 = i64::MIN;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Packet {
    /// When its picture is shown, in the stream's ticks.
    pub pts: i64,
    /// Where its bytes start in the file.
    pub position: u64,
    pub size: u32,
    pub is_key: bool,
    /// False for a packet that is decoded only so that others can be.
    pub is_shown: bool,
}

impl Packet {
    pub(super) fn from_ffprobe(pts: Option<i64>, position: u64, size: u32, flags: &str) -> Self {
        Self {
            pts: pts.unwrap_or(NO_PTS),
            position,
            size,
            is_key: flags.contains('K'),
            is_shown: !flags.contains('D'),
        }
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct Listing {
    /// In decoding order.
    pub packets: Vec<Packet>,
    /// How long the last picture lasts, where the file says.
    pub last_duration_ticks: Option<i64>,
    /// On the container's clock.
    pub audio_end_seconds: Option<f64>,
    /// See [`super::Media::spliced_sound`].
    pub spliced_sound: HashMap<usize, f64>,
    /// The file ends before its last packet does.
    pub is_cut_off: bool,
    /// The demuxer met something that it could not read.
    pub is_damaged: bool,
    /// Present when packets can be read straight from their positions.
    pub container: Option<Container>,
}

pub(super) fn too_many_frames() -> Error {
    Error::new(
        Code::LimitExceeded,
        format!("the video has over {MAX_PACKETS} frames, which is the limit"),
        "Split it with `ffmpeg -i VIDEO -c copy -f segment -segment_time 36000 part%d.mkv`.",
    )
}

/// Has ffprobe read the whole file: slower than its tables, but good for any container.
pub(super) fn start_listing(ctx: &Context, path: &Path) -> Result<Process> {
    let entries = "packet=stream_index,pts,pts_time,duration,duration_time,size,pos,flags";
    input::ffprobe(path)
        .args(["-of", "compact=p=0", "-show_entries", entries])
        .until(ctx.budget.deadline())
        .spawn(ctx)
}

/// `process` comes from [`start_listing`].
pub(super) fn read_listing(
    ctx: &Context,
    path: &Path,
    probe: &Probe,
    mut process: Process,
) -> Result<Listing> {
    let file_size = std::fs::metadata(path).map_or(1, |metadata| metadata.len());
    let video_stream = probe.video.as_ref().map(|video| video.stream_index);
    let mut listing = Listing::default();
    let mut latest_pts = NO_PTS;
    let mut clocks = HashMap::new();
    let is_sound = |&stream: &usize| {
        probe
            .audio_tracks
            .iter()
            .any(|track| track.stream_index == stream)
    };
    for (count, line) in BufReader::new(&mut process).lines().enumerate() {
        let line = line.map_err(Error::internal)?;
        let stream = field(&line, "stream_index");
        let position = field(&line, "pos").unwrap_or(0);
        if count % 4096 == 0 {
            let done = position as f64 / file_size as f64;
            ctx.progress.update("indexing", Some(done));
        }
        if stream.is_some() && stream == video_stream {
            let flags: String = field(&line, "flags").unwrap_or_default();
            let size = field(&line, "size").unwrap_or(0);
            let packet = Packet::from_ffprobe(field(&line, "pts"), position, size, &flags);
            if packet.is_shown && packet.pts >= latest_pts {
                latest_pts = packet.pts;
                listing.last_duration_ticks = field(&line, "duration");
            }
            listing.packets.push(packet);
            if listing.packets.len() > MAX_PACKETS {
                return Err(too_many_frames());
            }
        } else if let Some(stream) = stream.filter(is_sound) {
            let start = field(&line, "pts_time");
            let new_clock = || SoundClock::starting_at(start.unwrap_or(probe.origin_seconds));
            let clock = clocks.entry(stream).or_insert_with(new_clock);
            let length = field(&line, "duration_time").unwrap_or(0.0);
            clock.add(start, length, probe.is_mpeg_stream());
        }
    }
    let exit = process.wait().map_err(Error::not_resumable)?;
    if listing.packets.is_empty() && clocks.is_empty() {
        exit.check()?;
    }
    listing.is_damaged = !exit.status.success() || !exit.stderr_tail.is_empty();
    listing.audio_end_seconds = clocks.values().map(|clock| clock.end).reduce(f64::max);
    clocks.retain(|_, clock| clock.shift.is_some());
    let start_of =
        |(stream, clock): (usize, SoundClock)| (stream, clock.start - probe.origin_seconds);
    listing.spliced_sound = clocks.into_iter().map(start_of).collect();
    Ok(listing)
}

/// Follows one audio stream, and goes straight on where its clock jumps. In seconds.
struct SoundClock {
    start: f64,
    end: f64,
    /// What mends the timestamps since the last jump.
    shift: Option<f64>,
}

impl SoundClock {
    fn starting_at(start: f64) -> Self {
        Self {
            start,
            end: start,
            shift: None,
        }
    }

    fn add(&mut self, stated_start: Option<f64>, length: f64, may_jump: bool) {
        let shift = self.shift.unwrap_or(0.0);
        let gap = stated_start.map_or(0.0, |start| start + shift - self.end);
        if may_jump && !(-MAX_SOUND_OVERLAP_SECONDS..=MAX_MPEG_STEP_SECONDS).contains(&gap) {
            self.shift = Some(shift - gap);
        } else {
            self.end += gap;
        }
        self.end += length;
    }
}

/// A value from a line of `name=value|name=value`; `N/A` parses as nothing.
fn field<T: std::str::FromStr>(line: &str, name: &str) -> Option<T> {
    let mut pairs = line.split('|');
    let value = pairs.find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
    value.parse().ok()
}
