//! Streams one audio track with sample 0 at the player's time 0.
//!
//! Samples are placed by their timestamps, so a late start or a gap becomes silence. ffmpeg's
//! resampler can do that too, but starts over when the track changes its format, as broadcasts
//! do. So the samples come wrapped in Matroska, which keeps their times.
//!
//! A decoder's output depends a little on where it started, and that is enough to change a word.
//! So the track is divided into sections on a fixed grid, each decoded by its own run of ffmpeg:
//! a sample is then the same whatever was read before it.

use std::io::{self, BufReader};
use std::sync::{Arc, Mutex};

use anyhow::Context as _;

use super::matroska::Blocks;
use crate::media::probe::AudioTrack;
use crate::media::time::whole_clock;
use crate::media::{self, Media};
use crate::message;
use crate::system::process::Process;
use crate::system::{Code, Context, Error, Result, files, lock};

pub(crate) const RATE: usize = videoarm_whisper::SAMPLE_RATE;
/// Starting ffmpeg costs about as much as decoding a section.
const SECTION_SECONDS: usize = 240;
pub(crate) const SECTION: usize = SECTION_SECONDS * RATE;
/// Timestamps jitter. Following them more closely than this would put clicks in the sound.
const MAX_DRIFT_SECONDS: f64 = 1.0 / 12.0;
/// Sound that ends sooner than this before its last packet was not read whole.
const MAX_SHORTFALL_SECONDS: f64 = 1.0;
/// Codecs of recorders, whose channels may each be a microphone. Others are mixed to stereo.
const MULTITRACK_CODECS: [&str; 4] = ["pcm_", "flac", "alac", "wavpack"];
const MAX_CHANNELS: u64 = 16;
/// How ffmpeg's versions say that some of the sound was lost.
const DAMAGE_REPORTS: [&str; 4] = [
    "Error while decoding",
    "Error submitting packet",
    "Decoding error",
    "partial file",
];
/// How they say that the disk or the network failed, which is no fault of the file.
const READ_FAILURES: [&str; 3] = ["Input/output error", "I/O error", "Stale file handle"];

pub(crate) fn seconds(samples: usize) -> f64 {
    samples as f64 / RATE as f64
}

pub(crate) fn samples(seconds: f64) -> usize {
    (seconds * RATE as f64).round() as usize
}

/// The form in which a track is read.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub(crate) rate: usize,
    /// Otherwise surround sound is mixed to stereo.
    pub(crate) keeps_surround: bool,
}

/// As the speech models take it.
pub(crate) const SPEECH: Format = Format {
    rate: RATE,
    keeps_surround: false,
};

/// The channels of one track, all of one length.
pub(crate) struct TrackSound<'a> {
    pub(crate) track: &'a AudioTrack,
    pub(crate) channels: Vec<Vec<f32>>,
}

/// Reads the same windows from several tracks.
pub(crate) struct Readers<'a>(Vec<Reader<'a>>);

impl<'a> Readers<'a> {
    pub(crate) fn new(
        ctx: &'a Context,
        media: &'a Media,
        tracks: &[&'a AudioTrack],
        format: Format,
    ) -> Self {
        let reader = |&track| Reader::new(ctx, media, track, format);
        Self(tracks.iter().map(reader).collect())
    }

    /// Each track's samples from `start` to `end`. Windows that move forward share the decoding,
    /// even if they overlap.
    pub(crate) fn window(&mut self, start: usize, end: usize) -> Result<Vec<TrackSound<'a>>> {
        (self.0.iter_mut().map(|one| one.window(start, end))).collect()
    }

    /// Whether any of the sound read so far was lost or broken.
    pub(crate) fn is_damaged(&self) -> bool {
        self.0.iter().any(|reader| reader.is_damaged)
    }
}

struct Reader<'a> {
    ctx: &'a Context,
    media: &'a Media,
    track: &'a AudioTrack,
    rate: usize,
    /// The samples from `position` on, for each channel.
    channels: Vec<Vec<f32>>,
    position: usize,
    run: Option<Run>,
    /// There is known to be no sound from this sample on.
    end: usize,
    is_damaged: bool,
}

/// One run of ffmpeg.
struct Run {
    blocks: Blocks<BufReader<Process>>,
    /// The sample that ffmpeg's times count from.
    origin: usize,
    /// The sample after the last that ffmpeg gave.
    next: usize,
    /// A block that is not yet due, and the sample that it starts at.
    waiting: Option<(usize, Vec<f32>)>,
    complaints: Arc<Mutex<Complaints>>,
}

