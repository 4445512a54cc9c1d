//! Pipes the decoder's pictures, with their times, into one run of an encoder.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::thread;

use super::timing::Timing;
use crate::frames::decode::{Render, decode};
use crate::media::{Media, container};
use crate::system::process::{Exit, Launch};
use crate::system::{Context, Error, Result};

/// How a run of the encoder ended.
pub(super) struct Encoded {
    /// How many of the frames it was given.
    pub frames_in: usize,
    /// How many it says it wrote.
    pub frames_out: Option<usize>,
}

/// Feeds `encoder` until the frames end or `has_enough` says so. `output` is named in errors.
pub(super) fn encode(
    ctx: &Context,
    (media, timing): (&Media, &Timing),
    render: &Render,
    (encoder, output): (Launch, &Path),
    mut has_enough: impl FnMut(usize) -> bool,
) -> Result<Encoded> {
    let micros = |tick: u64| (tick as f64 * 1e6 / timing.ticks_per_second as f64).round() as u64;
    let (mut encoder, mut frames_in) = (Some(encoder), 0);
    thread::scope(|scope| {
        let (mut stdin, mut waiter) = (None, None);
        let decoded = decode(ctx, media, &timing.frames, render, |_, picture| {
            let mut header = Vec::new();
            // Started only now: it would count as hung while a slow first frame is looked for.
            if let Some(encoder) = encoder.take() {
                let mut process = encoder.spawn(ctx)?;
                stdin = process.take_stdin();
                waiter = Some(scope.spawn(move || process.read_all()));
                let size = (render.width, render.height);
                header = container::rgb_header(size, micros(timing.last_ticks()));
            }
            let [start, end] = [frames_in, frames_in + 1].map(|at| micros(timing.ticks[at]));
            header.extend(container::rgb_picture_header(start, end, picture.len()));
            // An encoder that stops reading has failed, and its exit says why.
            let is_written = stdin.as_mut().is_some_and(|pipe| {
                pipe.write_all(&header).is_ok() && pipe.write_all(picture).is_ok()
            });
            frames_in += 1;
            Ok(match is_written && !has_enough(frames_in) {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            })
        });
        drop(stdin);
        let ended = waiter.and_then(|waiter| waiter.join().ok());
        decoded?;
        let (progress, exit) =
            ended.ok_or_else(|| Error::internal("the encoder did not run"))??;
        check_written(&exit, output)?;
        let progress = String::from_utf8_lossy(&progress);
        let count = |line: &str| line.strip_prefix("frame=")?.trim().parse().ok();
        Ok(Encoded {
            frames_in,
            frames_out: progress.lines().rev().find_map(count),
        })
    })
}

/// Before version 7, ffmpeg can exit with 0 after it failed to finish a file.
pub(super) fn check_written(exit: &Exit, output: &Path) -> Result<()> {
    const DISK_FULL: [&str; 3] = ["No space left", "quota exceeded", "File too large"];
    const UNFINISHED: [&str; 2] = ["Error writing trailer", "Error closing file"];
    let line_with = |reports: &[&str]| {
        let mut lines = exit.stderr_tail.lines();
        lines.find(|line| reports.iter().any(|report| line.contains(report)))
    };
    let cause = match (line_with(&DISK_FULL), line_with(&UNFINISHED)) {
        (Some(_), _) => io::ErrorKind::StorageFull.into(),
        (None, Some(line)) => io::Error::other(line),
        (None, None) => return exit.check(),
    };
    Err(Error::io("write", output, &cause))
}
