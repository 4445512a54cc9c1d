//! Finds the encoders that this ffmpeg has, and writes the command lines that use them.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

use ffmpeg_sidecar::command::FfmpegCommand;

use super::fit::{ALL_COLOURS, Quality};
use super::options::ClipFormat;
use super::timing::Timing;
use crate::media::decoder::Dialect;
use crate::media::{file_url, quiet_ffmpeg};
use crate::message;
use crate::output::CLIP_MARK;
use crate::system::process::Launch;
use crate::system::{Code, Context, Error, Message, Program, Result};

/// Converts to BT.709, the colours of web video, and tags them. Without the tags, players would
/// show a small picture with SD's colours.
const TO_BT709: &str = "scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd,\
    format=yuv420p,setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv";
/// An ordered dither stays still where the picture does, so only what changes is stored.
const DITHER: &str = "bayer:bayer_scale=4";
/// The sound gets this fraction of a size limit, within [`SOUND_BITS_PER_SECOND`].
const SOUND_FRACTION: f64 = 0.2;
pub(super) const SOUND_BITS_PER_SECOND: (f64, f64) = (24_000.0, 128_000.0);
/// Fills or cuts each gap or overlap of over 40 ms in the sound's timestamps. Less is only jitter.
pub(super) const SYNC_TO_TIMESTAMPS: &str = "aresample=async=1:min_hard_comp=0.04:first_pts=0";

pub(super) struct Codecs {
    format: ClipFormat,
    dialect: Dialect,
    /// Before version 6, ffmpeg gives the last frame the length that the frame rate implies.
    keeps_durations: bool,
    video: &'static str,
    /// `None` for a clip with no sound.
    audio: Option<&'static str>,
}

/// What one run of the encoder makes.
pub(super) struct Encoding<'a> {
    pub(crate) timing: &'a Timing,
    pub(crate) quality: Quality,
    /// A GIF's palette, or else the sound.
    pub(crate) second_input: Option<&'a Path>,
    pub(crate) limit_bytes: u64,
    pub(crate) output: &'a Path,
}

impl Codecs {
    pub(crate) fn find(ctx: &Context, format: ClipFormat, has_sound: bool) -> Result<Self> {
        let list = |options: &[&str]| {
            let launch = Launch::new(Program::Ffmpeg).args(["-v", "error"]);
            launch.args(options).arg("-encoders").spawn(ctx)?.read_all()
        };
        // The options that ffmpeg accepts tell its version: this one came with 6.0, and the next
        // with 5.1.
        let (mut listing, mut exit) = list(&["-stats_enc_pre_fmt", "{n}"])?;
        let (keeps_durations, mut dialect) = (exit.status.success(), Dialect::Current);
        if !keeps_durations {
            (listing, exit) = list(&dialect.passthrough())?;
        }
        if dialect.is_refused(&exit) {
            dialect = Dialect::Before5_1;
            (listing, exit) = list(&[])?;
        }
        exit.check()?;
        let first_of = |names: &[&'static str], or_else: Message| {
            let is_listed = |name: &&str| {
                memchr::memmem::find(&listing, format!(" {name} ").as_bytes()).is_some()
            };
            let found = names.iter().copied().find(is_listed);
            found.ok_or_else(|| missing(format, names[0], or_else))
        };
        let (video, audio): (_, &[_]) = match format {
            ClipFormat::Mp4 => ("libx264", &["aac"]),
            ClipFormat::Webm => ("libvpx-vp9", &["libopus", "opus"]),
            ClipFormat::Gif => ("gif", &[]),
        };
        Ok(Self {
            format,
            dialect,
            keeps_durations,
            video: first_of(&[video], "Try another of .mp4, .webm and .gif".into())?,
            audio: (has_sound.then(|| first_of(audio, message!("Add <mute>")))).transpose()?,
        })
    }

    /// The size at which a picture of `size` is stored. Players need H.264 to have even sides.
    pub(crate) fn stored_size(&self, (width, height): (u32, u32)) -> (u32, u32) {
        match self.format {
            ClipFormat::Mp4 => (width.next_multiple_of(2), height.next_multiple_of(2)),
            _ => (width, height),
        }
    }

    /// The command that reads pictures and writes the best palette for them.
    pub(crate) fn palette_command(output: &Path, colours: u32) -> Launch {
        reading_pictures().built(|command| {
            command.args(["-vf", &format!("palettegen=max_colors={colours}")]);
            command.codec_video("rawvideo").format("nut");
            command.output(file_url(output))
        })
    }

    /// The command that reads pictures and writes the clip.
    pub(crate) fn command(&self, encoding: &Encoding) -> Launch {
        reading_pictures().built(|command| {
            self.add_options(command, encoding);
            command.output(file_url(encoding.output))
        })
    }

