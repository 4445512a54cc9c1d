//! Decodes given frames, by the fastest method that gives the right pictures.
//!
//! The fastest way pipes an excerpt of just the needed packets to one decoder, and leaves out the
//! pictures that nothing depends on. A stretch that cannot follow others gets a decoder of its own.
//! So does each stretch of a file whose packets we cannot fetch: there ffmpeg seeks.
//!
//! Every pass is checked against the index: the decoder must put out exactly the expected pictures,
//! in order. When it does not, the stretch is tried alone, from further back each time. If that
//! fails too the index is wrong, and the frames are renumbered.

use std::collections::VecDeque;
use std::io::Read;
use std::ops::ControlFlow;

use super::filters;
use super::pass::{Complaints, Expected, Need, Pass, Planner, Preroll};
use super::plan::{MAX_PASS_PACKETS, next_stretch};
pub(crate) use super::render::{Pixels, Render};
use super::tone_map::ToneMap;
use crate::media::decoder::{Decoder, Dialect, Event, Input, ROUGH};
use crate::media::probe::{Alpha, VideoStream};
use crate::media::time::clock;
use crate::media::{FrameAccess, FrameIndex, Media};
use crate::message;
use crate::system::process::Exit;
use crate::system::{Code, Context, Error, Result, cores};

const MAX_PARALLEL_DECODERS: usize = 8;
/// For fewer frames than this, asking ffmpeg about its options costs more time than they save.
const MIN_FRAMES_TO_TUNE: usize = 500;

/// Calls `on_picture` with each of `frames`, which must increase, until it breaks off.
///
/// It does not check the budget, so the caller must do that between frames. Call it within
/// [`Media::until_numbered`].
pub(crate) fn decode(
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
    let tone_map = video
        .hdr
        .filter(|_| render.pixels == Pixels::Rgb)
        .map(ToneMap::new);
    let mut job = Job {
        ctx,
        media,
        video,
        index,
        planner: Planner::new(media)?,
        preroll: 0,
        picture_filters: picture_filters(ctx, video, render),
        decoder_options: decoder_options(ctx, video, render, frames.len())?,
        dialect: Dialect::Current,
        picture: vec![0; render.bytes() * if tone_map.is_some() { 2 } else { 1 }],
        tone_map,
        on_picture: &mut on_picture,
        pending: frames,
    };
    while !job.pending.is_empty() {
        // A file that is cut while it is read seems broken.
        (job.run_passes()).or_else(|error| media.cache.check_file().and(Err(error)))?;
    }
    Ok(())
}

fn decoder_options(
    ctx: &Context,
    video: &VideoStream,
    render: &Render,
    frame_count: usize,
) -> Result<Vec<&'static str>> {
    let mut options = Vec::new();
    if render.pixels == Pixels::Luma {
        options.extend(ROUGH);
        if frame_count >= MIN_FRAMES_TO_TUNE && filters::can_avoid_gathers(ctx)? {
            options.extend(filters::NO_GATHERS);
        }
    }
    // The whole stored picture is shown, so that sizes and crops mean the same on every ffmpeg.
    if video.has_container_crop {
        options.extend(["-apply_cropping", "codec"]);
    }
    if video.codec == "gif" {
        options.extend(["-trans_color", "0x808080"]);
    }
    if video.alpha == Some(Alpha::SideStream) {
        let libvpx = match video.codec.as_str() {
            "vp8" => "libvpx",
            _ => "libvpx-vp9",
        };
        match filters::is_built_in(ctx, "-decoders", libvpx)? {
            true => options.extend(["-c:v", libvpx]),
            false => ctx.warn("the video is transparent and this ffmpeg has no libvpx, so dark parts may not show"),
        }
    }
    Ok(options)
}

fn picture_filters(ctx: &Context, video: &VideoStream, render: &Render) -> String {
    if video.needs_dolby_vision && render.pixels == Pixels::Rgb {
        ctx.warn("the video is Dolby Vision profile 5, so colours are tinted green and purple");
    }
    filters::picture(video, render)
}

type OnPicture<'a> = dyn FnMut(u64, &[u8]) -> Result<ControlFlow<()>> + 'a;

struct Job<'a> {
    ctx: &'a Context,
    media: &'a Media,
    video: &'a VideoStream,
    index: &'a FrameIndex,
    planner: Planner<'a>,
    /// The index in [`Preroll::ALL`] of the pre-roll that this file has turned out to need.
    preroll: usize,
    picture_filters: String,
    decoder_options: Vec<&'static str>,
    dialect: Dialect,
    picture: Vec<u8>,
    tone_map: Option<ToneMap>,
    on_picture: &'a mut OnPicture<'a>,
    /// The frames not yet delivered. Emptied when the caller breaks off.
    pending: &'a [u64],
}

/// Why a pass did not deliver all its frames.
enum Failure {
    /// A picture other than the expected one came out, or the decoder objected to a splice.
    Mismatch,
    EndedEarly(Exit),
}

