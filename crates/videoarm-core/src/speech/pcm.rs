//! Streams one audio track as 16 kHz mono, with sample 0 at the player's time 0.

use std::io::Read;

use crate::media::{self, Media};
use crate::system::process::Process;
use crate::system::{Context, Error, Result};

pub const RATE: usize = videoarm_whisper::SAMPLE_RATE;
/// A seek may land a little late, and a decoder needs a moment to settle.
const SEEK_MARGIN_SECONDS: f64 = 4.0;
/// Further ahead than this, seeking is quicker than decoding.
const MAX_SKIP: usize = 120 * RATE;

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
    /// `None` at the end of the track.
    decoder: Option<Process>,
    /// The sample that `buffer` starts with; `None` before the first read.
    position: Option<usize>,
    buffer: Vec<f32>,
}

impl<'a> Reader<'a> {
    pub fn new(ctx: &'a Context, media: &'a Media, stream_index: usize) -> Self {
        Self {
            ctx,
            media,
            stream_index,
            decoder: None,
            position: None,
            buffer: Vec::new(),
        }
    }

    /// Where the track has no sound, the samples are silence. Windows that move forward share
    /// one run of ffmpeg, even if they overlap.
    pub fn window(&mut self, start: usize, end: usize) -> Result<&[f32]> {
        let is_near = |&position: &usize| (position..position + MAX_SKIP).contains(&start);
        let position = match self.position.filter(is_near) {
            Some(position) => position,
            None => {
                self.decoder = Some(self.decode_from(seconds(start))?);
                self.buffer.clear();
                start
            }
        };
        self.fill(end - position)?;
        self.buffer.drain(..start - position);
        self.position = Some(start);
        Ok(&self.buffer[..end - start])
    }

    fn fill(&mut self, length: usize) -> Result<()> {
        let wanted = 4 * length.saturating_sub(self.buffer.len());
        if let Some(decoder) = &mut self.decoder {
            let mut bytes = Vec::with_capacity(wanted);
            decoder
                .take(wanted as u64)
                .read_to_end(&mut bytes)
                .map_err(Error::internal)?;
            let values = bytes
                .as_chunks()
                .0
                .iter()
                .map(|&value| f32::from_le_bytes(value));
            self.buffer
                .extend(values.map(|value| if value.abs() < 1e6 { value } else { 0.0 }));
            if bytes.len() < wanted {
                self.finish()?;
            }
        }
        self.buffer.resize(length.max(self.buffer.len()), 0.0);
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        let Some(decoder) = self.decoder.take() else {
            return Ok(());
        };
        let exit = decoder.wait()?;
        exit.check()?;
        if let Some(complaint) = exit.stderr_tail.lines().next_back() {
            self.ctx.warn(format!(
                "some of the sound may be damaged or missing; ffmpeg says: {complaint}"
            ));
        }
        Ok(())
    }

    fn decode_from(&self, start: f64) -> Result<Process> {
        let container_start = self.media.probe.origin_seconds + start;
        // The file's own timestamps, whichever stream starts first.
        let mut options = vec!["-copyts".to_owned()];
        if start > SEEK_MARGIN_SECONDS {
            let target = format!("{:.6}", container_start - SEEK_MARGIN_SECONDS);
            options.extend(
                ["-noaccurate_seek", "-seek_timestamp", "1", "-ss", &target].map(String::from),
            );
        }
        // Samples are placed by their timestamps: a late start or a gap becomes silence.
        let filters = format!(
            "asetpts=PTS-({container_start:.6})/TB,atrim=start=0,aresample={RATE}:async=1:first_pts=0"
        );
        media::ffmpeg(&self.media.path, options)
            .args(["-map", &format!("0:{}", self.stream_index)])
            .args(["-af", &filters, "-ac", "1", "-f", "f32le", "-"])
            .spawn(self.ctx)
    }
}
