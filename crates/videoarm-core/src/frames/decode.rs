//! Gets the pictures of given frames, by the fastest way that proves right.
//!
//! Every way is checked against the index: the decoder must put out exactly the pictures that are
//! due, in order. When it does not, the frames still owed go to the next way down:
//!
//! 1. an excerpt of just the needed packets, piped to one decoder;
//! 2. a seek by ffmpeg, tried from further back each time;
//! 3. a decode from the start that counts the frames, with an index made the same way.

use std::collections::VecDeque;
use std::io::Read;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::filters;
use super::pass::{Feed, Pass, can_splice};
use super::plan::{Stretch, stretches};
use crate::geometry::Rect;
use crate::media::container::{Container, Reader};
use crate::media::decoder::{Decoder, Dialect, Event, Input, ROUGH};
use crate::media::probe::VideoStream;
use crate::media::time::clock;
use crate::media::{Access, FrameIndex, Media};
use crate::system::process::Exit;
use crate::system::{Code, Context, Error, IoContext, Result, cores};

/// Keeps the filter that picks frames well inside Windows' limit on a command line.
const MAX_RUNS_PER_PASS: usize = 300;
/// Starting ffmpeg costs about as much as decoding this.
const START_UP_PIXELS: u64 = 100_000_000;
/// Keyframes and seconds to go back on each try of a seek.
const SEEK_MARGINS: [(usize, f64); 3] = [(0, 0.0), (1, 1.0), (3, 10.0)];
/// A decoder that starts mid-stream complains about the references of its first pictures.
const SETTLING_PICTURES: usize = 20;
const MAX_PARALLEL_SEEKS: usize = 8;
/// How long one frame may take once the budget is spent. Every run has to get one.
const GRACE: Duration = Duration::from_secs(20);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pixels {
    Rgb,
    Gray,
    /// The stored brightness, point-sampled and not deblocked: the cheapest way to see change.
    Luma,
}

#[derive(Debug, Clone, Copy)]
pub struct Render {
    /// In display pixels; the whole picture if `None`.
    pub crop: Option<Rect>,
    pub width: u32,
    pub height: u32,
    pub pixels: Pixels,
}

impl Render {
    pub fn bytes(&self) -> usize {
        let channels = if self.pixels == Pixels::Rgb { 3 } else { 1 };
        self.width as usize * self.height as usize * channels
    }
}

/// Calls `on_picture` with each of `frames`, which must increase, until it breaks off.
///
/// The budget is the caller's to keep, between frames. Only a single frame that takes far beyond
/// it ends the decode, as not resumable. Open the file with [`Media::open_for`].
pub fn decode(
    ctx: &Context,
    media: &Media,
    frames: &[u64],
    render: &Render,
    mut on_picture: impl FnMut(u64, &[u8]) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let (video, index) = media.video()?;
    if !frames.is_sorted_by(|a, b| a < b) || frames.last() > Some(&index.last_frame()) {
        return Err(Error::internal(
            "frames to decode are out of order or past the end",
        ));
    }
    let mut job = Job {
        ctx,
        media,
        video,
        index,
        picture_filters: picture_filters(ctx, video, render)?,
        decoder_options: if render.pixels == Pixels::Luma {
            &ROUGH
        } else {
            &[]
        },
        dialect: Dialect::Current,
        picture: vec![0; render.bytes()],
        on_picture: &mut on_picture,
        owed: frames,
    };
    while !job.owed.is_empty() {
        let runs = job
            .owed
            .chunk_by(|a, b| a + 1 == *b)
            .take(MAX_RUNS_PER_PASS);
        let batch = &job.owed[..runs.map(<[u64]>::len).sum()];
        match &index.access {
            Access::Packets(container) => job.by_excerpts(container, batch)?,
            Access::Seek => job.by_seeking(batch, false)?,
            Access::Count => job.by_counting(batch)?,
        }
    }
    Ok(())
}

fn picture_filters(ctx: &Context, video: &VideoStream, render: &Render) -> Result<String> {
    let mut tone_map = video.hdr.filter(|_| render.pixels == Pixels::Rgb);
    if tone_map.is_some() && !filters::can_tone_map(ctx)? {
        ctx.warn(
            "the video is HDR and this ffmpeg has no zscale filter, so colours look washed out",
        );
        tone_map = None;
    }
    if video.needs_dolby_vision && render.pixels == Pixels::Rgb {
        ctx.warn("the video is Dolby Vision profile 5, so colours are tinted green and purple");
    }
    Ok(filters::picture(video, render, tone_map))
}

type OnPicture<'a> = dyn FnMut(u64, &[u8]) -> Result<ControlFlow<()>> + 'a;