    fn add_options(&self, command: &mut FfmpegCommand, encoding: &Encoding) {
        let (timing, quality) = (encoding.timing, encoding.quality);
        if let Some(path) = encoding.second_input {
            command.format("nut").input(file_url(path));
        }
        command.codec_video(self.video);
        match self.format {
            ClipFormat::Mp4 => {
                self.add_yuv(command, quality).preset("veryfast");
                command.args(["-movflags", "+faststart"]);
                // With B-frames, the MP4's duration would be computed from the wrong frames.
                if !timing.is_steady() {
                    command.args(["-bf", "0"]);
                }
            }
            ClipFormat::Webm => {
                self.add_yuv(command, quality).args(["-b:v", "0"]);
                command.args(["-deadline", "realtime", "-cpu-used", "6", "-row-mt", "1"]);
            }
            ClipFormat::Gif => {
                let dither = match quality.colours {
                    ALL_COLOURS => DITHER,
                    _ => "none",
                };
                command.filter_complex(format!(
                    "[0:v][1:v]paletteuse=dither={dither}:diff_mode=rectangle"
                ));
                let last_ticks = timing.last_ticks().min(u16::MAX.into());
                command.args(["-final_delay", &last_ticks.to_string()]);
            }
        }
        command.args(self.dialect.passthrough());
        let time_base = format!("1/{}", timing.ticks_per_second);
        command.args(["-enc_time_base:v", &time_base]);
        let has_odd_end = !timing.is_steady() || timing.frames.len() == 1;
        if has_odd_end && !self.keeps_durations && self.format != ClipFormat::Gif {
            let rate = format!("{}/{}", timing.ticks_per_second, timing.last_ticks());
            command.args(["-r", &rate]);
        }
        if let Some(encoder) = self.audio {
            let (least, most) = SOUND_BITS_PER_SECOND;
            let allowed = SOUND_FRACTION * 8.0 * encoding.limit_bytes as f64 / timing.seconds();
            command.map("1:a").codec_audio(encoder);
            command.args(["-b:a", &format!("{:.0}", allowed.clamp(least, most))]);
            // ffmpeg's own Opus encoder counts as experimental.
            command.args(["-af", &sound_filters(timing), "-strict", "experimental"]);
        }
        command.args(["-metadata", &format!("encoding_tool={CLIP_MARK}")]);
        command.format(self.format.name());
    }

    fn add_yuv<'a>(&self, to: &'a mut FfmpegCommand, quality: Quality) -> &'a mut FfmpegCommand {
        let (width, height) = self.stored_size(quality.size);
        let filters = match (width - quality.size.0, height - quality.size.1) {
            (0, 0) => TO_BT709.to_owned(),
            // The last row or column is repeated: scaling by one pixel would blur all text.
            (right, bottom) => format!(
                "format=gbrp,pad={width}:{height},\
                 fillborders=right={right}:bottom={bottom}:mode=smear,{TO_BT709}"
            ),
        };
        to.map("0:v").args(["-vf", &filters]).crf(quality.crf);
        to.args(["-colorspace", "bt709", "-color_primaries", "bt709"]);
        to.args(["-color_trc", "bt709", "-color_range", "tv"])
    }
}

/// Places the samples by their timestamps, changes the speed but not the pitch, and makes the
/// sound as long as the pictures.
fn sound_filters(timing: &Timing) -> String {
    let mut filters = format!("{SYNC_TO_TIMESTAMPS},apad");
    // Beyond a factor of two, atempo refuses or skips samples.
    let stages = timing.speed.log2().abs().ceil();
    for _ in 0..stages as usize {
        let factor = timing.speed.powf(1.0 / stages).clamp(0.5, 2.0);
        filters += &format!(",atempo={factor}");
    }
    format!("{filters},atrim=end={:.6}", timing.seconds())
}

/// A GIF has no tags, so its mark is a comment block, put in before the byte that ends the file.
pub(super) fn mark_gif(path: &Path) -> std::io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    file.seek(SeekFrom::End(-1))?;
    let opening = [0x21, 0xfe, CLIP_MARK.len() as u8];
    file.write_all(&[&opening, CLIP_MARK.as_bytes(), &[0, 0x3b]].concat())
}

/// ffmpeg with the options of every run that writes a scratch file. Its progress report shows that
/// it is alive, and counts its frames. With `-copyts`, a long pause is not taken for a clock jump.
pub(super) fn writing_ffmpeg() -> Launch {
    quiet_ffmpeg().args(["-progress", "pipe:1", "-y", "-copyts"])
}

fn reading_pictures() -> Launch {
    let launch = writing_ffmpeg().piped_stdin();
    launch.built(|ffmpeg| ffmpeg.format("matroska").input("pipe:0"))
}

fn missing(format: ClipFormat, encoder: &str, or_else: Message) -> Error {
    Error::new(
        Code::ProgramMissing,
        format!(
            "this ffmpeg has no {encoder} encoder, which a .{} clip needs",
            format.name()
        ),
        message!(
            "{}, or install a full ffmpeg with `{}`.",
            or_else,
            Program::Ffmpeg.install_command()
        ),
    )
}
