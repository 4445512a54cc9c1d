//! Makes the clip: decodes, and encodes until the file fits.

use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use super::codecs::{Codecs, Encoding, SOUND_BITS_PER_SECOND, mark_gif};
use super::destination::Destination;
use super::encode::Job;
use super::fit::{Fit, MAX_GIF_FPS, Quality};
use super::options::{Clip, ClipFormat, ClipOptions, Part, SPEEDS, Sound, still_format};
use super::timing::Timing;
use super::{sound, still};
use crate::frames::decode::{Render, decode};
use crate::media::Media;
use crate::media::time::{Span, clock, round_millis, whole_clock};
use crate::message;
use crate::system::{Code, Context, Error, IoContext, Result, Size};
use videoarm_geometry::Rect;

/// A GIF's colours are counted on pictures no larger than this.
const PALETTE_LONG_EDGE_PIXELS: u32 = 640;
/// An attempt is abandoned at this many times the limit, and its final size is extrapolated. Any
/// earlier, the first keyframe would distort the estimate.
const GIVE_UP_FACTOR: u64 = 2;
/// A range that has no pictures for longer than this, at either end, is worth a warning.
const NOTABLE_SECONDS: f64 = 0.25;
/// Up to this length, an attempt that is unlikely to fit costs little.
const WORTH_TRYING_SECONDS: f64 = 120.0;

pub(crate) fn cut(
    ctx: &Context,
    media: &Media,
    options: &ClipOptions,
    destination: &Destination,
) -> Result<Clip> {
    let display_size = media.video()?.0.display_size();
    let crop = (options.crop.map(|crop| crop.within(display_size))).transpose()?;
    let job = Job {
        ctx,
        media,
        destination,
        crop,
        full_size: crop.map_or(display_size, Rect::size),
        limit: options.max_size,
    };
    match options.part {
        Part::Still(time) => job.still(media.frame_at(time)?),
        Part::Range { speed, .. } if !SPEEDS.contains(&speed) => Err(Error::usage(
            format!("a clip cannot have the speed {speed}"),
            message!("Give <speed> from {} to {}.", SPEEDS.start(), SPEEDS.end()),
        )),
        Part::Range {
            range,
            speed,
            sound,
        } => job.range(range.within(media.duration)?, speed, sound),
    }
}

