//! Counts the frames by decoding them all: the last resort, which is always right.
//!
//! The count is saved as it goes. A later command has ffmpeg seek to a keyframe that was counted,
//! and resumes once the pictures that come out have matched the rest of the saved ones. If no seek
//! leads to a match, it starts again from the beginning.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::decoder::{self, Event, Input};
use super::packet::{MAX_PACKETS, NO_PTS, too_many_frames};
use super::probe::VideoStream;
use crate::system::cache::Entry;
use crate::system::{Context, Error, Result};

const FILE: &str = "count-1";
const SAVE_EVERY: Duration = Duration::from_secs(5);
/// A run counts at least this many frames, however small its budget.
const MIN_PROGRESS_FRAMES: usize = 250;
/// How many keyframes to go back, on each attempt to resume.
const KEYS_BACK: [usize; 2] = [0, 3];
/// A seek aims this long before the keyframe, because some seeks land late.
const SEEK_LEAD_SECONDS: f64 = 1.0;

/// What a decode of the stream put out.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Count {
    /// Each frame's timestamp, in the order shown.
    pub(crate) stamps: Vec<i64>,
    /// The frames that are keyframes.
    pub(crate) keys: Vec<usize>,
    /// The frames that the decoder was working on when it logged an error.
    pub(crate) complaints: Vec<usize>,
    /// The decoder's first error message.
    pub(crate) remark: Option<String>,
    is_complete: bool,
}

pub(super) struct Counter<'a> {
    pub(crate) ctx: &'a Context,
    pub(crate) cache: &'a Entry,
    pub(crate) path: &'a Path,
    pub(crate) video: &'a VideoStream,
    pub(crate) expected_frames: usize,
    /// False where the clock resets, so that a timestamp may mean several places.
    pub(crate) can_seek: bool,
}

impl Count {
    /// Whether this keyframe can be recognised by its timestamp after a seek.
    pub(crate) fn is_seek_target(&self, frame: usize) -> bool {
        let around = &self.stamps[frame.saturating_sub(1)..self.stamps.len().min(frame + 2)];
        around[0] != NO_PTS && around.is_sorted_by(|earlier, later| earlier < later)
    }
}

impl Counter<'_> {
    /// Counts all frames. If the budget runs out, the count so far is saved in the cache.
    pub(crate) fn count(&self) -> Result<Count> {
        let mut count: Count = self.cache.read_json(FILE).unwrap_or_default();
        for back in KEYS_BACK {
            let mut targets = count.keys.iter().filter(|&&key| count.is_seek_target(key));
            match targets.nth_back(back) {
                Some(&key) if self.can_seek && key > 0 && !count.is_complete => {
                    self.count_from(&mut count, key)?;
                }
                _ => break,
            }
        }
        // The second try is for a saved count that this ffmpeg does not agree with.
        while !count.is_complete {
            self.count_from(&mut count, 0)?;
            if !count.is_complete {
                count = Count::default();
            }
        }
        Ok(count)
    }

    /// Decodes from the frame `from`. The count stays incomplete if other pictures come out than
    /// the saved ones.
    fn count_from(&self, count: &mut Count, from: usize) -> Result<()> {
        let seconds_of = |frame: usize| count.stamps[frame] as f64 * self.video.seconds_per_tick;
        let input = Input::File {
            path: self.path,
            stream_index: self.video.stream_index,
            seek_seconds: (from > 0).then(|| seconds_of(from) - SEEK_LEAD_SECONDS),
        };
        let saved = count.stamps.len();
        // A run counts at least as many new frames as it decodes again, so that repeated runs end.
        let min_frames = saved + MIN_PROGRESS_FRAMES.max(saved - from);
        let (mut frame, mut saved_at) = (from, Instant::now());
        let exit = decoder::watch(self.ctx, &input, |event| {
            match event {
                Event::Decoded(pts) if frame < saved => match count.stamps[frame] {
                    stamp if stamp == pts => frame += 1,
                    stamp if frame == from && from > 0 && pts < stamp => {}
                    _ => return Ok(ControlFlow::Break(())),
                },
                Event::Decoded(pts) => {
                    let must_stop = frame >= min_frames && self.ctx.budget.is_spent();
                    if must_stop || saved_at.elapsed() >= SAVE_EVERY {
                        self.cache.write_json(FILE, count)?;
                        saved_at = Instant::now();
                    }
                    if must_stop {
                        return Err(Error::out_of_budget());
                    }
                    if frame == MAX_PACKETS {
                        return Err(too_many_frames());
                    }
                    count.stamps.push(pts);
                    frame += 1;
                    let done = frame as f64 / self.expected_frames.max(frame) as f64;
                    self.ctx.progress.update("counting frames", Some(done));
                }
                Event::Key if frame > saved => count.keys.push(frame - 1),
                // The timestamps match but the keyframes do not, so these are other pictures.
                Event::Key if frame > from && count.keys.binary_search(&(frame - 1)).is_err() => {
                    return Ok(ControlFlow::Break(()));
                }
                Event::Complaint if frame >= saved && count.complaints.last() != Some(&frame) => {
                    count.complaints.push(frame);
                }
                _ => {}
            }
            Ok(ControlFlow::Continue(()))
        })?;
        if let Some(exit) = exit.filter(|_| frame >= saved) {
            count.remark = exit.stderr_tail.lines().next().map(str::to_owned);
            count.is_complete = true;
        }
        Ok(())
    }
}
