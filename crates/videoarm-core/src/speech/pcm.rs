//! Streams one audio track as 16 kHz mono, with sample 0 at the player's time 0.
//!
//! Samples are placed by their timestamps, so a late start or a gap becomes silence. ffmpeg's
//! resampler can do that too, but starts over when the track changes its format, as broadcasts
//! do. So the samples come wrapped in Matroska, which keeps their times.

use std::io::{self, BufReader, Read};

use crate::media::{self, Media};
use crate::system::process::Process;
use crate::system::{Context, Error, Result};

pub const RATE: usize = videoarm_whisper::SAMPLE_RATE;
/// A seek may land a little late, and a decoder needs a moment to settle.
const SEEK_MARGIN_SECONDS: f64 = 4.0;
/// Further ahead than this, seeking is quicker than decoding.
const MAX_SKIP: usize = 120 * RATE;
/// Timestamps jitter. Following them more closely than this would put clicks in the sound.
const MAX_DRIFT: usize = RATE / 12;
/// How ffmpeg's versions say that some of the sound was lost.
const DAMAGE_REPORTS: [&str; 4] = [
    "Error while decoding",
    "Error submitting packet",
    "Decoding error",
    "partial file",
];

pub fn seconds(samples: usize) -> f64 {
    samples as f64 / RATE as f64
}

pub fn samples(seconds: f64) -> usize {
    (seconds * RATE as f64).round() as usize
}

pub struct Reader<'a> {
    ctx: &'a Context,
    media: &'a Media,
    stream_index: usize,
    run: Option<Run>,
}

/// One run of ffmpeg.
struct Run {
    /// `None` at the end of the track.
    blocks: Option<Blocks<BufReader<Process>>>,
    /// The sample that ffmpeg's times count from.
    origin: usize,
    /// The sample that `buffer` starts with.
    position: usize,
    buffer: Vec<f32>,
    /// A block that lies beyond the last window.
    waiting: Option<Block>,
}

impl<'a> Reader<'a> {
    pub fn new(ctx: &'a Context, media: &'a Media, stream_index: usize) -> Self {
        Self {
            ctx,
            media,
            stream_index,
            run: None,
        }
    }

    /// Windows that move forward share one run of ffmpeg, even if they overlap.
    pub fn window(&mut self, start: usize, end: usize) -> Result<&[f32]> {
        let is_near = |run: &Run| (run.position..run.position + MAX_SKIP).contains(&start);
        let run = match self.run.take().filter(is_near) {
            Some(run) => run,
            None => self.start_run(start)?,
        };
        let run = self.run.insert(run);
        run.fill(end)?;
        run.buffer.drain(..start - run.position);
        run.position = start;
        Ok(&run.buffer[..end - start])
    }

    /// ffmpeg's input options, and the time that it then gives to the sample `start`.
    fn way_to(&self, start: usize) -> (Vec<String>, f64) {
        // ffmpeg mends a clock that jumps only on its own timeline, read from the track's start.
        if let Some(track_start) = self.media.spliced_sound.get(&self.stream_index) {
            return (Vec::new(), seconds(start) - track_start);
        }
        // The file's own timestamps, whichever stream starts first.
        let time = self.media.probe.origin_seconds + seconds(start);
        let mut options = vec!["-copyts".to_owned()];
        if seconds(start) > SEEK_MARGIN_SECONDS {
            let target = format!("{:.6}", time - SEEK_MARGIN_SECONDS);
            options.extend(
                ["-noaccurate_seek", "-seek_timestamp", "1", "-ss", &target].map(String::from),
            );
        }
        (options, time)
    }

    fn start_run(&self, start: usize) -> Result<Run> {
        let (options, time) = self.way_to(start);
        let filters = format!("asetpts=PTS-({time:.6})/TB,atrim=start=0");
        // The first packet is often the rest of one that the seek or the recording cut into.
        let (ctx, mut reports) = (self.ctx.clone(), 0);
        let ffmpeg = media::ffmpeg(&self.media.path, options)
            .args(["-map", &format!("0:{}", self.stream_index)])
            .args(["-map_metadata", "-1", "-map_chapters", "-1"])
            .args(["-af", &filters, "-ar", &RATE.to_string(), "-ac", "1"])
            .args(["-c:a", "pcm_f32le", "-f", "matroska", "-"])
            .on_stderr_line(move |line| {
                reports += usize::from(DAMAGE_REPORTS.iter().any(|report| line.contains(report)));
                if reports > 1 {
                    ctx.warn("some of the sound is damaged, so words may be missing");
                }
                false
            });
        Ok(Run {
            blocks: Some(Blocks {
                stream: BufReader::with_capacity(1 << 16, ffmpeg.spawn(self.ctx)?),
                cluster_millis: 0,
            }),
            origin: start,
            position: start,
            buffer: Vec::new(),
            waiting: None,
        })
    }
}