impl Job<'_> {
    fn still(&self, frame: u64) -> Result<Clip> {
        let (path, (_, index)) = (&self.destination.path, self.media.video()?);
        let format = still_format(path)?;
        let made = self.destination.scratch_file("still");
        let render = Render::rgb(self.crop, self.full_size);
        decode(self.ctx, self.media, &[frame], &render, |_, rgb| {
            let bytes = still::encode(rgb, self.full_size, format, self.limit)?;
            fs::write(&made, bytes).cannot("write", path)?;
            Ok(ControlFlow::Break(()))
        })?;
        let time = round_millis(index.time_of(frame));
        Ok(Clip {
            path: path.clone(),
            start_frame: frame,
            end_frame: frame,
            size_bytes: self.destination.commit(&made)?,
            start_time: time,
            end_time: time,
            width: self.full_size.0,
            height: self.full_size.1,
            has_audio: false,
        })
    }

    fn range(&self, asked: Span, speed: f64, sound: Sound) -> Result<Clip> {
        let (ctx, media, destination) = (self.ctx, self.media, self.destination);
        let format = ClipFormat::of(&destination.path)?;
        let whole = Timing::of(media.video()?.1, asked, speed, format);
        let is_gif = format == ClipFormat::Gif;
        let sound = if is_gif { Sound::Muted } else { sound };
        if sound != Sound::Muted && !media.probe.audio_tracks.is_empty() {
            self.check_sound_can_fit(&whole)?;
        }
        let samples = sound::extract(ctx, media, sound, whole.span, destination)?;
        let has_audio = samples.is_some();
        let codecs = Codecs::find(ctx, format, has_audio)?;

        let [attempt, best] = ["attempt", "best"].map(|name| destination.scratch_file(name));
        let mut fit = Fit::new(format, self.full_size, self.limit.0);
        let mut fitted = None;
        let (last_tried, size_bytes) = loop {
            let quality = fit.quality();
            let (timing, second_input) = match is_gif {
                true => {
                    let timing = whole.thinned(quality.gif_fps);
                    let palette = self.palette(&timing, quality.colours)?;
                    (timing, Some(palette))
                }
                false => (whole.clone(), samples.clone()),
            };
            let encoding = Encoding {
                timing: &timing,
                quality,
                second_input: second_input.as_deref(),
                limit_bytes: self.limit.0,
                output: &attempt,
            };
            let size_bytes = self.attempt(&codecs, &encoding, is_gif)?;
            if size_bytes <= self.limit.0 {
                fs::rename(&attempt, &best).cannot("write", &destination.path)?;
                fitted = Some((quality, timing));
            }
            if !fit.goes_on_after(size_bytes) {
                break (quality, size_bytes);
            }
        };
        let (quality, timing) =
            fitted.ok_or_else(|| self.too_big(format, last_tried, size_bytes))?;
        self.warn_of_losses(asked, &timing, format, quality);
        let (width, height) = codecs.stored_size(quality.size);
        Ok(Clip {
            path: destination.path.clone(),
            start_frame: timing.first_frame(),
            end_frame: timing.last_frame(),
            size_bytes: destination.commit(&best)?,
            start_time: round_millis(timing.span.start),
            end_time: round_millis(timing.span.end),
            width,
            height,
            has_audio,
        })
    }

    /// Fails early if the sound alone is over the limit, which would take minutes to find out by
    /// encoding. A short clip is tried anyway, because silence takes fewer bytes.
    fn check_sound_can_fit(&self, timing: &Timing) -> Result<()> {
        let least_bytes = (timing.seconds() * SOUND_BITS_PER_SECOND.0 / 8.0) as u64;
        if timing.span.length() <= WORTH_TRYING_SECONDS || least_bytes <= self.limit.0 {
            return Ok(());
        }
        Err(Error::new(
            Code::LimitExceeded,
            format!(
                "the sound alone takes about {} for {}, and the limit is {}",
                Size(least_bytes),
                whole_clock(timing.seconds()),
                self.limit
            ),
            message!(
                "Cut a shorter range with <start> and <end>, add <mute>, or raise <max_size>."
            ),
        ))
    }

    /// Makes a GIF's palette in a separate pass. In a single pass, ffmpeg would hold every picture
    /// in memory until the end.
    fn palette(&self, timing: &Timing, colours: u32) -> Result<PathBuf> {
        let path = self
            .destination
            .scratch_file(&format!("palette-{colours}.nut"));
        if path.exists() {
            return Ok(path);
        }
        let (width, height) = self.full_size;
        let divisor = width.max(height).div_ceil(PALETTE_LONG_EDGE_PIXELS);
        let size = (width.div_ceil(divisor), height.div_ceil(divisor));
        let encoder = Codecs::palette_command(&path, colours);
        self.encode(encoder, timing, size, "choosing colours", || false)?;
        Ok(path)
    }

    /// The file's size in bytes, or the size that it was heading for when it was given up.
    fn attempt(&self, codecs: &Codecs, encoding: &Encoding, is_gif: bool) -> Result<u64> {
        let (timing, path) = (encoding.timing, &*self.destination.path);
        let size_of = |file: &Path| file.metadata().map(|file| file.len());
        // The last attempt's file would be mistaken for this one's.
        let _none_at_first = fs::remove_file(encoding.output);
        let mut is_given_up = false;
        let has_enough = || {
            let most = self.limit.0.saturating_mul(GIVE_UP_FACTOR);
            is_given_up = size_of(encoding.output).is_ok_and(|bytes| bytes > most);
            is_given_up
        };
        let (encoder, size) = (codecs.command(encoding), encoding.quality.size);
        let encoded = self.encode(encoder, timing, size, "encoding", has_enough)?;
        if is_gif {
            mark_gif(encoding.output).cannot("write", path)?;
        }
        let size_bytes = size_of(encoding.output).cannot("write", path)?;
        let expected = timing.frames.len();
        if is_given_up {
            return Ok((size_bytes as f64 * expected as f64 / encoded.frames_in as f64) as u64);
        }
        match encoded.frames_out.unwrap_or(0) {
            written if written == expected => Ok(size_bytes),
            written => Err(Error::new(
                Code::ProgramFailed,
                format!("ffmpeg wrote {written} of the clip's {expected} frames"),
                message!("Run <@doctor> to check the installation."),
            )),
        }
    }

    fn too_big(&self, format: ClipFormat, tried: Quality, size_bytes: u64) -> Error {
        let (width, height) = tried.size;
        Error::new(
            Code::LimitExceeded,
            format!(
                "the clip takes about {} even at {width}x{height} and the lowest quality, and the \
                 limit is {}",
                Size(size_bytes),
                self.limit
            ),
            match format {
                ClipFormat::Gif => {
                    message!(
                        "Write an .mp4, which is far smaller, cut a shorter range, or raise <max_size>."
                    )
                }
                _ => message!("Cut a shorter range, add <mute> or <speed>, or raise <max_size>."),
            },
        )
    }

    fn warn_of_losses(&self, asked: Span, timing: &Timing, format: ClipFormat, quality: Quality) {
        let Span { start, end } = timing.span;
        if start - asked.start > NOTABLE_SECONDS || asked.end - end > NOTABLE_SECONDS {
            self.ctx.warn(format!(
                "the clip runs from {} to {}, because the rest of the range has no pictures",
                clock(start),
                clock(end)
            ));
        }
        if let dropped @ 1.. = timing.dropped_frames() {
            let reason = match format {
                ClipFormat::Gif if quality.gif_fps < MAX_GIF_FPS => {
                    format!(
                        "the GIF shows {:.0} a second to fit in {}",
                        quality.gif_fps, self.limit
                    )
                }
                ClipFormat::Gif => format!("a GIF shows at most {MAX_GIF_FPS} a second"),
                _ => "at this speed no screen could show them".to_owned(),
            };
            self.ctx
                .warn(format!("{dropped} frames were left out: {reason}"));
        }
        if quality.size != self.full_size {
            let ((width, height), (full_width, full_height)) = (quality.size, self.full_size);
            self.ctx.warn(message!(
                "the picture was shrunk from {}x{} to {}x{}; \
                 <crop>, a shorter range or <max_size> 0 keeps more detail",
                full_width,
                full_height,
                width,
                height
            ));
        }
    }
}