impl Job<'_> {
    /// Delivers pending frames, up to the end of the first stretch that has to be tried again. The
    /// decoders of later passes are started early, so that they work while this one is read.
    fn run_passes(&mut self) -> Result<()> {
        let (mut waiting, mut started) = (self.pending, VecDeque::new());
        let pictures_expected = |(_, pass): &(Decoder, Pass)| pass.expected.len();
        while !self.pending.is_empty() {
            while started.len() <= cores().min(MAX_PARALLEL_DECODERS)
                && started.iter().map(pictures_expected).sum::<usize>() <= MAX_PASS_PACKETS
                && let Some(pass) = self
                    .planner
                    .next_pass(&mut waiting, Preroll::ALL[self.preroll])
            {
                started.push_back((self.start(&pass)?, pass));
            }
            let Some((decoder, pass)) = started.pop_front() else {
                break;
            };
            if self.run(&pass, decoder)?.is_some() {
                started.clear();
                return self.retry();
            }
        }
        Ok(())
    }

    /// Decodes the first pending stretch alone, with more pre-roll each time. If that never works,
    /// it counts pictures from the start of the file, or has the frames renumbered.
    fn retry(&mut self) -> Result<()> {
        let Some(whole) = next_stretch(self.index, self.pending, 1) else {
            return Ok(());
        };
        let later_frames = self.pending.len() - whole.frames.len();
        let still_pending = |pending: &'_ [u64]| pending.len().saturating_sub(later_frames);
        let mut failure = None;
        for (tried, &preroll) in Preroll::ALL.iter().enumerate() {
            let frames = &self.pending[..still_pending(self.pending)];
            let Some(stretch) = next_stretch(self.index, frames, 1) else {
                break;
            };
            let pass = self.planner.alone(&stretch, preroll);
            failure = self.run(&pass, self.start(&pass)?)?;
            if failure.is_none() {
                self.preroll = tried;
                return Ok(());
            }
        }
        // Only the group of pictures that failed is in doubt.
        let Some(stretch) = next_stretch(self.index, &self.pending[..1], 1) else {
            return Ok(());
        };
        // ffmpeg fails if not one picture decodes, and then the file is to blame.
        if let Some(Failure::EndedEarly(exit)) = failure
            && !self.planner.has_broken_packets(&stretch)
        {
            exit.check()?;
        }
        if self.index.is_decoded && !matches!(self.index.access, FrameAccess::Packets(_)) {
            return self.count_from_start(&self.pending[..still_pending(self.pending)]);
        }
        Err(self.media.doubt(stretch.packets))
    }

    fn count_from_start(&mut self, frames: &[u64]) -> Result<()> {
        let pass = self.planner.count_from_start(frames);
        let Some(failure) = self.run(&pass, self.start(&pass)?)? else {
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
            message!("If ffmpeg was changed since then, run <@clean> and try again."),
        ))
    }

    fn start(&self, pass: &Pass) -> Result<Decoder> {
        let mut options = self.decoder_options.clone();
        if pass.counts {
            options.extend(["-reinit_filter", "0"]);
        }
        let filters = format!("{},{}", pass.select_filters, self.picture_filters);
        Decoder::start(self.ctx, &pass.input, &options, &filters, self.dialect)
    }

    /// Delivers the pass's frames until one fails the check against the index.
    fn run(&mut self, pass: &Pass, decoder: Decoder) -> Result<Option<Failure>> {
        let dialect = decoder.dialect;
        let failure = self.receive(pass, decoder)?;
        if matches!(&failure, Some(Failure::EndedEarly(exit)) if dialect.is_refused(exit)) {
            self.dialect = Dialect::Before5_1;
            return self.run(pass, self.start(pass)?);
        }
        Ok(failure)
    }

    fn receive(&mut self, pass: &Pass, mut decoder: Decoder) -> Result<Option<Failure>> {
        let mut expected = pass.expected.iter().peekable();
        let mut pictures_out = 0;
        // After a seek, earlier pictures may come first.
        let mut is_under_way = matches!(pass.input, Input::Excerpt(_));
        while expected.peek().is_some() && !self.pending.is_empty() {
            if decoder.process.read_exact(&mut self.picture).is_err() {
                return Ok(Some(Failure::EndedEarly(decoder.finish()?.0)));
            }
            // The picture's timestamp was printed before the picture was, so this cannot block.
            loop {
                let pts = match (decoder.events.recv(), pass.complaints) {
                    (Ok(Event::Decoded(pts)), _) => Some(pts),
                    (Ok(Event::Complaint), Complaints::EndThePass) | (Err(_), _) => {
                        return Ok(Some(Failure::Mismatch));
                    }
                    (Ok(Event::Complaint), Complaints::AreDamageAfter(settling))
                        if pictures_out >= settling =>
                    {
                        self.note_damage()?;
                        continue;
                    }
                    (Ok(_), _) => continue,
                };
                pictures_out += 1;
                let was_skipped = |next: &&Expected| next.need == Need::Optional && next.pts < pts;
                while expected.next_if(was_skipped).is_some() {}
                match expected.next_if(|next| next.pts.is_none() || next.pts == pts) {
                    Some(picture) if picture.need == Need::Wanted => break,
                    Some(_) => is_under_way = true,
                    None if !is_under_way && expected.peek().is_some_and(|next| pts < next.pts) => {
                    }
                    None => return Ok(Some(Failure::Mismatch)),
                }
            }
            is_under_way = true;
            self.deliver()?;
        }
        Ok(None)
    }

    fn deliver(&mut self) -> Result<()> {
        let picture = match &self.tone_map {
            Some(tone_map) => tone_map.apply(&mut self.picture),
            None => &self.picture,
        };
        self.pending = match (self.on_picture)(self.pending[0], picture)? {
            ControlFlow::Continue(()) => &self.pending[1..],
            ControlFlow::Break(()) => &[],
        };
        Ok(())
    }

    /// Handles an error from the decoder. A short file is indexed again by a full decode, which
    /// finds all its damage at once. For a long one there is a warning.
    fn note_damage(&self) -> Result<()> {
        if self.index.is_decoded {
            return Ok(());
        }
        if self.video.is_cheap_to_decode(self.index.len()) {
            return Err(self.media.doubt(0..self.index.packets().len()));
        }
        let time = clock(self.index.time_of(self.pending[0]));
        self.ctx.warn(format!(
            "the file is damaged: the picture at {time} may be wrong"
        ));
        Ok(())
    }
}
