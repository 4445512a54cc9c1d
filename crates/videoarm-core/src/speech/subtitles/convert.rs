//! The formats that ffmpeg turns into SRT for us: SBV, SAMI, LRC and SCC.
//!
//! ffmpeg gets the text on stdin, already in UTF-8, and is told its format: its own guess wants
//! `<SAMI>` in capitals, and could take a playlist for something to open.

use anyhow::Context as _;

use super::cue::{Subtitles, seconds, starts_with_any_case};
use super::file::{MAX_BYTES, parse};
use crate::media::time::round_millis;
use crate::system::process::{Launch, Process};
use crate::system::{Context, Program, Result, files};

const HEAD_LINES: usize = 50;
/// SAMI and LRC give no end to their last cue. ffmpeg then gives it none, or one weeks away.
const LAST_CUE_SECONDS: f64 = 5.0;
const ENDLESS_SECONDS: f64 = 1e6;

/// Subtitles, or else why the input holds none.
pub(super) type Parsed = std::result::Result<Subtitles, String>;

/// ffmpeg's name for the format of `text`.
pub(super) fn format_of(text: &str) -> Option<&'static str> {
    let is_time = |text: &str| seconds(text).is_some();
    let mut head = text.lines().take(HEAD_LINES).map(str::trim);
    head.find_map(|line| {
        let bracketed = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let pair = line.split_once(',');
        match line {
            _ if starts_with_any_case(line, "<sami") => Some("sami"),
            _ if starts_with_any_case(line, "Scenarist_SCC") => Some("scc"),
            _ if bracketed.is_some_and(|(time, _)| is_time(time)) => Some("lrc"),
            _ if pair.is_some_and(|(a, b)| is_time(a) && is_time(b)) => Some("subviewer"),
            _ => None,
        }
    })
}

pub(super) fn read(ctx: &Context, format: &str, text: String) -> Result<Parsed> {
    // Each blank cue of SAMI counts as an error.
    let mut ffmpeg = Launch::new(Program::Ffmpeg)
        .args(["-v", "error", "-max_error_rate", "1"])
        .built(|ffmpeg| ffmpeg.format(format).input("pipe:0"))
        .built(|ffmpeg| ffmpeg.format("srt").pipe_stdout())
        .piped_stdin()
        .spawn(ctx)?;
    ffmpeg.send_input(text.into());
    let mut parsed = read_output(ffmpeg)?;
    if let Ok(Subtitles { segments, .. }) = &mut parsed {
        for segment in segments {
            if !(f64::EPSILON..ENDLESS_SECONDS).contains(&(segment.end - segment.start)) {
                segment.end = round_millis(segment.start + LAST_CUE_SECONDS);
            }
        }
    }
    Ok(parsed)
}

/// The subtitles that a run of ffmpeg writes to its stdout.
pub(super) fn read_output(mut ffmpeg: Process) -> Result<Parsed> {
    let bytes = files::read_up_to(&mut ffmpeg, MAX_BYTES + 1);
    let bytes = bytes.context("cannot read the subtitles from ffmpeg")?;
    if bytes.len() as u64 > MAX_BYTES {
        return Ok(Err(format!("it is over {} MiB", MAX_BYTES >> 20)));
    }
    let exit = ffmpeg.wait()?;
    Ok(match exit.status.success() {
        true if bytes.is_empty() => Ok(Subtitles::default()),
        true => parse(&bytes).map_err(String::from),
        false => Err(exit.stderr_tail),
    })
}
