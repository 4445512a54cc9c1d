//! Pipes the decoder's pictures, with their times, into one run of an encoder.

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::Path;
use std::thread;

use super::destination::Destination;
use super::timing::Timing;
use crate::frames::decode::{Render, decode};
use crate::media::{Media, container};
use crate::system::process::{Exit, Launch};
use crate::system::{Context, Error, Result, Size};
use videoarm_geometry::Rect;

/// What stays the same over all attempts at one clip.
pub(super) struct Job<'a> {
    pub(crate) ctx: &'a Context,
    pub(crate) media: &'a Media,
    pub(crate) destination: &'a Destination,
    pub(crate) crop: Option<Rect>,
    /// The size of the cropped picture, before any shrinking.
    pub(crate) full_size: (u32, u32),
    pub(crate) limit: Size,
}

/// How a run of the encoder ended.
pub(super) struct Encoded {
    /// How many frames the encoder was given.
    pub(crate) frames_in: usize,
    /// How many frames it reports having written.
    pub(crate) frames_out: Option<usize>,
}

impl Job<'_> {
    /// Feeds `encoder` pictures of `size` until the frames end or `has_enough` says so. `activity`
    /// is shown with the progress.
    pub(crate) fn encode(
        &self,
        encoder: Launch,
        timing: &Timing,
        size: (u32, u32),
        activity: &str,
        mut has_enough: impl FnMut() -> bool,
    ) -> Result<Encoded> {
        let (ctx, render) = (self.ctx, Render::rgb(self.crop, size));
        let micros =
            |tick: u64| (tick as f64 * 1e6 / timing.ticks_per_second as f64).round() as u64;
        let (mut encoder, mut frames_in) = (Some(encoder), 0);
        thread::scope(|scope| {
            let (mut stdin, mut waiter) = (None, None);
            let decoded = decode(ctx, self.media, &timing.frames, &render, |_, picture| {
                let mut header = Vec::new();
                // The encoder starts only now, because it would count as hung while a slow first
                // frame is decoded.
                if let Some(encoder) = encoder.take() {
                    let mut process = encoder.spawn(ctx)?;
                    stdin = process.take_stdin();
                    waiter = Some(scope.spawn(move || process.read_all()));
                    header = container::rgb_header(size, micros(timing.last_ticks()));
                }
                let [start, end] = [frames_in, frames_in + 1].map(|at| micros(timing.ticks[at]));
                header.extend(container::rgb_picture_header(start, end, picture.len()));
                // An encoder that stops reading has failed, and its exit says why.
                let is_written = stdin.as_mut().is_some_and(|pipe| {
                    pipe.write_all(&header).is_ok() && pipe.write_all(picture).is_ok()
                });
                frames_in += 1;
                let done = frames_in as f64 / timing.frames.len() as f64;
                ctx.progress.update(activity, Some(done));
                Ok(match is_written && !has_enough() {
                    true => ControlFlow::Continue(()),
                    false => ControlFlow::Break(()),
                })
            });
            drop(stdin);
            let ended = waiter.and_then(|waiter| waiter.join().ok());
            decoded?;
            let (progress, exit) =
                ended.ok_or_else(|| Error::internal("the encoder did not run"))??;
            check_written(&exit, &self.destination.path)?;
            let progress = String::from_utf8_lossy(&progress);
            let count = |line: &str| line.strip_prefix("frame=")?.trim().parse().ok();
            Ok(Encoded {
                frames_in,
                frames_out: progress.lines().rev().find_map(count),
            })
        })
    }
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