struct Job<'a> {
    ctx: &'a Context,
    media: &'a Media,
    video: &'a VideoStream,
    index: &'a FrameIndex,
    picture_filters: String,
    decoder_options: &'static [&'static str],
    dialect: Dialect,
    picture: Vec<u8>,
    on_picture: &'a mut OnPicture<'a>,
    /// The frames not yet delivered. Emptied when the caller breaks off.
    owed: &'a [u64],
}

/// Why a pass did not deliver all its frames.
enum Failure {
    Complaint,
    WrongPicture,
    EndedEarly(Exit),
}

impl<'a> Job<'a> {
    /// The start of what is owed, as far as it belongs to `frames`.
    fn still_owed(&self, frames: &[u64]) -> &'a [u64] {
        &self.owed[..self
            .owed
            .partition_point(|frame| Some(frame) <= frames.last())]
    }

    fn by_excerpts(&mut self, container: &Container, frames: &[u64]) -> Result<()> {
        let (index, codec) = (self.index, &self.video.codec);
        let mut file = Reader::open(&self.media.path).cannot("read", &self.media.path)?;
        let all = stretches(index, frames, 0);
        let first_packets = all
            .iter()
            .map(|stretch| &index.packets()[*stretch.packets.start()]);
        let splices: Vec<_> = first_packets
            .map(|first| can_splice(container, codec, &mut file, first))
            .collect();
        let mut rest = &all[..];
        for group in splices.chunk_by(|a, b| a == b) {
            let (these, later) = rest.split_at(group.len());
            rest = later;
            let last_frames = these[these.len() - 1].frames;
            let mut expects_damage = false;
            if group[0] && !self.owed.is_empty() {
                let pass = Pass::of_excerpt(index, container, codec, &mut file, these);
                expects_damage = matches!(self.run(&pass, None, 0)?, Some(Failure::Complaint));
            }
            self.by_seeking(self.still_owed(last_frames), expects_damage)?;
        }
        Ok(())
    }

    /// Later stretches' decoders are started early, so that they work while we read this one.
    fn by_seeking(&mut self, frames: &[u64], expects_damage: bool) -> Result<()> {
        // A seek knows a frame only by its timestamp.
        if !frames.is_empty() && self.index.repeated_timestamps() > 0 {
            return Err(self.media.distrust_packets());
        }
        let bridge = (START_UP_PIXELS / self.video.coded_pixels()) as usize;
        let mut waiting = stretches(self.index, frames, bridge).into_iter();
        let mut started = VecDeque::new();
        let settling = if expects_damage { 0 } else { SETTLING_PICTURES };
        while !self.owed.is_empty() {
            while started.len() <= cores().min(MAX_PARALLEL_SEEKS)
                && let Some(stretch) = waiting.next()
            {
                let pass = self.seek_pass(&stretch, SEEK_MARGINS[0]);
                started.push_back((self.start(&pass)?, pass, stretch.frames));
            }
            let Some((decoder, pass, frames)) = started.pop_front() else {
                break;
            };
            let mut failure = self.run(&pass, Some(decoder), settling)?;
            for margin in &SEEK_MARGINS[1..] {
                if let Some(stretch) =
                    stretches(self.index, self.still_owed(frames), bridge).first()
                {
                    failure = self.run(&self.seek_pass(stretch, *margin), None, settling)?;
                }
            }
            match (self.still_owed(frames), failure) {
                ([], _) => {}
                (_, Some(Failure::EndedEarly(exit))) if !exit.status.success() => exit.check()?,
                (owed, _) if self.index.is_decoded => self.by_counting(owed)?,
                _ => return Err(self.media.distrust_packets()),
            }
        }
        Ok(())
    }

    fn seek_pass(&self, stretch: &Stretch, (keys_back, seconds_back): (usize, f64)) -> Pass<'a> {
        let key = self
            .index
            .keys_before(stretch.packets.start() + 1)
            .nth_back(keys_back);
        // In MPEG streams ffmpeg seeks by decoding time, and to any packet, key or not.
        let lead = if self.media.probe.is_mpeg_stream() {
            0.5
        } else {
            0.0
        };
        let seconds = key.map(|key| self.index.time_of_pts(self.index.packets()[key].pts));
        let seconds = seconds.map(|seconds| seconds - seconds_back - lead);
        let seconds = seconds.filter(|&seconds| seconds > self.index.time_of(0));
        let on_its_clock = seconds.map(|seconds| seconds + self.media.probe.origin_seconds);
        Pass::of_seek(self.index, stretch, on_its_clock)
    }

    fn by_counting(&mut self, frames: &[u64]) -> Result<()> {
        let pass = Pass::of_counting(frames, (self.video.coded_width, self.video.coded_height));
        let Some(failure) = self.run(&pass, None, 0)? else {
            return Ok(());
        };
        if let Failure::EndedEarly(exit) = failure {
            exit.check()?;
        }
        Err(Error::new(
            Code::UnreadableMedia,
            format!(
                "{} gave fewer frames than when it was indexed",
                self.media.path.display()
            ),
            "If ffmpeg was changed since then, run videoarm-clean and try again.",
        ))
    }

    fn start(&self, pass: &Pass) -> Result<Decoder> {
        let mut options = self.decoder_options.to_vec();
        let mut input = Input::File {
            path: &self.media.path,
            stream_index: self.video.stream_index,
        };
        let time;
        match &pass.feed {
            Feed::Excerpt(excerpt) => {
                input = Input::Stdin {
                    format: excerpt.container.format(),
                }
            }
            Feed::File { seek_seconds: None } => {}
            Feed::File {
                seek_seconds: Some(seconds),
            } => {
                // A hair past the keyframe, so that rounding cannot land on the one before.
                time = format!("{:.6}", seconds + 0.000_01);
                options.extend(["-noaccurate_seek", "-seek_timestamp", "1", "-ss", &time]);
            }
            Feed::Counted => options.extend(["-reinit_filter", "0"]),
        }
        let filters = format!("{},{}", pass.picker, self.picture_filters);
        Decoder::start(self.ctx, input, &options, &filters, self.dialect)
    }

    /// Delivers the pass's frames for as long as they prove right. Complaints do not count
    /// until `settling` pictures are out.
    fn run(
        &mut self,
        pass: &Pass,
        started: Option<Decoder>,
        settling: usize,
    ) -> Result<Option<Failure>> {
        let mut decoder = match started {
            Some(decoder) => decoder,
            None => self.start(pass)?,
        };
        let (path, dialect) = (&self.media.path, decoder.dialect);
        let failure = std::thread::scope(|scope| {
            let feeder = match (&pass.feed, decoder.process.take_stdin()) {
                (Feed::Excerpt(excerpt), Some(stdin)) => {
                    Some(scope.spawn(move || excerpt.write_to(stdin, path)))
                }
                _ => None,
            };
            let failure = self.receive(pass, decoder, settling);
            feeder.and_then(|feeder| feeder.join().ok()).transpose()?;
            failure
        })?;
        if matches!(&failure, Some(Failure::EndedEarly(exit)) if dialect.is_refused(exit)) {
            self.dialect = Dialect::Before5_1;
            return self.run(pass, None, settling);
        }
        Ok(failure)
    }

    fn receive(
        &mut self,
        pass: &Pass,
        mut decoder: Decoder,
        settling: usize,
    ) -> Result<Option<Failure>> {
        let mut due = pass.due.iter().peekable();
        let mut pictures_out = 0;
        // After a seek, earlier pictures may come first.
        let mut is_under_way = !matches!(pass.feed, Feed::File { .. });
        while due.peek().is_some() && !self.owed.is_empty() {
            let deadline = self.ctx.budget.deadline();
            decoder
                .process
                .set_deadline(deadline.map(|end| end.max(Instant::now() + GRACE)));
            if decoder.process.read_exact(&mut self.picture).is_err() {
                let exit = decoder.process.wait().map_err(Error::not_resumable)?;
                return Ok(Some(Failure::EndedEarly(exit)));
            }
            // The picture's timestamp was printed before the picture was, so this cannot block.
            while let Some(&&next) = due.peek() {
                match decoder.events.recv() {
                    Ok(Event::Complaint) if matches!(pass.feed, Feed::Excerpt(_)) => {
                        return Ok(Some(Failure::Complaint));
                    }
                    Ok(Event::Complaint) if pictures_out >= settling => self.note_damage()?,
                    Ok(Event::Complaint) => {}
                    Ok(Event::Decoded(pts)) if !is_under_way && Some(pts) < next.pts => {
                        pictures_out += 1
                    }
                    Ok(Event::Decoded(pts)) if next.pts.is_none_or(|due| due == pts) => {
                        (is_under_way, pictures_out) = (true, pictures_out + 1);
                        due.next();
                        if next.is_wanted {
                            self.deliver()?;
                            break;
                        }
                    }
                    _ => return Ok(Some(Failure::WrongPicture)),
                }
            }
        }
        Ok(None)
    }

    fn deliver(&mut self) -> Result<()> {
        self.owed = match (self.on_picture)(self.owed[0], &self.picture)? {
            ControlFlow::Continue(()) => &self.owed[1..],
            ControlFlow::Break(()) => &[],
        };
        Ok(())
    }

    /// A full decode names all the damage, and numbers the frames around it rightly.
    fn note_damage(&self) -> Result<()> {
        if self.index.is_decoded {
            return Ok(());
        }
        if self.video.is_cheap_to_decode(self.index.len()) {
            return Err(self.media.distrust_packets());
        }
        let time = clock(self.index.time_of(self.owed[0]));
        self.ctx.warn(format!(
            "the file is damaged: the picture at {time} may be wrong"
        ));
        Ok(())
    }
}