impl Run {
    fn fill(&mut self, end: usize) -> Result<()> {
        while self.position + self.buffer.len() < end {
            let reached = self.position + self.buffer.len();
            let Some(block) = self.next_block()? else {
                break;
            };
            let stated = self.origin + block.start;
            let start = if stated.abs_diff(reached) > MAX_DRIFT {
                stated
            } else {
                reached
            };
            if start >= end {
                self.waiting = Some(block);
                break;
            }
            self.buffer.resize(start.max(reached) - self.position, 0.0);
            self.buffer
                .extend(block.samples.iter().skip(reached.saturating_sub(start)));
        }
        self.buffer
            .resize(self.buffer.len().max(end - self.position), 0.0);
        Ok(())
    }

    fn next_block(&mut self) -> Result<Option<Block>> {
        let (None, Some(blocks)) = (&self.waiting, &mut self.blocks) else {
            return Ok(self.waiting.take());
        };
        match blocks.next() {
            Ok(block) => Ok(Some(block)),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                let ended = self
                    .blocks
                    .take()
                    .map(|blocks| blocks.stream.into_inner().finish());
                ended.transpose().map(|_| None)
            }
            Err(error) => Err(Error::internal(error)),
        }
    }
}

struct Block {
    /// In samples from the stream's time 0.
    start: usize,
    samples: Vec<f32>,
}

/// Reads just as much Matroska as ffmpeg writes for one track of floats.
struct Blocks<R> {
    stream: R,
    cluster_millis: u64,
}

impl<R: Read> Blocks<R> {
    fn next(&mut self) -> io::Result<Block> {
        // Element ids without their length marks.
        const SEGMENT: u64 = 0x0853_8067;
        const CLUSTER: u64 = 0x0f43_b675;
        const CLUSTER_TIME: u64 = 0x67;
        const BLOCK_GROUP: u64 = 0x20;
        const BLOCKS: [u64; 2] = [0x21, 0x23];
        loop {
            let (id, size) = (self.number()?, self.number()?);
            if [SEGMENT, CLUSTER, BLOCK_GROUP].contains(&id) {
                continue;
            }
            let mut body = Vec::with_capacity(size.min(1 << 16) as usize);
            (&mut self.stream).take(size).read_to_end(&mut body)?;
            match body.as_slice() {
                time if id == CLUSTER_TIME => self.cluster_millis = big_endian(0, time),
                [_track, high, low, _flags, data @ ..] if BLOCKS.contains(&id) => {
                    let offset = i16::from_be_bytes([*high, *low]);
                    let millis = self.cluster_millis.saturating_add_signed(offset.into());
                    let values = data
                        .as_chunks()
                        .0
                        .iter()
                        .map(|&bytes| f32::from_le_bytes(bytes));
                    return Ok(Block {
                        start: samples(millis.min(1 << 40) as f64 / 1000.0),
                        samples: values
                            .map(|value| if value.abs() < 1e6 { value } else { 0.0 })
                            .collect(),
                    });
                }
                _ => {}
            }
        }
    }

    /// Its first byte has a zero bit for each further byte, then a one.
    fn number(&mut self) -> io::Result<u64> {
        let mut bytes = [0_u8; 9];
        self.stream.read_exact(&mut bytes[..1])?;
        let more = bytes[0].leading_zeros() as usize;
        self.stream.read_exact(&mut bytes[1..=more])?;
        Ok(big_endian(
            u64::from(bytes[0]) & (0x7f >> more),
            &bytes[1..=more],
        ))
    }
}

fn big_endian(first: u64, bytes: &[u8]) -> u64 {
    bytes
        .iter()
        .fold(first, |number, &byte| number << 8 | u64::from(byte))
}
