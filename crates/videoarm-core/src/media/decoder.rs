//! Runs ffmpeg's video decoder and learns the timestamp of every picture that it puts out.
//!
//! A filter prints the timestamps to stderr, where they stay in order with the decoder's
//! complaints. Stdout is left for the pictures.

use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};

use super::excerpt::Excerpt;
use super::input;
use super::packet::NO_PTS;
use crate::system::process::{Exit, Launch, Process};
use crate::system::{Context, Result};

/// `metadata=print` passes over a frame that has no metadata, so each is given some.
const PRINT_TIMESTAMPS: &str =
    r"metadata=add:key=seen:value=1,metadata=print:key=seen:direct=1:file='pipe\:2'";

/// Prints a number that ends in [`KEY_MARK`] for each keyframe, at the level of errors.
const PRINT_KEYS: &str = "select='if(key,print(n+0.125,16),1)'";
const KEY_MARK: &str = ".125000";

/// ffmpeg's exit status when a signal asked it to stop.
const ENDED_BY_SIGNAL: i32 = 255;

/// Input options for when picture quality does not matter. Deblocking takes a fifth of the decoding
/// time, and threads cost more than they save on filters that do almost nothing.
pub(crate) const ROUGH: [&str; 4] = ["-skip_loop_filter", "all", "-filter_threads", "1"];

/// What a decoder reads.
#[derive(Clone)]
pub(crate) enum Input<'a> {
    File {
        path: &'a Path,
        stream_index: usize,
        /// The time to seek to, on the container's clock. Decoding should start at a keyframe at or
        /// before it, but some seeks land late.
        seek_seconds: Option<f64>,
    },
    Excerpt(Arc<Excerpt>),
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Event {
    /// A picture left the decoder, with this timestamp.
    Decoded(i64),
    /// The last picture was a keyframe. Only [`watch`] reports this.
    Key,
    /// The decoder logged an error.
    Complaint,
}

/// The spelling of ffmpeg's options. Version 5.1 renamed the option that stops it from dropping and
/// repeating frames, and version 9 knows only the new name. Trying the new name first costs less
/// than asking for the version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    Current,
    Before5_1,
}

impl Dialect {
    /// The output option that keeps every frame and its timestamp.
    pub(crate) fn passthrough(self) -> [&'static str; 2] {
        match self {
            Self::Current => ["-fps_mode", "passthrough"],
            Self::Before5_1 => ["-vsync", "passthrough"],
        }
    }

    pub(crate) fn is_refused(self, exit: &Exit) -> bool {
        self == Self::Current && exit.stderr_tail.contains("Unrecognized option 'fps_mode'")
    }
}

pub(crate) struct Decoder {
    pub(crate) process: Process,
    pub(crate) events: Receiver<Event>,
    pub(crate) dialect: Dialect,
    /// Writes the excerpt to the decoder.
    feeder: Option<JoinHandle<Result<()>>>,
}

impl Decoder {
    /// Stdout carries the raw pictures that `filters` let through.
    pub(crate) fn start(
        ctx: &Context,
        input: &Input,
        input_options: &[&str],
        filters: &str,
        dialect: Dialect,
    ) -> Result<Self> {
        let (send, events) = mpsc::channel();
        let mut process = open(input, input_options)
            .built(|ffmpeg| {
                ffmpeg.filter(format!("{PRINT_TIMESTAMPS},{filters}"));
                ffmpeg.args(dialect.passthrough());
                // ffmpeg must not give up on a damaged stream, because the caller judges the
                // damage.
                ffmpeg.args(["-max_error_rate", "1"]);
                // More threads would only hold pictures back in the "encoder".
                ffmpeg.args(["-threads", "1", "-flush_packets", "1"]);
                ffmpeg.format("rawvideo").pipe_stdout()
            })
            .on_stderr_line(move |line| {
                let event = read_event(line);
                let is_complaint = event == Some(Event::Complaint);
                if let Some(event) = event {
                    let _reader_has_enough = send.send(event);
                }
                !is_complaint
            })
            .spawn(ctx)?;
        process.widen_stdout();
        let feeder = match (input, process.take_stdin()) {
            (Input::Excerpt(excerpt), Some(stdin)) => {
                let excerpt = Arc::clone(excerpt);
                Some(thread::spawn(move || excerpt.write_to(stdin)))
            }
            _ => None,
        };
        Ok(Self {
            process,
            events,
            dialect,
            feeder,
        })
    }

