//! Runs ffmpeg's video decoder and learns the timestamp of every picture that it puts out.
//!
//! A filter prints the timestamps to stderr, where they stay in order with the decoder's
//! complaints. Stdout is left for the pictures.

use std::io::Read;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};

use super::input;
use super::packets::NO_PTS;
use crate::system::process::{Exit, Launch, Process};
use crate::system::{Context, Result};

/// `metadata=print` passes over a frame that has no metadata, so each is given some.
const PRINT_TIMESTAMPS: &str =
    r"metadata=add:key=seen:value=1,metadata=print:key=seen:direct=1:file='pipe\:2'";

/// Options for when the pictures need not look good. Deblocking is a fifth of the decoding, and
/// threads cost more than they save on filters that do next to nothing.
pub const ROUGH: [&str; 4] = ["-skip_loop_filter", "all", "-filter_threads", "1"];

pub enum Input<'a> {
    File {
        path: &'a Path,
        stream_index: usize,
    },
    /// One video stream in this container format, written to the decoder's stdin.
    Stdin {
        format: &'a str,
    },
}

#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    /// A picture left the decoder, with this timestamp.
    Decoded(i64),
    Complaint,
}

/// ffmpeg 5.1 renamed the flag that stops it from dropping and repeating frames; 9 knows only
/// the new name. Trying the new one first costs less than asking for the version.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Current,
    Before5_1,
}

impl Dialect {
    pub fn is_refused(self, exit: &Exit) -> bool {
        self == Self::Current && exit.stderr_tail.contains("Unrecognized option 'fps_mode'")
    }
}

pub struct Decoder {
    pub process: Process,
    pub events: Receiver<Event>,
    pub dialect: Dialect,
}

impl Decoder {
    /// Stdout carries the raw pictures that `filters` let through.
    pub fn start(
        ctx: &Context,
        input: Input,
        input_options: &[&str],
        filters: &str,
        dialect: Dialect,
    ) -> Result<Self> {
        let keep_every_frame = match dialect {
            Dialect::Current => "-fps_mode",
            Dialect::Before5_1 => "-vsync",
        };
        let (send, events) = mpsc::channel();
        let process = open(input, input_options)
            .args(["-vf", &format!("{PRINT_TIMESTAMPS},{filters}")])
            .args([keep_every_frame, "passthrough"])
            // More threads would only hold pictures back in the "encoder".
            .args([
                "-threads",
                "1",
                "-flush_packets",
                "1",
                "-f",
                "rawvideo",
                "pipe:1",
            ])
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
        Ok(Self {
            process,
            events,
            dialect,
        })
    }
}

fn open(input: Input, options: &[&str]) -> Launch {
    // Timestamps stay the container's own, and pictures are turned only after they are shrunk.
    let options = ["-copyts", "-noautorotate"].iter().chain(options);
    match input {
        Input::File { path, stream_index } => {
            input::ffmpeg(path, options).args(["-map", &format!("0:{stream_index}")])
        }
        Input::Stdin { format } => input::quiet_ffmpeg()
            .args(options)
            // Probing would decode the first packets twice.
            .args(["-nofind_stream_info", "-f", format, "-i", "pipe:0"])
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
    // The raw muxer objects to timestamps that it then throws away.
    let is_noise = line.ends_with("seen=1")
        || line.contains("monotonically increasing dts")
        || line.contains("Last message repeated");
    (!is_noise).then_some(Event::Complaint)
}

/// What a decode of the stream, or of its start, put out.
pub(super) struct Census {
    /// In the order shown.
    pub timestamps: Vec<i64>,
    /// How many pictures had come out when each complaint was made.
    pub complaints: Vec<usize>,
    pub exit: Exit,
}

/// Decodes from the start, for at most `limit` pictures, and throws the pictures away.
pub(super) fn census(
    ctx: &Context,
    path: &Path,
    stream_index: usize,
    limit: usize,
    expected: usize,
) -> Result<Census> {
    // One byte for each picture shows the progress.
    let filters = format!("trim=end_frame={limit},scale=1:1:flags=neighbor,format=gray");
    let mut dialect = Dialect::Current;
    loop {
        let options = [&ROUGH[..], &["-reinit_filter", "0"]].concat();
        let input = Input::File { path, stream_index };
        let mut decoder = Decoder::start(ctx, input, &options, &filters, dialect)?;
        decoder.process.set_deadline(ctx.budget.deadline());
        let mut decoded = 0;
        while let Ok(count @ 1..) = decoder.process.read(&mut [0; 512]) {
            decoded += count;
            let done = decoded as f64 / expected.max(1) as f64;
            ctx.progress.update("counting frames", Some(done));
        }
        let exit = decoder
            .process
            .wait()
            .map_err(|error| error.not_resumable())?;
        if dialect.is_refused(&exit) {
            dialect = Dialect::Before5_1;
            continue;
        }
        let (mut timestamps, mut complaints) = (Vec::new(), Vec::new());
        for event in decoder.events {
            match event {
                Event::Decoded(pts) => timestamps.push(pts),
                Event::Complaint => complaints.push(timestamps.len()),
            }
        }
        timestamps.truncate(limit);
        return Ok(Census {
            timestamps,
            complaints,
            exit,
        });
    }
}