/// How many lines of each kind ffmpeg has printed.
#[derive(Clone, Copy, Default)]
struct Complaints {
    of_damage: usize,
    of_reading: usize,
    in_all: usize,
}

impl<'a> Reader<'a> {
    fn new(ctx: &'a Context, media: &'a Media, track: &'a AudioTrack, format: Format) -> Self {
        let is_multitrack = (MULTITRACK_CODECS.iter()).any(|name| track.codec.starts_with(name));
        let channels = match track.channels {
            ..=1 => 1,
            count @ ..=MAX_CHANNELS if is_multitrack || format.keeps_surround => count as usize,
            _ => 2,
        };
        Self {
            ctx,
            media,
            track,
            channels: vec![Vec::new(); channels],
            rate: format.rate,
            position: 0,
            run: None,
            end: usize::MAX,
            is_damaged: false,
        }
    }

    fn window(&mut self, start: usize, end: usize) -> Result<TrackSound<'a>> {
        let section_start = self.section_of(start).start;
        if start < self.position || section_start > self.reached() {
            self.channels.iter_mut().for_each(Vec::clear);
            (self.position, self.run) = (section_start, None);
        }
        loop {
            let passed = start.min(self.reached()) - self.position;
            for channel in &mut self.channels {
                channel.drain(..passed);
            }
            self.position += passed;
            if self.reached() >= end {
                let part = |channel: &Vec<f32>| channel[..end - start].to_vec();
                let (track, channels) = (self.track, self.channels.iter().map(part).collect());
                return Ok(TrackSound { track, channels });
            }
            // In steps, so that what lies before the window is never all in memory.
            self.fill(end.min(self.reached() + 10 * self.rate))?;
        }
    }

    fn reached(&self) -> usize {
        self.position + self.channels[0].len()
    }

    fn section_of(&self, sample: usize) -> std::ops::Range<usize> {
        let length = SECTION_SECONDS * self.rate;
        // ffmpeg mends a clock that jumps only on its own timeline, read from the track's start.
        match self.spliced_start() {
            Some(_) => 0..usize::MAX,
            None => sample / length * length..(sample / length + 1) * length,
        }
    }

    fn spliced_start(&self) -> Option<f64> {
        (self.media.spliced_sound.get(&self.track.stream_index)).copied()
    }

    /// Reads on to `goal` or a little further, or to the end of the section.
    fn fill(&mut self, goal: usize) -> Result<()> {
        let section = self.section_of(self.reached());
        let (goal, width) = (goal.min(section.end), self.channels.len());
        if self.reached() == section.start && section.start < self.end {
            self.run = Some(self.start_run(section.start)?);
        }
        while self.reached() < goal {
            let Some((start, values)) = self.next_block(goal)? else {
                break;
            };
            for (index, channel) in self.channels.iter_mut().enumerate() {
                channel.resize(start - self.position, 0.0);
                let own = values.iter().skip(index).step_by(width);
                channel.extend(own.take(section.end - start));
            }
        }
        let length = self.reached().max(goal) - self.position;
        for channel in &mut self.channels {
            channel.resize(length, 0.0);
        }
        Ok(())
    }

    /// The next block and the sample that it starts at, if that is before `goal`.
    fn next_block(&mut self, goal: usize) -> Result<Option<(usize, Vec<f32>)>> {
        let Some(run) = &mut self.run else {
            return Ok(None);
        };
        if run.waiting.is_none() {
            match run.read_block(self.channels.len(), self.rate) {
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    return self.finish_run().map(|()| None);
                }
                block => run.waiting = Some(block.context("cannot read from ffmpeg")?),
            }
        }
        // The first packet is often the rest of one that the seek or the recording cut into.
        self.is_damaged |= lock(&run.complaints).of_damage > 1;
        Ok(run.waiting.take_if(|(start, _)| *start < goal))
    }

    /// ffmpeg exits with 0 where it cannot read on, so an early end is checked against the packets.
    fn finish_run(&mut self) -> Result<()> {
        let Some(run) = self.run.take() else {
            return Ok(());
        };
        let exit = run.blocks.stream.into_inner().wait()?;
        let (time, path) = (
            whole_clock(run.next as f64 / self.rate as f64),
            self.media.path.display(),
        );
        if files::identity(&self.media.path)? != self.media.identity {
            return Err(Error::new(
                Code::UnreadableMedia,
                format!("{path} changed while its sound was being read"),
                "Run this again once the file is complete.",
            ));
        }
        if self.track.undecodable && !exit.status.success() {
            let AudioTrack { index, codec, .. } = self.track;
            return Err(Error::new(
                Code::UnreadableMedia,
                format!("this ffmpeg cannot decode audio track {index} ({codec}) of {path}"),
                message!("Choose another <audio_track>, or export the video again with AAC sound."),
            ));
        }
        exit.check()?;
        let complaints = *lock(&run.complaints);
        self.is_damaged |= complaints.of_damage > 1;
        let has_failed = complaints.of_reading > 0;
        if !has_failed
            && !self
                .has_packets_after(run.next as f64 / self.rate as f64 + MAX_SHORTFALL_SECONDS)?
        {
            self.end = run.next;
        } else if !has_failed && complaints.in_all > 0 {
            self.is_damaged = true;
        } else {
            return Err(Error::new(
                Code::UnreadableMedia,
                format!("the sound of {path} could not be read past {time}, though it goes on"),
                "Check the disk or share that it is on, and run this again.",
            ));
        }
        Ok(())
    }

    fn has_packets_after(&self, time: f64) -> Result<bool> {
        // A spliced stream's timestamps do not say where a packet lies.
        if time >= self.media.duration || self.spliced_start().is_some() {
            return Ok(false);
        }
        let time = time + self.media.probe.origin_seconds;
        let listing = media::ffprobe(&self.media.path)
            .args(["-select_streams", &self.track.stream_index.to_string()])
            .args(["-show_entries", "packet=pts_time"])
            .args(["-of", "default=nw=1:nk=1"])
            .output(self.ctx)?;
        let is_later = |line: &str| line.trim().parse().is_ok_and(|packet: f64| packet > time);
        Ok(String::from_utf8_lossy(&listing).lines().any(is_later))
    }

    fn start_run(&self, start: usize) -> Result<Run> {
        let (options, time) = self
            .media
            .seek_in_sound(self.track, start as f64 / self.rate as f64);
        let filters = format!("asetpts=PTS-({time:.6})/TB,atrim=start=0");
        let complaints = Arc::new(Mutex::new(Complaints::default()));
        let counted = Arc::clone(&complaints);
        let ffmpeg = media::ffmpeg(&self.media.path, options)
            .built(|ffmpeg| {
                // With more than two channels, `-ac` would remix their layout into its default one.
                if self.channels.len() <= 2 {
                    ffmpeg.args(["-ac", &self.channels.len().to_string()]);
                }
                ffmpeg
                    .map(format!("0:{}", self.track.stream_index))
                    .args(["-map_metadata", "-1", "-map_chapters", "-1"])
                    .args(["-af", &filters, "-ar", &self.rate.to_string()])
                    .codec_audio("pcm_f32le")
                    .format("matroska")
                    .pipe_stdout()
            })
            .on_stderr_line(move |line| {
                let says = |reports: &[&str]| reports.iter().any(|report| line.contains(report));
                let (mut count, is_damage) = (lock(&counted), says(&DAMAGE_REPORTS));
                count.of_damage += usize::from(is_damage);
                count.of_reading += usize::from(!is_damage && says(&READ_FAILURES));
                count.in_all += 1;
                false
            });
        Ok(Run {
            blocks: Blocks::new(BufReader::with_capacity(1 << 16, ffmpeg.spawn(self.ctx)?)),
            origin: start,
            next: start,
            waiting: None,
            complaints,
        })
    }
}

impl Run {
    /// A block's first sample, and those of its values that no earlier block overlaps.
    fn read_block(&mut self, channels: usize, rate: usize) -> io::Result<(usize, Vec<f32>)> {
        let (start_seconds, mut values) = self.blocks.next()?;
        let stated = self.origin + (start_seconds * rate as f64).round() as usize;
        let has_jumped = stated.abs_diff(self.next) > (MAX_DRIFT_SECONDS * rate as f64) as usize;
        let start = if has_jumped { stated } else { self.next };
        let overlap = self.next.saturating_sub(start) * channels;
        values.drain(..overlap.min(values.len()));
        values.truncate(values.len() / channels * channels);
        let start = start.max(self.next);
        self.next = start + values.len() / channels;
        Ok((start, values))
    }
}
