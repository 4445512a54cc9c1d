//! Reads a subtitle file from the disk or a pipe, within the limits, and only once.

use std::path::Path;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use super::cue::{MAX_CUE_BYTES, Subtitles};
use super::file::{MAX_BYTES, parse_text, text_of};
use super::{cached, convert};
use crate::message;
use crate::system::cache::Area;
use crate::system::{Code, Context, Error, IoContext, Result, files};

/// What errors about a limit call the file.
const KIND: &str = "subtitle file";
/// The limit on lines and on tags. Each takes memory, however short it is.
const MAX_PARTS: usize = 3_000_000;
/// A pipe gets this long even when the budget is spent.
const MIN_PIPE_TIME: Duration = Duration::from_secs(1);
const PIPE_POLL_TIME: Duration = Duration::from_millis(50);

pub(crate) fn read(ctx: &Context, path: &Path) -> Result<Subtitles> {
    ctx.check_readable(path)?;
    let metadata = path.metadata().cannot("read", path)?;
    if metadata.is_dir() {
        return Err(unreadable(path, "it is a folder"));
    }
    if !metadata.is_file() {
        return interpret(ctx, path, bytes_of_pipe(ctx, path)?);
    }
    let entry = ctx.cache.entry(Area::Media, &files::identity(path)?)?;
    cached::get_or_read(&entry, "file", || interpret(ctx, path, bytes_of(path)?))
}

fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    files::read_limited(path, MAX_BYTES, KIND)
}

/// Even opening a pipe waits for a writer, so another thread does it.
fn bytes_of_pipe(ctx: &Context, path: &Path) -> Result<Vec<u8>> {
    let (send, bytes) = mpsc::channel();
    let (pipe, started) = (path.to_owned(), Instant::now());
    std::thread::spawn(move || send.send(bytes_of(&pipe)));
    loop {
        if let Ok(bytes) = bytes.recv_timeout(PIPE_POLL_TIME) {
            return bytes;
        }
        let waited = started.elapsed();
        if waited > ctx.settings.stall_time || (waited > MIN_PIPE_TIME && ctx.budget.is_spent()) {
            let path = path.display();
            return Err(Error::new(
                Code::BadSubtitles,
                format!("{path} is a pipe or a device that did not end within {waited:.0?}"),
                "Save the subtitles to a file, and give that.",
            ));
        }
    }
}

fn interpret(ctx: &Context, path: &Path, bytes: Vec<u8>) -> Result<Subtitles> {
    let parts = memchr::memchr3_iter(b'\n', b'\r', b'{', &bytes).count();
    if parts.max(memchr::memchr_iter(b'<', &bytes).count()) > MAX_PARTS {
        let excess = format!("has over {MAX_PARTS} lines and tags");
        return Err(files::over_limit(path, &excess, KIND));
    }
    let text = text_of(&bytes).map_err(|cause| unreadable(path, cause))?;
    drop(bytes);
    let reading = match (parse_text(&text), convert::format_of(&text)) {
        (Err(_), Some(format)) => convert::read(ctx, format, text)?,
        (parsed, _) => parsed.map_err(String::from),
    };
    let subtitles = reading.map_err(|cause| unreadable(path, &cause))?;
    if subtitles.has_huge_cue {
        let excess = format!("has a cue of over {} MiB", MAX_CUE_BYTES >> 20);
        return Err(files::over_limit(path, &excess, KIND));
    }
    Ok(subtitles)
}

fn unreadable(path: &Path, cause: &str) -> Error {
    Error::new(
        Code::BadSubtitles,
        format!(
            "{} is not a subtitle file that can be read: {cause}",
            path.display()
        ),
        message!(
            "Give SRT, WebVTT, ASS, SSA, json3, TTML, SBV, SAMI, LRC or SCC, or leave out <subtitles> \
         to have the speech transcribed."
        ),
    )
}