    /// Waits for the end, and returns the events that were not yet taken.
    pub(crate) fn finish(self) -> Result<(Exit, Receiver<Event>)> {
        let exit = self.process.wait()?;
        (self.feeder.and_then(|feeder| feeder.join().ok())).transpose()?;
        Ok((exit, self.events))
    }
}

fn open(input: &Input, options: &[&str]) -> Launch {
    // Keep the container's timestamps, and leave rotation to our filters, which shrink first.
    let mut options = [&["-copyts", "-noautorotate"], options].concat();
    match input {
        Input::File {
            path,
            stream_index,
            seek_seconds,
        } => {
            // Aim just past the keyframe, so that rounding cannot land on the one before.
            let time = seek_seconds.map(|seconds| format!("{:.6}", seconds + 0.000_01));
            if let Some(time) = &time {
                options.extend(["-noaccurate_seek", "-seek_timestamp", "1", "-ss", time]);
            }
            input::ffmpeg(path, options).built(|ffmpeg| ffmpeg.map(format!("0:{stream_index}")))
        }
        Input::Excerpt(excerpt) => input::quiet_ffmpeg()
            .args(options)
            // Probing would decode the first packets twice.
            .arg("-nofind_stream_info")
            .built(|ffmpeg| ffmpeg.format(excerpt.format()).input("pipe:0"))
            .piped_stdin(),
    }
}

fn read_event(line: &str) -> Option<Event> {
    if let Some((_, after)) = line.split_once(" pts:")
        && after.contains(" pts_time:")
    {
        let pts = after.split(' ').next().and_then(|pts| pts.parse().ok());
        return Some(Event::Decoded(pts.unwrap_or(NO_PTS)));
    }
    if line.ends_with(KEY_MARK) {
        return Some(Event::Key);
    }
    // The raw muxer objects to timestamps that it then throws away.
    let is_noise = line.ends_with("seen=1")
        || line.contains("monotonically increasing dts")
        || line.contains("Last message repeated");
    (!is_noise).then_some(Event::Complaint)
}

/// Decodes only to report events, until `on_event` breaks off. Returns ffmpeg's exit, or `None` if
/// it was broken off.
pub(super) fn watch(
    ctx: &Context,
    input: &Input,
    mut on_event: impl FnMut(Event) -> Result<ControlFlow<()>>,
) -> Result<Option<Exit>> {
    // One byte for each picture tells the runner that ffmpeg is alive.
    let filters = format!("{PRINT_KEYS},scale=1:1:flags=neighbor,format=gray");
    let options = [&ROUGH[..], &["-reinit_filter", "0"]].concat();
    let mut dialect = Dialect::Current;
    loop {
        let mut decoder = Decoder::start(ctx, input, &options, &filters, dialect)?;
        while let Ok(1..) = decoder.process.read(&mut [0; 512]) {
            for event in decoder.events.try_iter() {
                if on_event(event)?.is_break() {
                    return Ok(None);
                }
            }
        }
        let (exit, events) = decoder.finish()?;
        if dialect.is_refused(&exit) {
            dialect = Dialect::Before5_1;
            continue;
        }
        // A decoder that was killed has not seen the end of the stream.
        if matches!(exit.status.code(), None | Some(ENDED_BY_SIGNAL)) {
            exit.check()?;
        }
        for event in events {
            if on_event(event)?.is_break() {
                return Ok(None);
            }
        }
        return Ok(Some(exit));
    }
}
